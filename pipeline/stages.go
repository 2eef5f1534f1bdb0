package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// stageDepth is how many pages can be between extract and load. When that many
// are, extract waits, so memory does not grow with the job.
const stageDepth = 32

// page is a response on its way to the loader, with the state that commits with it.
type page struct {
	load.Page
	// shape reads the response's rows; nil for a page that has none.
	shape  transform.Shape
	target targets.Target
	// file is the tally of the imported file that the response is from, if any.
	file *tally
	// replayed means that the response comes from the archive, and needs no copy there.
	replayed bool

	transformed chan transform.Result
}

// loader is the part of a warehouse that takes pages.
type loader interface {
	NextID() int64
	Load(pages <-chan load.Page, maxWait time.Duration) error
}

// stages takes pages through the transformers to the loader. Transformers work
// side by side, but the loader gets the pages in the order that they were sent.
type stages struct {
	warehouse loader
	runID     int64
	notes     *notes

	sending       sync.Mutex
	work, ordered chan *page
	running       sync.WaitGroup

	// failed is closed when err is set, and onFailure is then told.
	failed    chan struct{}
	failing   sync.Once
	err       error
	onFailure func(error)
}

func startStages(w loader, runID int64, maxWait time.Duration, notes *notes, onFailure func(error)) *stages {
	s := &stages{
		warehouse: w, runID: runID, notes: notes, onFailure: onFailure, failed: make(chan struct{}),
		work: make(chan *page, stageDepth), ordered: make(chan *page, stageDepth),
	}
	// One core is left to the loader, which is the slowest stage.
	for range max(1, runtime.GOMAXPROCS(0)-1) {
		s.running.Go(func() {
			for p := range s.work {
				p.transformed <- p.transform()
			}
		})
	}
	pages := make(chan load.Page, stageDepth)
	s.running.Go(func() { s.fail(s.deliver(pages)) })
	s.running.Go(func() { s.fail(w.Load(pages, maxWait)) })
	return s
}

// deliver hands the pages to the loader in order, and counts what they held.
func (s *stages) deliver(pages chan<- load.Page) error {
	defer close(pages)
	for p := range s.ordered {
		result := <-p.transformed
		s.notes.add(result)
		switch {
		case p.replayed:
			p.Response = nil
		case p.file != nil:
			p.file.countImported(p.Response.Request, result)
		case result.Err != nil:
			// To go on would let a later page's checkpoint count this one as loaded.
			return fmt.Errorf("read a response of %s: %w", p.Response.Kind, result.Err)
		}
		select {
		case pages <- p.Page:
		case <-s.failed:
			return nil
		}
	}
	return nil
}

func (s *stages) fail(err error) {
	if err != nil {
		s.failing.Do(func() {
			s.err = err
			close(s.failed)
			s.onFailure(err)
		})
	}
}

var errLoadingStopped = errors.New("loading has stopped")

// send never gives up on a paid page for being cancelled, only if loading fails.
func (s *stages) send(p *page) error {
	p.transformed = make(chan transform.Result, 1)
	s.sending.Lock()
	defer s.sending.Unlock()
	if r := p.Response; r != nil && !p.replayed {
		r.ID, r.RunID = s.warehouse.NextID(), s.runID
		r.ReceivedAt = time.UnixMicro(r.ID)
		if p.file == nil {
			r.ObservedAt = r.ReceivedAt
		}
	}
	select {
	case s.ordered <- p:
		s.work <- p
		return nil
	case <-s.failed:
		return errLoadingStopped
	}
}

// change sends changes of state that no response goes with.
func (s *stages) change(changes ...schemas.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return s.send(&page{Page: load.Page{Changes: changes}})
}

// commit sends a page without a response, and returns once it and all before it are committed.
func (s *stages) commit(last load.Page) error {
	committed := make(chan struct{})
	last.Committed = committed
	if err := s.send(&page{Page: last}); err != nil {
		return err
	}
	select {
	case <-committed:
		return nil
	case <-s.failed:
		return errLoadingStopped
	}
}

func (s *stages) flush() error { return s.commit(load.Page{}) }

// close commits what is left, and returns the first error of any stage.
func (s *stages) close() error {
	close(s.work)
	close(s.ordered)
	s.running.Wait()
	return s.err
}

// transform puts the response's rows and rejects before the page's changes of state.
func (p *page) transform() transform.Result {
	if p.shape == nil {
		return transform.Result{}
	}
	r := p.Response
	result := transform.Read(p.shape, transform.Response{Kind: r.Kind, Target: p.target, Endpoint: r.Endpoint, ObservedAt: r.ObservedAt, Body: r.Body})
	if result.Err != nil {
		r.Accepted = false
		result.Rejects = []transform.Reject{{Reason: result.Err.Error()}}
	}
	if len(result.Rejects) > 0 {
		sum := sha256.Sum256(r.Body)
		for _, reject := range result.Rejects {
			result.Changes = append(result.Changes, state.Put(state.Reject{
				Digest: hex.EncodeToString(sum[:12]), Position: int64(reject.Position), ResponseID: r.ID,
				Key: state.Key{Kind: r.Kind, Target: r.Target}, Reason: reject.Reason,
			}))
		}
	}
	p.Changes = append(result.Changes, p.Changes...)
	return result
}
