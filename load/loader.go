package load

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/inbox"
	"sorsa-etl/load/merge"
)

// loader commits pages to the inbox, and merges them into the tables in bulk.
type loader struct {
	store  *Store
	writer *merge.Writer
	// merged is the number of the last commit that is in the tables.
	merged int64
	// flushes takes a channel to close once all pages so far are in the tables.
	flushes chan chan<- struct{}
	// finished is set once Load has returned.
	finished atomic.Bool
	// inBulk says which checkpoint threshold is set.
	inBulk bool

	counting sync.Mutex
	loaded   merge.Counts
}

// Load loads pages in order until the channel closes. Each is committed within
// maxWait; with a maxWait of 0, only when its batch is full.
func (l *loader) Load(pages <-chan Page, maxWait time.Duration) error {
	defer l.finished.Store(true)
	commits, batches := make(chan *commit, 1), make(chan *batch)
	if maxWait == 0 {
		// A spare batch keeps the transformers busy during a checkpoint. A run that
		// pays has none, since a crash costs a batch that has bypassed the inbox.
		batches = make(chan *batch, 1)
	}
	stages, failed := errgroup.WithContext(context.Background())
	c := &collector{archive: l.store.Archive(), maxWait: maxWait, lastNumber: l.merged, commits: commits, failed: failed.Done()}
	stages.Go(func() error {
		defer close(commits)
		defer close(batches)
		return c.collect(pages, l.flushes, batches)
	})
	stages.Go(func() error {
		for c := range commits {
			if err := l.commit(c); err != nil {
				return err
			}
		}
		return nil
	})
	stages.Go(func() error {
		for b := range batches {
			if err := l.setBulk(maxWait == 0 || b.changes.Bytes >= maxBatchBytes/2); err != nil {
				return err
			}
			if err := l.mergeBatch(failed, b); err != nil {
				return err
			}
		}
		return nil
	})
	if err := stages.Wait(); err != nil {
		return err
	}
	return l.store.Folder.Inbox().Clear()
}

// commit stores the responses first, so that no row lacks its source.
func (l *loader) commit(c *commit) error {
	if c.spool != nil {
		failpoint.Reach(failpoint.BeforeSpool)
		if err := c.spool.Seal(); err != nil {
			return err
		}
		failpoint.Reach(failpoint.AfterSpool)
	}
	if c.toInbox {
		if err := l.store.Folder.Inbox().Put(c.number, &c.changes); err != nil {
			return err
		}
		failpoint.Reach(failpoint.AfterInbox)
	}
	close(c.stored)
	return nil
}

// setBulk makes checkpoints rarer in bulk, so that a growing row group is
// compressed less often. Otherwise they stay short, since each holds up the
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

// mergeBatch works while the batch's last commit is still going to disk.
func (l *loader) mergeBatch(failed context.Context, b *batch) error {
	counts, err := l.write(b, func() error {
		select {
		case <-b.stored:
			return nil
		case <-failed.Done():
			return context.Cause(failed)
		}
	})
	if err != nil {
		return err
	}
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

// write merges a batch in one transaction, which ends once ready has returned.
func (l *loader) write(b *batch, ready func() error) (counts merge.Counts, err error) {
	if b.changes.IsEmpty() && len(b.steps) == 0 {
		return nil, ready()
	}
	err = l.writer.Write(func(tx *merge.Tx) error {
		counts = tx.Counts
		if err := tx.MergeBatch(&b.changes); err != nil {
			return err
		}
		for _, step := range b.steps {
			if err := step.Apply(tx); err != nil {
				return err
			}
		}
		if err := tx.Exec("UPDATE etl.meta SET last_commit = $1", b.last); err != nil {
			return err
		}
		defer failpoint.Reach(failpoint.BeforeCommit)
		return ready()
	})
	if err != nil {
		return nil, err
	}
	failpoint.Reach(failpoint.AfterCommit)
	first := l.merged + 1
	l.merged = b.last
	return counts, l.store.Folder.Inbox().Remove(first, b.last)
}

// mergeInbox merges what a killed run had committed, up to the first commit that is
// missing. The rest go, since their cursors would pass over that one's rows.
func (l *loader) mergeInbox(log *slog.Logger) error {
	in := l.store.Folder.Inbox()
	for more := true; more && in.Has(l.merged+1); {
		b := &batch{last: l.merged}
		for more && in.Has(b.last+1) && b.changes.Bytes < maxBatchBytes {
			switch err := in.Read(b.last+1, &b.changes); {
			case errors.Is(err, inbox.ErrDamaged):
				log.Warn("the last pages of a killed run cannot be read, and will be fetched again", "error", err)
				more = false
			case err != nil:
				return err
			default:
				b.last++
			}
		}
		if _, err := l.write(b, func() error { return nil }); err != nil {
			return err
		}
	}
	return in.Clear()
}

// flush returns once all the pages that Load has taken are in the tables, or cancel is closed.
func (l *loader) flush(cancel <-chan struct{}) {
	merged := make(chan struct{})
	select {
	case l.flushes <- merged:
	case <-cancel:
	}
	select {
	case <-merged:
	case <-cancel:
	}
}

// Loaded returns what Load has merged so far.
func (l *loader) Loaded() merge.Counts {
	l.counting.Lock()
	defer l.counting.Unlock()
	return maps.Clone(l.loaded)
}
