package load

import (
	"time"

	"sorsa-etl/load/archive"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

// Page is what commits together: a response, its rows, and the state that says
// that it has been read.
type Page struct {
	// Response is nil for a page that only changes state.
	Response *archive.Response
	// Rows, if set, holds what the response gave. It comes before Changes.
	Rows    *merge.Batch
	Changes []schemas.Change
	// ListEnd is set on the last page of a full list.
	ListEnd *merge.ListEnd
	// Step, if set, runs after the changes of every page that is merged with it. The
	// inbox cannot hold one, so it is durable only when Merged is closed.
	Step merge.Step
	// Merged, if set, is closed once this page and all before it are in the tables.
	Merged chan<- struct{}
}

// CommitInterval is the longest that a paid page waits for its commit, and so
// what a crash can cost.
const CommitInterval = time.Second

// maxBatchBytes bounds memory: a batch or two fill while another is merged.
const maxBatchBytes = 28_000_000

// commit is the pages that become durable together.
type commit struct {
	number  int64
	spool   *archive.Writer
	changes merge.Batch
	// toInbox is false for one that is about to be merged, and not worth writing twice.
	toInbox bool
	// stored is closed once its files are on disk.
	stored chan struct{}
}

// batch is the commits that one transaction merges.
type batch struct {
	changes merge.Batch
	steps   []merge.Step
	waiting []chan<- struct{}
	// last and stored are the number and the channel of its last commit.
	last   int64
	stored <-chan struct{}
	// due says that it should be merged as soon as the one before is.
	due bool
}

// collector gathers pages into commits, and those into batches.
type collector struct {
	archive archive.Archive
	maxWait time.Duration
	commits chan<- *commit
	failed  <-chan struct{}

	lastNumber int64
	// open is the commit that takes the next page, or nil. overdue fires when it must end.
	open    *commit
	overdue <-chan time.Time
	batch   *batch
}

func (c *collector) collect(pages <-chan Page, flushes <-chan chan<- struct{}, batches chan<- *batch) error {
	c.batch = new(batch)
	for pages != nil || c.batch.due {
		// Each of these is nil while it may not be used.
		in, out := pages, batches
		if c.batch.changes.Bytes >= maxBatchBytes {
			in = nil
		}
		if !c.batch.due {
			out = nil
		}
		select {
		case <-c.failed:
			return nil
		case <-c.overdue:
			c.endCommit(c.maxWait > 0, false)
		case out <- c.batch:
			c.batch = new(batch)
		case merged := <-flushes:
			c.batch.waiting = append(c.batch.waiting, merged)
			c.endCommit(c.maxWait > 0, true)
		case page, open := <-in:
			if !open {
				pages = nil
				c.endCommit(false, true)
			} else if err := c.add(page); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *collector) add(page Page) error {
	open := c.openCommit()
	if page.Rows != nil {
		open.changes.Append(page.Rows)
	}
	open.changes.Add(page.Changes...)
	if err := c.spool(page.Response); err != nil {
		return err
	}
	if page.ListEnd != nil {
		open.changes.ListEnds = append(open.changes.ListEnds, *page.ListEnd)
	}
	if page.Step != nil {
		c.batch.steps = append(c.batch.steps, page.Step)
	}
	if page.Merged != nil {
		c.batch.waiting = append(c.batch.waiting, page.Merged)
	}
	if page.Merged != nil || c.batch.changes.Bytes+open.changes.Bytes >= maxBatchBytes {
		c.endCommit(c.maxWait > 0, true)
	}
	return nil
}

func (c *collector) spool(response *archive.Response) (err error) {
	if response == nil {
		return nil
	}
	if c.open.spool == nil {
		c.open.spool, err = c.archive.Spool(response.ID)
		if err != nil {
			return err
		}
	}
	return c.open.spool.Add(*response)
}

func (c *collector) openCommit() *commit {
	if c.open == nil {
		c.open = &commit{stored: make(chan struct{})}
		if c.maxWait > 0 {
			c.overdue = time.After(c.maxWait)
		}
	}
	return c.open
}

// endCommit sends the open commit to disk, and adds it to the batch. One that is a
// large part of a batch by itself is merged at once instead of going to the inbox.
func (c *collector) endCommit(toInbox, due bool) {
	ended, b := c.openCommit(), c.batch
	c.open, c.overdue = nil, nil
	large := ended.changes.Bytes >= maxBatchBytes/2
	if !ended.changes.IsEmpty() {
		c.lastNumber++
		ended.number, ended.toInbox = c.lastNumber, toInbox && !large
	}
	b.changes.Append(&ended.changes)
	b.last, b.stored, b.due = c.lastNumber, ended.stored, b.due || due || large
	select {
	case c.commits <- ended:
	case <-c.failed:
	}
}
