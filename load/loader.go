package load

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

// Page is what commits together: a response, its rows, and the state that says
// that it has been read.
type Page struct {
	// Response is nil for a page that only changes state.
	Response *archive.Response
	Changes  []schemas.Change
	// Step, if set, runs after the changes of every page that shares its commit.
	Step merge.Step
	// Committed, if set, is closed once this page and all before it are durable.
	Committed chan<- struct{}
}

// CommitInterval is the longest that a paid page waits for its commit, and so
// what a crash can cost.
const CommitInterval = time.Second

// maxBatchBytes bounds memory: a batch or two fill while another commits.
const maxBatchBytes = 28_000_000

// batch is the pages of one transaction.
type batch struct {
	spool   *archive.Writer
	changes merge.Batch
	steps   []merge.Step
	waiting []chan<- struct{}
}

// loader gathers pages into batches, and commits them.
type loader struct {
	store  *Store
	writer *merge.Writer
	// finished is set once Load has returned.
	finished atomic.Bool
	// inBulk says which checkpoint threshold is set.
	inBulk bool

	counting sync.Mutex
	loaded   merge.Counts
}

// Load commits pages in order until the channel closes. It commits a batch when
// it is full or maxWait old; with a maxWait of 0, only when it is full.
func (l *loader) Load(pages <-chan Page, maxWait time.Duration) error {
	defer l.finished.Store(true)
	batches := make(chan *batch)
	if maxWait == 0 {
		// A spare batch keeps the transformers busy during a checkpoint. A run that
		// pays has none, since a crash costs every waiting page.
		batches = make(chan *batch, 1)
	}
	stages, failed := errgroup.WithContext(context.Background())
	stages.Go(func() error {
		defer close(batches)
		return l.collect(failed, pages, batches, maxWait)
	})
	stages.Go(func() error {
		for b := range batches {
			if err := l.setBulk(maxWait == 0 || b.changes.Bytes >= maxBatchBytes/2); err != nil {
				return err
			}
			if err := l.commit(b); err != nil {
				return err
			}
		}
		return nil
	})
	return stages.Wait()
}

func (l *loader) collect(failed context.Context, pages <-chan Page, batches chan<- *batch, maxWait time.Duration) error {
	var (
		b       *batch
		overdue <-chan time.Time
		// Each of these is nil while the batch may not use it.
		in  = pages
		out chan<- *batch
	)
	for pages != nil || b != nil {
		select {
		case <-failed.Done():
			return nil
		case <-overdue:
			out = batches
		case out <- b:
			b, overdue, in, out = nil, nil, pages, nil
		case page, open := <-in:
			if !open {
				pages, in, out = nil, nil, batches
				continue
			}
			if b == nil {
				b = new(batch)
				if maxWait > 0 {
					overdue = time.After(maxWait)
				}
			}
			if err := l.add(b, page); err != nil {
				return err
			}
			if b.changes.Bytes >= maxBatchBytes {
				in = nil
			}
			if in == nil || page.Committed != nil {
				out = batches
			}
		}
	}
	return nil
}

func (l *loader) add(b *batch, page Page) (err error) {
	b.changes.Add(page.Changes...)
	if page.Step != nil {
		b.steps = append(b.steps, page.Step)
	}
	if page.Committed != nil {
		b.waiting = append(b.waiting, page.Committed)
	}
	if page.Response == nil {
		return nil
	}
	if b.spool == nil {
		b.spool, err = l.store.Archive().Spool(page.Response.ID)
		if err != nil {
			return err
		}
	}
	return b.spool.Add(*page.Response)
}

// setBulk makes checkpoints rarer in bulk, so that a growing row group is
// compressed less often. At a key's pace they stay short, since each holds up the
// record of spend.
func (l *loader) setBulk(bulk bool) error {
	if bulk == l.inBulk {
		return nil
	}
	l.inBulk = bulk
	if bulk {
		return l.store.SetCheckpointThreshold("64MB")
	}
	return l.store.SetCheckpointThreshold(duck.DefaultCheckpointThreshold)
}

// commit stores the responses first, so that no row lacks its source. They go to
// disk while the rows are merged.
func (l *loader) commit(b *batch) error {
	var sealing errgroup.Group
	if b.spool != nil {
		sealing.Go(func() error {
			failpoint.Reach(failpoint.BeforeSpool)
			defer failpoint.Reach(failpoint.AfterSpool)
			return b.spool.Seal()
		})
	}
	var counts merge.Counts
	err := l.writer.Write(func(tx *merge.Tx) error {
		counts = tx.Counts
		if err := tx.MergeBatch(&b.changes); err != nil {
			return err
		}
		for _, step := range b.steps {
			if err := step.Apply(tx); err != nil {
				return err
			}
		}
		defer failpoint.Reach(failpoint.BeforeCommit)
		return sealing.Wait()
	})
	if err := cmp.Or(err, sealing.Wait()); err != nil {
		return err
	}
	failpoint.Reach(failpoint.AfterCommit)
	l.counting.Lock()
	for table, count := range counts {
		l.loaded.Add(table, count)
	}
	l.counting.Unlock()
	for _, waiter := range b.waiting {
		close(waiter)
	}
	return nil
}

// Loaded returns what Load has committed so far.
func (l *loader) Loaded() merge.Counts {
	l.counting.Lock()
	defer l.counting.Unlock()
	return maps.Clone(l.loaded)
}
