package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/paging"
)

// Page is a paid response. One without an Endpoint carries only a checkpoint.
type Page struct {
	Endpoint string
	// Request is the query string or the JSON body that was sent.
	Request string
	Status  int
	Body    []byte
	// Accepted is false for an answer that must give no rows, such as an error or a broken body.
	Accepted bool
	// Items counts the readable items.
	Items int
	// IDs holds those of a list in their order, and First says that none come before them.
	IDs   []int64
	First bool
	Checkpoint
}

// Checkpoint is what becomes true when its page, and every page that the same
// walk sent before, is stored.
type Checkpoint struct {
	// Covered holds the ranges of a feed that are now read.
	Covered []Coverage
	// Floor is what has been learnt of where a feed's endpoint runs out.
	Floor *Floor
	// Count is a timeline's new count of tweets.
	Count *TweetCount
	// Next is where the walk continues.
	Next *Position
	// Finished is the walk that this page ended; its cursor is of no more use.
	Finished *Position
	// Found holds the targets of a batch that exist. It is nil until the answer is final.
	Found map[string]Item
}

// Position is how far a walk has come.
type Position = paging.Position

// Sink takes a walk's pages in order. A search sends from several goroutines.
type Sink interface{ Send(Page) error }

// Walker reads one target. Its methods return a *client.Pause, client.ErrKeyRefused
// or the context's cause when the run must stop, and any other error when only
// the target has failed.
type Walker struct {
	Client *client.Client
	Budget client.Budget
	Pages  Sink
	// TryGo runs work on another goroutine if the keys have room for one more.
	TryGo func(work func()) bool
	// Left is how many more requests the run can afford.
	Left func() int64
	// FailedBefore means that no request is retried until one has been answered.
	FailedBefore bool

	answered  atomic.Bool
	lastFault atomic.Int64
}

// OnlyFaults returns the status of the last bad answer, if the walker has had no good one.
func (w *Walker) OnlyFaults() (status int64, ok bool) {
	status = w.lastFault.Load()
	return status, status != 0 && !w.Answered()
}

// Answered reports whether any of the walker's requests has succeeded.
func (w *Walker) Answered() bool { return w.answered.Load() }

// errUnreadable fails a target whose page had items, but none with an id. To go
// on would record as complete what was never loaded.
var errUnreadable = errors.New("no item on a page could be read; the API may have changed (see etl.rejects)")

var errEndsDisagree = errors.New("the API kept ending it in different places, so where it ends is unknown")

func otherCursorError(field string) error {
	return fmt.Errorf("the API sent a cursor in an unknown form, as the field %.40q, so where it ends is unknown; the API may have changed", field)
}

// Unavailable returns the API's reason if err means that it will not give a
// target, such as a missing, suspended or protected account.
func Unavailable(err error) (reason string, ok bool) {
	// Without the API's own message, it is a gateway or a wrong base URL that answers.
	if refusal, is := errors.AsType[*client.StatusError](err); is && refusal.Message != "" {
		return refusal.Message, refusal.Status == http.StatusNotFound || refusal.Status == http.StatusForbidden
	}
	if gone, is := errors.AsType[unavailableError](err); is {
		return string(gone), true
	}
	return "", false
}

type unavailableError string

func (e unavailableError) Error() string { return string(e) }

// dropSaved removes a saved position that is of no more use.
func (w *Walker) dropSaved() error {
	return w.Pages.Send(Page{Checkpoint: Checkpoint{Finished: new(Position)}})
}

// fetch buys one page. The caller sends it on once it knows the checkpoint.
func (w *Walker) fetch(ctx context.Context, e Endpoint, inputs url.Values, batch bool) (Page, listing, error) {
	request := e.Request(inputs)
	pageOf := func(r client.Response) Page {
		return Page{Endpoint: e.Path, Request: cmp.Or(string(request.Body), request.Query.Encode()), Status: r.Status, Body: r.Body}
	}
	var (
		l       listing
		sendErr error
	)
	response, err := w.Client.Do(ctx, client.Call{
		Request: request,
		Budget:  w.Budget,
		OneTry:  w.FailedBefore && !w.Answered(),
		Accept:  func(body []byte) (err error) { l, err = e.scan(body, batch); return err },
		Discard: func(r client.Response) {
			w.lastFault.Store(int64(r.Status))
			sendErr = cmp.Or(sendErr, w.Pages.Send(pageOf(r)))
		},
	})
	if err == nil {
		w.answered.Store(true)
	}
	page := pageOf(response)
	page.Accepted, page.Items, l.at = true, len(l.items)+l.facts, cmp.Or(response.Date, time.Now()).Unix()
	return page, l, cmp.Or(sendErr, err)
}

// fetchAt buys the page at a cursor. A page of nothing but junk is asked for
// once more, since a short page can be that by chance.
func (w *Walker) fetchAt(ctx context.Context, e Endpoint, inputs url.Values, cursor string) (Page, listing, error) {
	if cursor != "" {
		inputs = maps.Clone(inputs)
		inputs.Set("next_cursor", cursor)
	}
	for range 2 {
		page, l, err := w.fetch(ctx, e, inputs, false)
		if cursor == "" && l.isFullPage() {
			// Any text beside a full first page may be the cursor under a new name.
			l.otherCursor = cmp.Or(l.otherCursor, l.unknownText)
		}
		if err != nil || !l.unreadable() {
			return page, l, err
		}
		if err := w.Pages.Send(page); err != nil {
			return page, l, err
		}
	}
	return Page{}, listing{}, errUnreadable
}
