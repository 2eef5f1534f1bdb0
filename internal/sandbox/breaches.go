package sandbox

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// breach is one way in which the API can differ from what the program assumes.
// Each breaks one assumption, and leaves the others standing.
type breach struct {
	config  func(*Config)
	request func(Request)
	page    func(*call, *page)
	refusal func(*problem)
	body    func([]byte) []byte
}

// Breaches returns the names that [Config.Breach] takes.
func Breaches() []string { return slices.Sorted(maps.Keys(breaches)) }

// Those without a function are read where they apply.
const (
	billsUsage = "billing"
	halfPages  = "page-sizes"
)

var breaches = map[string]breach{
	"search-order":    {page: reversed("/search-tweets")},
	"timeline-order":  {page: reversed("/user-tweets")},
	"cursors":         {config: func(c *Config) { c.CursorField = "continuation" }},
	"since":           {request: aSecondLater("since")},
	"until":           {request: aSecondLater("until")},
	"ends":            {page: func(_ *call, pg *page) { pg.last = false }},
	"old-cursors":     {request: forgetBadCursor},
	"faces":           {request: inQuery(`^.*:\(.*$`, "")},
	"missing-targets": {refusal: missingIsBadInput},
	"from":            {request: inQuery(`\(from:`, "(author:")},
	"replies":         {request: inQuery(`filter:replies`, "filter:answers")},
	"conversation":    {request: inQuery(`conversation_id:`, "thread_id:")},
	"quotes":          {request: inQuery(`quoted_tweet_id:`, "quote_id:")},
	"indexing":        {config: func(c *Config) { c.IndexDelay = 3 * day }},
	"mentions":        {page: everyOtherMention},
	"mentions-bounds": {request: func(r Request) { r.Params.Del("until_date") }},
	"fields":          {body: replacing(`"likes_count"`, `"like_count"`)},
	"dates":           {body: replacing(`("created_at":")\w+ (\w+) (\d+) \S+ \S+ `, "${1}$3. $2 ")},
	"escaping":        {body: func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("&"), []byte("&amp;")) }},
	"links":           {body: replacing(`https://links\.site\.example\.com/`, "https://t.co/")},
	"latency":         {config: func(c *Config) { c.PaidLatency = 20 * time.Second }},
	"clock":           {config: func(c *Config) { c.ClockBehind = 3 * time.Hour }},
	billsUsage:        {},
	halfPages:         {},
}

func reversed(endpoint string) func(*call, *page) {
	return func(c *call, pg *page) {
		if c.endpoint == endpoint {
			slices.Reverse(pg.items)
		}
	}
}

func everyOtherMention(c *call, pg *page) {
	if c.endpoint == "/mentions" {
		pg.items = slices.DeleteFunc(pg.items, func(p ref) bool { return p != none && c.w.oneIn(2, forDrop, p) })
	}
}

func editQuery(edit func(string) string) func(Request) {
	return func(r Request) {
		if r.Endpoint == "/search-tweets" {
			r.Params.Set("query", edit(r.Params.Get("query")))
		}
	}
}

func inQuery(pattern, with string) func(Request) {
	re := regexp.MustCompile(pattern)
	return editQuery(func(query string) string { return re.ReplaceAllString(query, with) })
}

// aSecondLater makes since: leave out its second, or until: take it in.
func aSecondLater(bound string) func(Request) {
	re := regexp.MustCompile(bound + `:\S+`)
	return editQuery(func(query string) string {
		return re.ReplaceAllStringFunc(query, func(term string) string {
			at, err := time.Parse(boundLayout, strings.TrimPrefix(term, bound+":"))
			if err != nil {
				return term
			}
			return bound + ":" + at.Add(time.Second).Format(boundLayout)
		})
	})
}

func forgetBadCursor(r Request) {
	if _, ok := parseCursor(r.Params.Get("next_cursor")); !ok {
		r.Params.Del("next_cursor")
	}
}

func missingIsBadInput(p *problem) {
	if p.status == http.StatusNotFound {
		p.status = http.StatusBadRequest
	}
}

func replacing(pattern, with string) func([]byte) []byte {
	re := regexp.MustCompile(pattern)
	return func(body []byte) []byte { return re.ReplaceAll(body, []byte(with)) }
}

// dispatchBreached answers a request as the configured breach, if any, has it.
func (c *call) dispatchBreached(req Request) *problem {
	b := breaches[c.cfg.Breach]
	if b.request != nil {
		b.request(req)
	}
	bad := c.dispatch(req)
	if bad != nil && b.refusal != nil {
		b.refusal(bad)
	}
	if b.body != nil {
		c.buf = b.body(c.buf)
	}
	return bad
}

// latencyOf is the median time of an answer from an endpoint.
func (c Config) latencyOf(endpoint string) time.Duration {
	if endpoint == usageEndpoint {
		return c.Latency
	}
	return cmp.Or(c.PaidLatency, c.Latency)
}
