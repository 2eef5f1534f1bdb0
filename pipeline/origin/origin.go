// Package origin keeps the sandbox's invented rows and real ones out of each
// other's warehouses, where invented coverage would hide real tweets.
package origin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"sorsa-etl/extract/client"
	"sorsa-etl/load/state"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// ErrOtherKind means that the server is not of the kind that the warehouse's rows came from.
var ErrOtherKind = errors.New("give another --warehouse, and another --publish if you use one")

// Guard compares a run's server with its warehouse. It is safe for concurrent use.
type Guard struct {
	api *client.Client
	// ask starts the run's one free usage call, and returns a channel that is closed
	// once usage and usageErr are set.
	ask      func() <-chan struct{}
	asking   sync.WaitGroup
	usage    client.Usage
	usageErr error

	// before is the warehouse's origin when the run began.
	before state.Origin
	save   func(state.Origin) error
	mu     sync.Mutex
	stored state.Origin
	bought bool
}

// NewGuard returns the guard of a warehouse with this origin, which save replaces.
func NewGuard(ctx context.Context, api *client.Client, stored state.Origin, save func(state.Origin) error) *Guard {
	g := &Guard{api: api, before: stored, stored: stored, save: save}
	g.ask = sync.OnceValue(func() <-chan struct{} {
		answered := make(chan struct{})
		g.asking.Go(func() {
			defer close(answered)
			g.usage, g.usageErr = api.Usage(ctx)
		})
		return answered
	})
	return g
}

// AtStart asks a server at a new address what it is, even if the run has nothing
// to do: that may be only because of invented coverage.
func (g *Guard) AtStart(ctx context.Context) error {
	if g.before.Server == "" || g.before.Host == g.api.Host() {
		return nil
	}
	if err := g.await(ctx); err != nil {
		return err
	}
	switch {
	// A real warehouse can go on, since the sandbox is free and its pages are marked.
	case g.api.Server() != "" || g.before.Server == client.RealServer:
		return nil
	case errors.Is(g.usageErr, client.ErrKeyRefused):
		return g.usageErr
	default:
		return &client.Pause{Reason: client.ReasonAPIDown, Detail: "the warehouse holds the sandbox's invented rows, and no sandbox answers at " + g.api.Host()}
	}
}

// BeforeRequest starts the usage call. It waits for the answer only on loopback,
// where one address can serve either kind.
func (g *Guard) BeforeRequest(ctx context.Context) error {
	if g.ask(); g.before.Server == "" || !g.api.IsLocal() {
		return nil
	}
	return g.await(ctx)
}

func (g *Guard) await(ctx context.Context) error {
	select {
	case <-g.ask():
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return g.compare(false)
}

// BeforeLoading refuses an answer of the other kind, and gives a new warehouse its origin.
func (g *Guard) BeforeLoading(status int) error {
	return g.compare(status != http.StatusUnauthorized && status != http.StatusForbidden)
}

// Close waits for the usage call, if there was one, and returns its answer. That may
// be the first to tell what the run has bought from.
func (g *Guard) Close() (client.Usage, error) {
	g.asking.Wait()
	if !g.bought {
		return g.usage, nil
	}
	return g.usage, g.compare(false)
}

func (g *Guard) compare(bought bool) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bought = g.bought || bought
	seen := state.Origin{Server: g.api.Server(), Host: g.api.Host()}
	if err := Check(g.stored, g.api); err != nil || seen.Server == "" || seen == g.stored || g.stored.Server == "" && !g.bought {
		return err
	}
	if err := g.save(seen); err != nil {
		return fmt.Errorf("record the warehouse's origin: %w", err)
	}
	g.stored = seen
	return nil
}

// Check refuses a server that has shown itself to be of the other kind.
func Check(stored state.Origin, api *client.Client) error {
	switch server := api.Server(); {
	case stored.Server == "" || server == "" || server == stored.Server:
		return nil
	case server == client.SandboxServer:
		return fmt.Errorf("the warehouse holds real data, and %s is the sandbox, whose rows are invented: %w", api.Host(), ErrOtherKind)
	default:
		return fmt.Errorf("the warehouse holds the sandbox's invented rows, which would hide real ones, and %s is not the sandbox: %w", api.Host(), ErrOtherKind)
	}
}

var picture = schemas.Users.Index("profile_image_url")

// CheckSaved refuses to import an object of a file into the sandbox's warehouse, if it holds a real account.
func CheckSaved(stored state.Origin, file string, object []byte) error {
	if stored.Server != client.SandboxServer {
		return nil
	}
	for _, change := range transform.Read(transform.Saved, transform.Response{Body: object}).Changes {
		if change.Table == schemas.Users && state.IsRealPicture(change.Row[picture].Text) {
			return fmt.Errorf("the warehouse holds the sandbox's invented rows, and %s has real accounts: %w", file, ErrOtherKind)
		}
	}
	return nil
}
