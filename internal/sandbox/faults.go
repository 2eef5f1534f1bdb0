package sandbox

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Fault is a way in which a billed request fails.
type Fault int

// The faults. Those that spoil the body come with status 200.
const (
	noFault Fault = iota
	// Status500 is an internal error.
	Status500
	// Status503 is an overload.
	Status503
	// EmptyBody has no bytes at all.
	EmptyBody
	// HTMLBody is a gateway's error page.
	HTMLBody
	// EmptyObject is {}.
	EmptyObject
	// CutBody is the first half of the right answer.
	CutBody
	// DroppedConnection closes the connection without an answer. Where that is
	// impossible, as under a direct call, it is a 503.
	DroppedConnection
)

var allFaults = []Fault{Status500, Status503, EmptyBody, HTMLBody, EmptyObject, CutBody, DroppedConnection}

// faultState is what is wrong with the API at the moment.
type faultState struct {
	rate    float64
	down    bool
	targets map[string]bool // in lower case
}

// SetFaultRate changes the share of requests that fail.
func (s *Server) SetFaultRate(share float64) {
	s.state.Lock()
	defer s.state.Unlock()
	s.faultState.rate = share
}

// SetDown makes every request answer 503, or stops that.
func (s *Server) SetDown(down bool) {
	s.state.Lock()
	defer s.state.Unlock()
	s.faultState.down = down
}

// SetFailing makes every request about one target answer 503, or stops that. The
// target is a handle (which covers the account's id), any id, or a word of a
// search. Batch look-ups still work, so a failing account can be resolved.
func (s *Server) SetFailing(target string, failing bool) {
	names := []string{strings.ToLower(strings.TrimPrefix(target, "@"))}
	if u, ok := s.User(target); ok {
		names = append(names, strconv.FormatInt(u.ID, 10))
	} else if u, ok := s.UserByID(parseID(target)); ok {
		names = append(names, strings.ToLower(u.Username))
	}
	s.state.Lock()
	defer s.state.Unlock()
	for _, name := range names {
		if failing {
			s.faultState.targets[name] = true
		} else {
			delete(s.faultState.targets, name)
		}
	}
}

func (t *faultState) pick(req Request, faults []Fault, rng *random) Fault {
	switch {
	case t.down || t.aimsAt(req):
		return Status503
	case !rng.chance(t.rate):
		return noFault
	case len(faults) == 0:
		faults = allFaults
	}
	return faults[rng.below(len(faults))]
}

var untargetedParams = []string{"usernames", "user_ids", "tweet_links", "next_cursor", "order", "order_by"}

func (t *faultState) aimsAt(req Request) bool {
	if len(t.targets) == 0 {
		return false
	}
	for name := range req.Params {
		words := strings.FieldsFunc(strings.ToLower(req.Params.Get(name)), outsideWord)
		if !slices.Contains(untargetedParams, name) && slices.ContainsFunc(words, func(word string) bool { return t.targets[word] }) {
			return true
		}
	}
	return false
}

// send answers with the fault in place of body.
func (f Fault) send(rw http.ResponseWriter, body []byte) {
	if f == DroppedConnection && hangUp(rw) {
		return
	}
	switch f {
	case Status500:
		send(rw, http.StatusInternalServerError, []byte(`{"message":"internal server error"}`))
	case EmptyBody:
		send(rw, http.StatusOK, nil)
	case HTMLBody:
		rw.Header().Set("Content-Type", "text/html")
		send(rw, http.StatusOK, []byte("<html><body><h1>Something went wrong</h1></body></html>"))
	case EmptyObject:
		send(rw, http.StatusOK, []byte("{}"))
	case CutBody:
		send(rw, http.StatusOK, body[:len(body)/2])
	default:
		send(rw, http.StatusServiceUnavailable, []byte(`{"message":"service unavailable"}`))
	}
}

func hangUp(rw http.ResponseWriter) bool {
	conn, _, err := http.NewResponseController(rw).Hijack()
	if err != nil {
		return false
	}
	_ = conn.Close() // the connection is lost either way
	return true
}
