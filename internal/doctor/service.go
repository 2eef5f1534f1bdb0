package doctor

import (
	"context"
	"slices"
	"time"
)

func median(all []time.Duration) time.Duration {
	if len(all) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(all))[len(all)/2]
}

func (e *exam) latency() Check {
	const slow = 10 * time.Second
	if len(e.latencies) < 5 {
		return untested("only %d requests were answered", len(e.latencies))
	}
	result := Held
	if median(e.latencies) > slow {
		result = Broken
	}
	return verdict(result, "the median of %d answers took %.1f s, and the slowest %.1f s", len(e.latencies), median(e.latencies).Seconds(), slices.Max(e.latencies).Seconds())
}

func (e *exam) clock() Check {
	switch ahead := median(e.ahead).Round(time.Second); {
	case len(e.ahead) == 0:
		return untested("no answer had a Date header")
	case ahead > time.Minute:
		return broken("this machine's clock is %s ahead of the API's", ahead)
	case ahead < -time.Minute:
		return broken("this machine's clock is %s behind the API's", -ahead)
	default:
		return held("the clocks are %s apart", ahead.Abs())
	}
}

// readCounter reads the keys' counter a few times before any paid request, which shows whether that is free.
func (e *exam) readCounter() {
	for len(e.remaining) < 3 && e.stopped == nil {
		usage, err := e.usage()
		if err != nil {
			return
		}
		e.remaining = append(e.remaining, usage.Remaining)
	}
}

// billing compares the keys' own counter with the requests. One that got no answer may not have arrived.
func (e *exam) billing() Check {
	before := e.remaining
	switch {
	case len(before) < 3:
		return untested("/key-usage-info did not answer")
	case before[0]-before[1] == e.liveKeys && before[1]-before[2] == e.liveKeys:
		return broken("each call of /key-usage-info lowered the counter by one")
	case before[0] != before[2]:
		return untested("the counter moved while nothing was asked, so something else is using the key")
	case len(e.exchanges) == 0:
		return untested("no request was answered")
	}
	var billed int64
	// The counter may lag.
	for _, wait := range []time.Duration{0, 5 * time.Second} {
		select {
		case <-e.ctx.Done():
			e.stopped = context.Cause(e.ctx)
		case <-time.After(wait):
		}
		after, err := e.usage()
		if err != nil {
			return untested("%s", err)
		}
		billed = before[2] - after.Remaining
		if billed >= int64(len(e.exchanges)) && billed <= e.meter.sent {
			return held("the key's counter fell by %d for %d requests", billed, e.meter.sent)
		}
	}
	if billed > e.meter.sent {
		return broken("the key's counter fell by %d for %d requests, unless something else used the key meanwhile", billed, e.meter.sent)
	}
	return broken("the key's counter fell by only %d for %d requests, so budgets err on the safe side", billed, e.meter.sent)
}
