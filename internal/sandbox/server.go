package sandbox

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Server is the simulated API. It serves its paths with or without /v3 in front,
// and is safe for concurrent use.
type Server struct {
	*World
	cfg  Config
	liar *liar

	// state guards the rest. It is never held while waiting or while taking the world's lock.
	state       sync.Mutex
	keys        map[string]*keyState
	quota       int
	windows     []*window
	faultState  faultState
	generation  uint32
	forbidden   string
	followerCap int
	dropRate    float64
	serving     int // admitted requests that are not yet answered
	counters    counters
}

// New generates a world and returns its server.
func New(cfg Config) *Server {
	if change := breaches[cfg.Breach].config; change != nil {
		change(&cfg)
	}
	return &Server{
		World:       newWorld(cfg),
		cfg:         cfg,
		liar:        newLiar(cfg),
		followerCap: cfg.FollowerCap,
		dropRate:    cfg.DropRate,
		keys:        map[string]*keyState{},
		quota:       cmp.Or(cfg.Quota, ampleQuota),
		windows:     cfg.Limit.windows(),
		faultState:  faultState{rate: cfg.FaultRate, targets: map[string]bool{}},
		counters:    newCounters(),
	}
}

// statusClientGone is for the benefit of a recorder; a real client has hung up.
const statusClientGone = 499

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	// A warehouse goes by this to keep invented rows apart from real ones.
	rw.Header().Set("X-Sorsa-Sandbox", "1")
	req := readRequest(r)
	req.Number = s.arrive()
	defer s.depart()
	if s.cfg.OnRequest != nil {
		s.cfg.OnRequest(req)
	}
	jitter, latency := s.delays(req)
	if !wait(r.Context(), jitter) {
		rw.WriteHeader(statusClientGone)
		return
	}
	c := &call{
		writer: writer{newEncoder(), s.World}, endpoint: req.Endpoint, params: req.Params,
		rng: newRandom(s.seed, forRequest, uint64(req.Number)), cfg: &s.cfg,
		lying: lying{liar: s.liar, rng: newRandom(s.seed, forLie, uint64(req.Number))},
	}
	defer c.release()
	if status := s.admit(req, c, rw.Header()); status != http.StatusOK {
		s.setDate(rw.Header())
		send(rw, status, c.buf)
		return
	}
	// The answer is made before the wait, so a client that dies meanwhile has still bought it.
	status, fault := s.answer(req, c)
	waited := wait(r.Context(), latency)
	s.served()
	s.setDate(rw.Header())
	switch {
	case !waited:
		rw.WriteHeader(statusClientGone)
	case fault != noFault:
		fault.send(rw, c.buf)
	default:
		send(rw, status, c.buf)
	}
}

func (s *Server) answer(req Request, c *call) (int, Fault) {
	status := http.StatusOK
	if bad := c.dispatchBreached(req); bad != nil {
		status = s.explain(c, req, bad)
	}
	s.state.Lock()
	defer s.state.Unlock()
	fault := s.faultState.pick(req, s.cfg.Faults, &c.rng)
	s.counters.finish(req, status, fault)
	if fault == noFault && c.lying.delivered() {
		s.counters.Lies++
	}
	return status, fault
}

// served frees the request's place before its answer leaves, so that a client
// which keeps to Config.MaxInFlight is never refused.
func (s *Server) served() {
	s.state.Lock()
	defer s.state.Unlock()
	s.serving--
}

// setDate keeps a Date that rate headers have set, since their times count from it.
func (s *Server) setDate(h http.Header) {
	if h.Get("Date") == "" {
		h.Set("Date", s.cfg.clock().UTC().Format(http.TimeFormat))
	}
}

// explain makes a problem the response's body and returns its status.
func (s *Server) explain(c *call, req Request, bad *problem) int {
	message := bad.message
	if s.cfg.EchoKey {
		message += " (key " + req.Key + ")"
	}
	c.buf = c.buf[:0]
	c.string(`{"message":`, message)
	c.raw("}")
	return bad.status
}

func (s *Server) delays(req Request) (jitter, latency time.Duration) {
	const sigma = 0.4
	d := newRandom(s.seed, forArrival, uint64(req.Number))
	return d.within(s.cfg.Jitter), time.Duration(float64(s.cfg.latencyOf(req.Endpoint)) * math.Exp(sigma*rand.New(&d).NormFloat64()))
}

// wait reports whether d passed before the client gave up.
func wait(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func send(rw http.ResponseWriter, status int, body []byte) {
	h := rw.Header()
	if h.Get("Content-Type") == "" {
		h.Set("Content-Type", "application/json; charset=utf-8")
	}
	h.Set("Content-Length", strconv.Itoa(len(body)))
	rw.WriteHeader(status)
	_, _ = rw.Write(body) // fails only if the client has gone
}

// ExpireCursors makes every cursor issued so far answer 400.
func (s *Server) ExpireCursors() {
	s.state.Lock()
	defer s.state.Unlock()
	s.generation++
}

// SetFollowerCap changes [Config.FollowerCap].
func (s *Server) SetFollowerCap(n int) {
	s.state.Lock()
	defer s.state.Unlock()
	s.followerCap = n
}

// SetDropRate changes [Config.DropRate].
func (s *Server) SetDropRate(share float64) {
	s.state.Lock()
	defer s.state.Unlock()
	s.dropRate = share
}

// SetDropped leaves an account out of every paged list of accounts, or stops that.
// Counts, checks and the ground truth still have it. It panics on an unknown handle.
func (s *Server) SetDropped(handle string, dropped bool) {
	err := s.editAccount(handle, func(u ref) error {
		s.users[u].dropped = dropped
		return nil
	})
	if err != nil {
		panic(err)
	}
}
