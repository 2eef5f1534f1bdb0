package load

import (
	"cmp"
	"context"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/archive"
	"sorsa-etl/schemas"
)

// Page is what commits together: a response, its rows, and the state that says
// that it has been read.
type Page struct {
	// Response is nil for a page that only changes state.
	Response *archive.Response
	Changes  []schemas.Change
	End      *ListEnd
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
	changes changeSet
	ends    []ListEnd
	waiting []chan<- struct{}
}

// Load commits pages in order until the channel closes. It commits a batch when
// it is full or maxWait old; with a maxWait of 0, only when it is full.
func (w *Warehouse) Load(pages <-chan Page, maxWait time.Duration) error {
	defer w.finishedLoading.Store(true)
	batches := make(chan *batch)
	if maxWait == 0 {
		// A spare batch keeps the transformers busy during a checkpoint. A run that
		// pays has none, since a crash costs every waiting page.
		batches = make(chan *batch, 1)
	}
	stages, failed := errgroup.WithContext(context.Background())
	stages.Go(func() error {
		defer close(batches)
		return w.collect(failed, pages, batches, maxWait)
	})
	stages.Go(func() error {
		for b := range batches {
			if err := w.commit(b); err != nil {
				return err
			}
		}
		return nil
	})
	return stages.Wait()
}

func (w *Warehouse) collect(failed context.Context, pages <-chan Page, batches chan<- *batch, maxWait time.Duration) error {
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
				if b = new(batch); maxWait > 0 {
					overdue = time.After(maxWait)
				}
			}
			if err := w.add(b, page); err != nil {
				return err
			}
			if b.changes.size >= maxBatchBytes {
				in = nil
			}
			if in == nil || page.Committed != nil {
				out = batches
			}
		}
	}
	return nil
}

func (w *Warehouse) add(b *batch, page Page) (err error) {
	b.changes.add(page.Changes...)
	if page.End != nil {
		b.ends = append(b.ends, *page.End)
	}
	if page.Committed != nil {
		b.waiting = append(b.waiting, page.Committed)
	}
	if page.Response == nil {
		return nil
	}
	if b.spool == nil {
		if b.spool, err = w.archive.Spool(page.Response.ID); err != nil {
			return err
		}
	}
	return b.spool.Add(*page.Response)
}

// commit stores the responses first, so that no row lacks its source. They go to
// disk while the rows are merged.
func (w *Warehouse) commit(b *batch) error {
	if b.changes.size >= maxBatchBytes/2 {
		// In bulk, rarer checkpoints compress a growing row group less often. At a key's
		// pace they stay short, since each holds up the record of spend.
		if err := w.exec("SET checkpoint_threshold = '64MB'"); err != nil {
			return err
		}
	}
	var sealing errgroup.Group
	if b.spool != nil {
		sealing.Go(func() error {
			failpoint.Reach(failpoint.BeforeSpool)
			defer failpoint.Reach(failpoint.AfterSpool)
			return b.spool.Seal()
		})
	}
	var counts Counts
	err := w.write(func(tx *transaction) error {
		counts = tx.counts
		if err := tx.applySet(&b.changes); err != nil {
			return err
		}
		for _, end := range b.ends {
			if err := tx.endSpells(end, time.UnixMicro(w.NextID())); err != nil {
				return err
			}
		}
		defer failpoint.Reach(failpoint.BeforeCommit)
		return sealing.Wait()
	})
	if err = cmp.Or(err, sealing.Wait()); err != nil {
		return err
	}
	failpoint.Reach(failpoint.AfterCommit)
	w.addLoaded(counts)
	for _, waiter := range b.waiting {
		close(waiter)
	}
	return nil
}

func (w *Warehouse) addLoaded(counts Counts) {
	w.counting.Lock()
	defer w.counting.Unlock()
	for table, count := range counts {
		w.loaded.add(table, count)
	}
}

// Loaded returns what Load has committed so far.
func (w *Warehouse) Loaded() Counts {
	w.counting.Lock()
	defer w.counting.Unlock()
	return maps.Clone(w.loaded)
}
