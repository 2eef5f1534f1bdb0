package extract

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"sorsa-etl/extract/client"
)

// BatchSize is how many accounts or tweets one request looks up.
const BatchSize = 100

// Lookup fetches up to BatchSize targets in one request, and returns those that
// exist by target. The targets are all ids, or all lower-case @handles.
//
// A batch has no place for errors: what is missing is just left out. An answer
// with nothing in it may be a fault, so it is asked for once more.
func (w *Walker) Lookup(ctx context.Context, e Endpoint, targets []string) (map[string]Item, error) {
	inputs := url.Values{}
	for _, target := range targets {
		inputs.Add(e.Input, strings.TrimPrefix(target, "@"))
	}
	for again := true; ; again = false {
		page, l, err := w.fetch(ctx, e, inputs, true)
		if err != nil && !foundNone(err) {
			return nil, batchError(err)
		}
		if err != nil {
			page, l = Page{}, listing{}
		}
		final := len(l.items) > 0 || !again && !l.unreadable()
		if final {
			page.Found = match(targets, l.items)
		}
		if err := w.Pages.Send(page); err != nil || final {
			return page.Found, err
		}
		if !again {
			return nil, errUnreadable
		}
	}
}

func foundNone(err error) bool {
	refusal, is := errors.AsType[*client.StatusError](err)
	return is && refusal.Status == http.StatusNotFound && refusal.Message != ""
}

// batchError keeps a refusal of the request from passing for one of its targets.
func batchError(err error) error {
	if reason, is := Unavailable(err); is {
		return errors.New("the batch was refused: " + reason)
	}
	return err
}

// match pairs targets with items, which come in any order and any case.
func match(targets []string, items []Item) map[string]Item {
	byName := make(map[string]Item, 2*len(items))
	for _, item := range items {
		byName[strconv.FormatInt(item.ID, 10)] = item
		byName["@"+strings.ToLower(item.Account.Handle)] = item
	}
	found := make(map[string]Item, len(items))
	for _, target := range targets {
		if item, ok := byName[target]; ok {
			found[target] = item
		}
	}
	return found
}
