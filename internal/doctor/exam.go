package doctor

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/extract/client"
	"sorsa-etl/extract/query"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/budget"
)

// usageCalls is how many requests are kept back in case the usage endpoint is not free.
const usageCalls = 6

// Exchange is a request and its answer, in which any key is masked.
type Exchange struct {
	Endpoint string `json:"endpoint"`
	Request  string `json:"request"`
	Status   int    `json:"status"`
	Body     string `json:"body"`
}

// exam makes the requests of one examination, one at a time, and keeps what they showed.
type exam struct {
	Subjects
	ctx   context.Context
	api   *client.Client
	meter meter
	// stopped is why no more can be asked, other than the budget.
	stopped  error
	onAnswer func()
	results  map[string]Result

	exchanges []Exchange
	// pages holds the answers by request, so that checks share them.
	pages map[string]page
	// tweets and users hold every one that was seen at the top of a page, or as an author.
	tweets    []tweet
	users     []object
	latencies []time.Duration
	// ahead holds how far this machine's clock was ahead of each answer's date.
	ahead []time.Duration
	// remaining holds the keys' quota, as read before the first paid request.
	remaining []int64
	liveKeys  int64
}

func newExam(ctx context.Context, api *client.Client) *exam {
	e := &exam{ctx: ctx, api: api, results: make(map[string]Result), pages: make(map[string]page)}
	e.meter.Allow(nil, MaxRequests-usageCalls)
	return e
}

// meter is the budget, and knows when the last request left.
type meter struct {
	budget.Capped
	sent   int64
	sentAt time.Time
}

func (m *meter) Take() (bool, error) {
	ok, err := m.Capped.Take()
	if ok {
		m.sent, m.sentAt = m.sent+1, time.Now()
	}
	return ok, err
}

func (m *meter) Refund() {
	m.Capped.Refund()
	m.sent--
}

// ask buys one page. Its err is set if there is none.
func (e *exam) ask(endpoint extract.Endpoint, inputs url.Values) page {
	if e.stopped != nil {
		return page{err: e.stopped}
	}
	request := endpoint.Request(inputs)
	keep := func(r client.Response) {
		e.exchanges = append(e.exchanges, Exchange{endpoint.Path, cmp.Or(string(request.Body), request.Query.Encode()), r.Status, string(r.Body)})
		if !r.Date.IsZero() {
			e.ahead = append(e.ahead, time.Since(r.Date))
		}
	}
	var p page
	response, err := e.api.Do(e.ctx, client.Call{Request: request, Budget: &e.meter, Discard: keep, Accept: func(body []byte) (err error) {
		p, err = readPage(endpoint, body)
		return err
	}})
	defer e.onAnswer()
	if err != nil {
		if status := pipeline.StatusOf(err); e.meter.Left() > 0 && status != pipeline.Failed || e.ctx.Err() != nil {
			e.stopped = cmp.Or(context.Cause(e.ctx), err)
		}
		return page{err: err}
	}
	keep(response)
	e.latencies = append(e.latencies, time.Since(e.meter.sentAt))
	e.tweets, e.users = append(e.tweets, p.tweets...), append(e.users, p.users...)
	for _, t := range p.tweets {
		e.users = append(e.users, t.author)
	}
	return p
}

// first returns a first page, which is bought only once. An empty one may be a
// false end, so that is asked for again.
func (e *exam) first(endpoint extract.Endpoint, inputs url.Values) page {
	key := endpoint.Path + "?" + inputs.Encode()
	p, known := e.pages[key]
	if known {
		return p
	}
	p = e.ask(endpoint, inputs)
	for empty := 0; p.err == nil && p.size() == 0 && (empty == 0 || p.cursor != "" && empty < mostEmpty); empty++ {
		p = e.ask(endpoint, withCursor(inputs, p.cursor))
	}
	e.pages[key] = p
	return p
}

// mostEmpty is how many empty pages can come in a row in mid-walk.
const mostEmpty = 5

// full is first, with the next pages added to one that comes short.
func (e *exam) full(endpoint extract.Endpoint, inputs url.Values) page {
	p := e.first(endpoint, inputs)
	for added := 0; p.cursor != "" && len(p.tweets) < extract.TweetsPerPage*3/4 && added < 2; added++ {
		next := e.first(endpoint, withCursor(inputs, p.cursor))
		if len(next.tweets) == 0 || p.has(next.tweets[0]) {
			break
		}
		p.tweets, p.cursor = slices.Concat(p.tweets, next.tweets), next.cursor
	}
	return p
}

func withCursor(inputs url.Values, cursor string) url.Values {
	with, _ := url.ParseQuery(inputs.Encode())
	if cursor != "" {
		with.Set("next_cursor", cursor)
	}
	return with
}

// searchInputs bounds a query as a run does.
func searchInputs(text string, r interval.Range) url.Values {
	return extract.SearchTweets.Inputs(targets.Target{Text: query.Bounded(text, r)})
}

func (e *exam) search(text string, r interval.Range) page {
	return e.first(extract.SearchTweets, searchInputs(text, r))
}

// ever is a range that holds every tweet, whatever the clocks say.
var ever = interval.Between(time.Date(2006, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2037, 1, 1, 0, 0, 0, 0, time.UTC))

// newestOf returns about a page of a query's newest tweets.
func (e *exam) newestOf(text string) page {
	return e.full(extract.SearchTweets, searchInputs(text, ever))
}

func (e *exam) newest() page { return e.newestOf(e.Query) }

// profile returns the account, or else an untested check that says why there is none.
func (e *exam) profile() (account object, why Check) {
	p := e.first(extract.InfoByHandles, extract.InfoByHandles.Inputs(targets.Target{Text: e.Account}))
	_, refused := errors.AsType[*client.StatusError](p.err)
	switch {
	case p.err != nil && !refused:
		return nil, p.unanswered()
	case len(p.users) == 0 || p.users[0].id("id") == 0:
		return nil, untested("the API has no account @%s; name another with --account", e.Account)
	case p.users[0].is("protected"):
		return nil, untested("@%s is protected; name another with --account", e.Account)
	}
	return p.users[0], Check{}
}

// timeline returns about a page of the account's own feed.
func (e *exam) timeline() page {
	account, why := e.profile()
	if account == nil {
		return page{err: errors.New(why.Detail)}
	}
	return e.full(extract.UserTweets, extract.UserTweets.Inputs(targets.Target{ID: account.id("id")}))
}

// needs returns an untested check if another that must hold has not.
func (e *exam) needs(name string) (Check, bool) {
	return untested("it needs the check %s to hold", name), e.results[name] != Held
}
