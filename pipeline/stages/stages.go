// Package stages takes paid pages through the transformers to the loader.
package stages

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
	"sorsa-etl/load/merge"
	"sorsa-etl/load/state"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// depth is how many pages can be between extract and load. When that many
// are, extract waits, so memory does not grow with the job.
const depth = 32

// Page is a response on its way to the loader, with the state that commits with it.
type Page struct {
	load.Page
	// Shape reads the response's rows; nil for a page that has none.
	Shape  transform.Shape
	Target targets.Target
	// Imported is set for a response from a file, and is told what it held.
	Imported func(transform.Result)
	// replayed means that the response comes from the archive, and needs no copy there.
	replayed bool

	transformed chan transform.Result
}

// Loader is the part of a warehouse that takes pages.
type Loader interface {
	NextID() int64
	Load(pages <-chan load.Page, maxWait time.Duration) error
}

// Stages takes pages through the transformers to the loader. Transformers work
// side by side, but the loader gets the pages in the order that they were sent.
type Stages struct {
	warehouse Loader
	runID     int64
	onResult  func(transform.Result)

	sending       sync.Mutex
	work, ordered chan *Page
	running       sync.WaitGroup

	// failed is closed when err is set, and onFailure is then told.
	failed    chan struct{}
	failing   sync.Once
	err       error
	onFailure func(error)
}

// Start starts the stages. onResult sees each page's result, in order, and onFailure what stops them.
func Start(w Loader, runID int64, maxWait time.Duration, onResult func(transform.Result), onFailure func(error)) *Stages {
	s := &Stages{
		warehouse: w, runID: runID, onResult: onResult, onFailure: onFailure, failed: make(chan struct{}),
		work: make(chan *Page, depth), ordered: make(chan *Page, depth),
	}
	// One core is left to the loader, which is the slowest stage.
	for range max(1, runtime.GOMAXPROCS(0)-1) {
		s.running.Go(func() {
			var buffer transform.Buffer
			for p := range s.work {
				result := p.transform(&buffer)
				p.Rows, result.Changes = merge.NewBatch(result.Changes), nil
				p.transformed <- result
			}
		})
	}
	pages := make(chan load.Page, depth)
	s.running.Go(func() { s.fail(s.deliver(pages)) })
	s.running.Go(func() { s.fail(w.Load(pages, maxWait)) })
	return s
}

// deliver hands the pages to the loader in order, and counts what they held.
func (s *Stages) deliver(pages chan<- load.Page) error {
	defer close(pages)
	for p := range s.ordered {
		result := <-p.transformed
		s.onResult(result)
		switch {
		case p.replayed:
			p.Response = nil
		case p.Imported != nil:
			p.Imported(result)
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

func (s *Stages) fail(err error) {
	if err != nil {
		s.failing.Do(func() {
			s.err = err
			close(s.failed)
			s.onFailure(err)
		})
	}
}

// ErrStopped is what a sender gets once a stage has failed.
var ErrStopped = errors.New("loading has stopped")

// Send never gives up on a paid page for being cancelled, only if loading fails.
func (s *Stages) Send(p *Page) error {
	p.transformed = make(chan transform.Result, 1)
	s.sending.Lock()
	defer s.sending.Unlock()
	if r := p.Response; r != nil && !p.replayed {
		r.ID, r.RunID = s.warehouse.NextID(), s.runID
		r.ReceivedAt = time.UnixMicro(r.ID)
		if p.Imported == nil {
			r.ObservedAt = r.ReceivedAt
		}
	}
	if p.ListEnd != nil {
		p.ListEnd.FinishedAt = time.UnixMicro(s.warehouse.NextID())
	}
	select {
	case s.ordered <- p:
		s.work <- p
		return nil
	case <-s.failed:
		return ErrStopped
	}
}

// Change sends changes of state that no response goes with.
func (s *Stages) Change(changes ...schemas.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return s.Send(&Page{Page: load.Page{Changes: changes}})
}

// Commit sends a page without a response, and returns once it and all before it are in the tables.
func (s *Stages) Commit(last load.Page) error {
	committed := make(chan struct{})
	last.Merged = committed
	if err := s.Send(&Page{Page: last}); err != nil {
		return err
	}
	select {
	case <-committed:
		return nil
	case <-s.failed:
		return ErrStopped
	}
}

// Flush returns once all that was sent is in the tables, where it can be read.
func (s *Stages) Flush() error { return s.Commit(load.Page{}) }

// Close commits what is left, and returns the first error of any stage.
func (s *Stages) Close() error {
	close(s.work)
	close(s.ordered)
	s.running.Wait()
	return s.err
}

// transform returns the response's rows and rejects, which are valid until the buffer is used again.
func (p *Page) transform(buffer *transform.Buffer) transform.Result {
	if p.Shape == nil {
		return transform.Result{}
	}
	r := p.Response
	result := buffer.Read(p.Shape, transform.Response{Kind: r.Kind, Target: p.Target, Endpoint: r.Endpoint, ObservedAt: r.ObservedAt, Body: r.Body})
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
	return result
}
