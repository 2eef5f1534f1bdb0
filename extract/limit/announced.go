package limit

import "time"

// legacyWindow is the longest reset at which X-RateLimit-Limit is taken for a rate.
const legacyWindow = 2 * time.Second

// announced is what a server's headers have said about one key's limits, by name.
type announced struct {
	policies map[string]policy
	buckets  map[string]*bucket
	quotas   map[string]*allowance
}

func newAnnounced() announced {
	return announced{map[string]policy{}, map[string]*bucket{}, map[string]*allowance{}}
}

func (a announced) setPolicy(name string, p policy, isRate bool) {
	a.policies[name] = p
	if !isRate {
		delete(a.buckets, name)
		return
	}
	delete(a.quotas, name)
	if a.buckets[name] == nil {
		a.buckets[name] = &bucket{fill: 1}
	}
	a.buckets[name].rate = headroom * float64(p.quota) / p.window.Seconds()
}

func (a announced) learn(policies map[string]policy, readings []reading) {
	for name, p := range policies {
		a.setPolicy(name, p, name == "key" || p.window <= shortWindow)
	}
	for _, r := range readings {
		if r.size > 0 {
			// The longest reset so far is the best guess at the window.
			window := max(time.Second, r.reset, a.policies[r.name].window)
			a.setPolicy(r.name, policy{r.size, window}, window <= legacyWindow)
		}
	}
}

// forgetEmpty drops the used-up quotas that request seq, sent to ask about them, did not mention.
func (a announced) forgetEmpty(seq int64) {
	for name, q := range a.quotas {
		if q.left == 0 && q.mark < seq {
			delete(a.quotas, name)
		}
	}
}
