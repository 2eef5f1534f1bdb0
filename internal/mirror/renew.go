package mirror

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var errNotRenewed = fmt.Errorf("%w: it could not be renewed for %s; run again to continue", ErrLeaseLost, leaseTrust)

// keep renews the lease in the background until it is released or lost.
func (l *lease) keep(alive context.Context, lose context.CancelCauseFunc) {
	ctx, stop := context.WithCancel(alive)
	l.stop = stop
	l.keeping.Go(func() {
		// A timer of its own, so that a request that hangs cannot delay the loss.
		expiry := time.AfterFunc(l.trustLeft(), func() { lose(errNotRenewed) })
		defer expiry.Stop()
		for ticks := time.Tick(renewEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			switch err := l.renew(ctx); {
			case err == nil:
				expiry.Reset(l.trustLeft())
			case errors.Is(err, errTaken):
				lose(err)
			case ctx.Err() == nil:
				l.log.Warn("could not renew the lease on the bucket", "error", err)
			}
		}
	})
}

func (l *lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	return l.write(ctx)
}

func (l *lease) trustLeft() time.Duration { return leaseTrust - time.Since(l.renewed) }
