package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"runtime"
	"sync"
	"time"

	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// conveyorDepth is how many pages can be between extract and load. When it is
// full, extract waits, so memory does not grow with the job.
const conveyorDepth = 32

// parcel is a page on its way to the loader.
type parcel struct {
	// page holds the response, if there is one, and the changes of state.
	page load.Page
	// shape reads the response's rows; nil for a response that has none.
	shape transform.Shape
	// inspect sees what the response held. An error from it stops the run.
	inspect func(transform.Result) error
	// archived means that the response comes from the archive, and needs no copy there.
	archived bool
	ready    chan error
}

// conveyor joins the stages. Transformers work side by side, but the loader
// gets the pages in the order that they were sent.
type conveyor struct {
	sending sync.Mutex
	// stamp gives a response its id and times, in the order of sending.
	stamp         func(*archive.Response)
	work, ordered chan *parcel

	stages sync.WaitGroup
	// broken is closed when err is set.
	broken   chan struct{}
	breaking sync.Once
	err      error
	// onBreak stops the stage before the conveyor.
	onBreak func(error)
}

func startConveyor(w *load.Warehouse, maxWait time.Duration, stamp func(*archive.Response), onBreak func(error)) *conveyor {
	c := &conveyor{
		stamp: stamp, onBreak: onBreak, broken: make(chan struct{}),
		work: make(chan *parcel, conveyorDepth), ordered: make(chan *parcel, conveyorDepth),
	}
	// One core is left to the loader, which is the slowest stage.
	for range max(1, runtime.GOMAXPROCS(0)-1) {
		c.stages.Go(func() {
			for p := range c.work {
				p.ready <- p.transform()
			}
		})
	}
	pages := make(chan load.Page, conveyorDepth)
	c.stages.Go(func() { c.deliver(pages) })
	c.stages.Go(func() { c.fail(w.Load(pages, maxWait)) })
	return c
}

func (c *conveyor) deliver(pages chan<- load.Page) {
	defer close(pages)
	for p := range c.ordered {
		if err := <-p.ready; err != nil {
			// A later page's checkpoint would vouch for this one.
			c.fail(err)
			return
		}
		select {
		case pages <- p.page:
		case <-c.broken:
			return
		}
	}
}

func (c *conveyor) fail(err error) {
	if err != nil {
		c.breaking.Do(func() {
			c.err = err
			close(c.broken)
			c.onBreak(err)
		})
	}
}

var errConveyorBroken = errors.New("loading has stopped")

// send never gives up on a paid page for being cancelled, only if loading fails.
func (c *conveyor) send(p *parcel) error {
	p.ready = make(chan error, 1)
	c.sending.Lock()
	defer c.sending.Unlock()
	if p.page.Response != nil {
		c.stamp(p.page.Response)
	}
	select {
	case c.ordered <- p:
		c.work <- p
		return nil
	case <-c.broken:
		return errConveyorBroken
	}
}

// change sends changes of state that no response goes with.
func (c *conveyor) change(changes ...schemas.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return c.send(&parcel{page: load.Page{Changes: changes}})
}

// flush returns once all that was sent is committed.
func (c *conveyor) flush() error {
	committed := make(chan struct{})
	if err := c.send(&parcel{page: load.Page{Committed: committed}}); err != nil {
		return err
	}
	select {
	case <-committed:
		return nil
	case <-c.broken:
		return errConveyorBroken
	}
}

// close commits what is left, and returns the first error of any stage.
func (c *conveyor) close() error {
	close(c.work)
	close(c.ordered)
	c.stages.Wait()
	return c.err
}

func (p *parcel) transform() error {
	r := p.page.Response
	if p.shape == nil {
		return nil
	}
	result := transform.Read(p.shape, transform.Response{
		Kind: r.Kind, Target: r.Target, Endpoint: r.Endpoint, ObservedAt: r.ObservedAt, Body: r.Body,
	})
	if result.Err != nil {
		r.Accepted = false
		result.Rejects = []transform.Reject{{Reason: result.Err.Error()}}
	}
	p.page.Changes = append(append(result.Changes, rejectRows(r, result.Rejects)...), p.page.Changes...)
	if p.archived {
		p.page.Response = nil
	}
	return p.inspect(result)
}

func rejectRows(r *archive.Response, rejects []transform.Reject) []schemas.Change {
	if len(rejects) == 0 {
		return nil
	}
	sum := sha256.Sum256(r.Body)
	changes := make([]schemas.Change, len(rejects))
	for i, reject := range rejects {
		changes[i] = schemas.Rejects.Put(schemas.Text(hex.EncodeToString(sum[:12])), schemas.Int(int64(reject.Position)),
			schemas.Int(r.ID), schemas.Text(r.Kind), schemas.Text(r.Target), schemas.Text(reject.Reason))
	}
	return changes
}
