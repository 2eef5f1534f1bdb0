package sandbox

import (
	"net/http"
	"net/url"
	"regexp"
	"strconv"
)

// problem is an error response.
type problem struct {
	status  int
	message string
}

func badRequest(message string) *problem { return &problem{http.StatusBadRequest, message} }

func notFound(what string) *problem { return &problem{http.StatusNotFound, what + " not found."} }

// call is one request being answered, under the world's read lock.
type call struct {
	writer
	endpoint    string
	params      url.Values
	rng         random
	generation  uint32
	cfg         *Config
	followerCap int
	dropRate    float64
	lying       lying
	available   int
	quota       int
}

// withParam answers only a request that has a parameter.
func withParam(name string, answer func(*call, string) *problem) handler {
	return func(c *call) *problem {
		if value := c.params.Get(name); value != "" {
			return answer(c, value)
		}
		return badRequest(name + " required")
	}
}

var (
	profileLink = regexp.MustCompile(`^(?:https?://)?(?:\w+\.)?(?:x|twitter)\.com/@?(\w+)`)
	statusLink  = regexp.MustCompile(`^(?:.*/(?:status|statuses|article)/)?(\d+)(?:[/?#].*)?$`)
	groupLink   = regexp.MustCompile(`^(?:.*/(?:lists|communities|spaces)/)?(\w+)(?:[/?#].*)?$`)
)

func extract(link *regexp.Regexp, text string) string {
	if parts := link.FindStringSubmatch(text); parts != nil {
		return parts[1]
	}
	return ""
}

// parseID returns 0, which nothing has, for text that is not an id.
func parseID(text string) int64 {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0
	}
	return id
}

// byUsername is stricter than World.byHandle: the API takes no @.
func (c *call) byUsername(name string) ref {
	if name == "" || name[0] == '@' {
		return none
	}
	return c.w.byHandle(name)
}

// account finds the account, perhaps a protected one, that the parameters ending in suffix name.
func (c *call) account(suffix string) (ref, *problem) {
	var u ref
	switch id, name, link := c.params.Get("user_id"+suffix), c.params.Get("username"+suffix), c.params.Get("user_link"+suffix); {
	case id != "":
		u = c.w.byUserID(parseID(id))
	case name != "":
		u = c.byUsername(name)
	case link != "":
		u = c.byUsername(extract(profileLink, link))
	default:
		return none, badRequest("user_link, username or user_id required")
	}
	return c.existing(u)
}

func (c *call) existing(u ref) (ref, *problem) {
	if u == none || c.w.users[u].suspended {
		return none, notFound("User")
	}
	return u, nil
}

// withAccount answers about the account that a request names.
func withAccount(answer func(*call, ref) *problem) handler {
	return func(c *call) *problem {
		u, bad := c.account("")
		if bad != nil {
			return bad
		}
		return answer(c, u)
	}
}

// withOpenAccount is withAccount for endpoints that a protected account is closed to.
func withOpenAccount(answer func(*call, ref) *problem) handler {
	return withAccount(func(c *call, u ref) *problem {
		if !c.w.open(u) {
			return notFound("User")
		}
		return answer(c, u)
	})
}

// withTweet answers about the tweet that a request links to.
func withTweet(answer func(*call, ref) *problem) handler {
	return func(c *call) *problem {
		id := extract(statusLink, c.params.Get("tweet_link"))
		if id == "" {
			return badRequest("tweet_link required")
		}
		if p := c.w.byTweetID(parseID(id)); p != none {
			return answer(c, p)
		}
		return notFound("Tweet")
	}
}

// scope names this endpoint's listing for one account or tweet.
func (c *call) scope(target ref) string { return c.endpoint + " " + strconv.Itoa(int(target)) }

func (c *call) readPage(l listing) (page, *problem) {
	at := firstPage(l, c.generation)
	text := c.params.Get("next_cursor")
	if restart := text == "" || text == "0" && c.endpoint == "/follows"; !restart {
		sent, ok := parseCursor(text)
		if !ok || sent.Scope != at.Scope || sent.Generation != at.Generation {
			return page{}, badRequest("invalid or expired cursor")
		}
		at = sent
	}
	if c.cfg.Breach == halfPages {
		l.size /= 2
	}
	pg := c.w.readPage(l, at, &c.rng)
	if change := breaches[c.cfg.Breach].page; change != nil {
		change(c, &pg)
	}
	if c.endpoint == checkRetweetEndpoint && c.cfg.EndlessChecks {
		pg.last = false
	}
	return c.lying.alter(c.w, l, at, pg), nil
}

func (c *call) serve(l listing) *problem {
	pg, bad := c.readPage(l)
	if bad == nil {
		c.page(l, pg)
	}
	return bad
}

// serveUsers serves a list of accounts, without those that are dropped.
func (c *call) serveUsers(l listing) *problem {
	l.entries = l.entries.where(func(u ref) bool { return !c.w.users[u].dropped })
	return c.serve(l)
}
