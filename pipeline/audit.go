package pipeline

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/audit"
	"sorsa-etl/pipeline/budget"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

// AuditSummary is what an audit did and found. Its JSON form is a contract with users.
type AuditSummary struct {
	Summary
	Sources []audit.Result `json:"sources"`
}

// Audit reads again a sample of what the warehouse's feeds have covered, and loads
// what it finds. choose picks among the sources.
func Audit(ctx context.Context, job plan.Job, env Environment, choose func([]state.FeedSource) ([]state.FeedSource, error)) (AuditSummary, error) {
	results := []audit.Result{}
	if job.Publish == "" {
		if err := load.Folder(job.Warehouse).MustExist(); err != nil {
			summary, err := refused(err)
			return AuditSummary{summary, results}, err
		}
	}
	summary, err := inRun(ctx, job, env, func(r *run) error {
		auditors, err := r.prepareAudit(choose)
		if err != nil {
			return err
		}
		return r.recorded(load.CommitInterval, func() error {
			err := r.audit(auditors)
			for _, a := range auditors {
				results = append(results, a.result)
			}
			return err
		})
	})
	return AuditSummary{summary, results}, err
}

func (r *run) prepareAudit(choose func([]state.FeedSource) ([]state.FeedSource, error)) (auditors []*auditor, err error) {
	if _, err := r.openAccounts(); err != nil {
		return nil, err
	}
	sources, err := state.FeedSources(r.ctx, r.warehouse)
	if err != nil {
		return nil, err
	}
	if len(sources) == 0 {
		return nil, Usagef("%s has no feed to audit; an audit samples what a search, a timeline or the like has covered", r.job.Warehouse)
	}
	sources, err = choose(sources)
	for _, stored := range sources {
		declared := &plan.Source{Name: stored.Source, Kind: plan.KindNamed(stored.Kind), NoReplies: stored.NoReplies}
		auditors = append(auditors, &auditor{source: newSource(r, declared), stored: stored, result: audit.NewResult(stored)})
	}
	if err != nil {
		return nil, err
	}
	return auditors, r.origin.AtStart(r.ctx)
}

// audit takes the sources in turn, each with an equal part of what is left, so
// that what a small one does not need goes to those after it.
func (r *run) audit(auditors []*auditor) error {
	defer r.abortWhenStopped()()
	stopProgress := r.showProgress(func() (all []Progress) {
		for _, a := range auditors {
			all = append(all, a.progress())
		}
		return all
	})
	var err error
	for _, a := range auditors {
		err = cmp.Or(err, a.cut())
	}
	bySize := slices.SortedStableFunc(slices.Values(auditors), func(a, b *auditor) int { return cmp.Compare(a.frame.Tweets, b.frame.Tweets) })
	if err == nil && r.budget.Left(time.Now()) == 0 {
		// This names the budget that is spent, and when it renews.
		err = auditors[0].share.Wait(r.ctx)
	}
	for i := 0; i < len(bySize) && err == nil; i++ {
		err = bySize[i].sample(r.budget.Left(time.Now()) / int64(len(bySize)-i))
	}
	stopProgress()
	_, closeErr := r.closeAccounts()
	for _, notice := range r.api.Notices() {
		r.notes.warn("%s", notice)
	}
	if remaining, known := r.api.FinalRemaining(r.ctx); known {
		r.summary.RemainingRequests = &remaining
	}
	return worst(err, closeErr)
}

// auditor is one source of an audit. It is the audit.Feeds of its sample.
type auditor struct {
	*source
	stored state.FeedSource
	frame  audit.Frame
	result audit.Result
	// allowed is its part of the budget.
	allowed budget.Capped
	// targets holds those that can be read, by key.
	targets map[string]*plan.Target
	warned  sync.Map
}

func (a *auditor) progress() Progress {
	p := a.tally.progress()
	p.Requests = a.share.Spent()
	p.Fraction = float64(p.Requests) / float64(max(1, p.Requests+a.allowed.Left()))
	if p.Ended {
		p.Fraction = 1
	}
	return p
}

func (a *auditor) cut() error {
	if !a.Kind.Endpoint.CanReread() {
		a.result.Skipped = "its endpoint takes no bounds of time, and no search stands in for it"
		return nil
	}
	cutter := audit.NewCutter(rand.New(rand.NewPCG(uint64(a.Now.UnixNano()), 0)))
	var last audit.Slice
	err := a.stored.EachCovered(a.ctx, a.store, func(s state.Stretch) {
		if covered := sliceOf(s); covered != last {
			last = covered
			cutter.Begin(covered)
		}
		if s.ID != 0 {
			cutter.Add(s.Second)
		}
	})
	a.frame = cutter.Frame()
	if last.Target == "" {
		a.result.Skipped = "it has covered nothing yet"
	}
	return err
}

func sliceOf(s state.Stretch) audit.Slice {
	return audit.Slice{Target: s.Target, Range: interval.Range{Since: s.Since, Until: s.Until}}
}

func (a *auditor) sample(requests int64) error {
	defer a.tally.end()
	if a.result.Skipped != "" {
		return nil
	}
	a.allowed.Allow(a.share, requests)
	a.tally.start()
	measure, err := audit.Sample(a.frame, a)
	a.result.Conclude(measure, a.share.Spent(), a.stored, a.run.job)
	if a.result.Requests == 0 {
		return err
	}
	// The next source may have some of the same feeds.
	record := a.result.Record(a.run.summary.RunID, a.Now)
	return worst(err, a.run.stages.Commit(load.Page{Changes: []schemas.Change{state.Put(record)}}))
}

func (a *auditor) Left() int64 { return a.allowed.Left() }

func (a *auditor) walker(as *plan.Kind, target targets.Target) *extract.Walker {
	w := a.source.walker(&a.allowed, stateless{a.source, as, target}, false)
	w.TryGo = func(func()) bool { return false }
	return w
}

// stateless loads pages and drops their checkpoints, so that coverage and cursors stay as they are.
type stateless struct {
	source *source
	as     *plan.Kind
	target targets.Target
}

func (s stateless) Send(page extract.Page) error {
	return s.source.send(page, s.as, s.target, load.Page{})
}

// judge passes on what ends the sample, and makes a warning of what fails only one target.
func (a *auditor) judge(target string, err error) error {
	switch pause := pauseOf(err); {
	case err == nil:
	case pause != nil && pause.Reason == ReasonBudget:
		return audit.ErrSpent
	case a.stopsTheSource(err):
		return err
	default:
		if _, again := a.warned.LoadOrStore(target, true); !again {
			a.run.notes.warn("%s: some of %s could not be read again, and is left out of the sample: %s", a.Name, target, err)
		}
	}
	return nil
}

func (a *auditor) Prepare(all []audit.Slice) (map[audit.Slice][]audit.Tweet, error) {
	var (
		keys           []string
		sinces, untils []int64
		distinct       []*plan.Target
	)
	a.targets = make(map[string]*plan.Target)
	for _, s := range all {
		keys, sinces, untils = append(keys, s.Target), append(sinces, s.Since), append(untils, s.Until)
		if a.targets[s.Target] == nil {
			a.targets[s.Target] = &plan.Target{Target: a.Kind.TargetOf(s.Target)}
			distinct = append(distinct, a.targets[s.Target])
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	stored := make(map[audit.Slice][]audit.Tweet)
	err := a.stored.EachIn(a.ctx, a.store, keys, sinces, untils, func(s state.Stretch) {
		if s.ID != 0 {
			stored[sliceOf(s)] = append(stored[sliceOf(s)], audit.Tweet{ID: s.ID, Second: s.Second})
		}
	})
	if err != nil || a.Kind.Takes != targets.Account {
		return stored, err
	}
	return stored, a.learnHandles(distinct)
}

// learnHandles looks accounts up, since a search goes by the handle, and an old one may be another's by now.
func (a *auditor) learnHandles(accounts []*plan.Target) error {
	if err := a.readHolders(a.ctx, accounts); err != nil {
		return err
	}
	for batch := range slices.Chunk(accounts, extract.BatchSize) {
		found, err := a.walker(plan.Users, targets.Target{}).Lookup(a.ctx, extract.InfoBatch, keysOf(batch))
		if err := a.judge("its accounts", err); err != nil {
			return err
		}
		for _, t := range batch {
			t.Account = found[t.Key()].Account
		}
	}
	return a.readHolders(a.ctx, accounts)
}

var errClosed = errors.New("the account is missing, suspended or protected")

func (a *auditor) Reread(s audit.Slice, limit int64) (found []audit.Tweet, downTo int64, err error) {
	t := a.targets[s.Target]
	if a.Kind.Takes == targets.Account && (t.Account.ID == 0 || t.Account.Protected && a.Kind.Public) {
		return nil, s.Until, a.judge(s.Target, errClosed)
	}
	feed := a.Again(t, s.Range)
	feed.Limit = limit
	items, downTo, err := a.walker(a.Kind, t.Target).Reread(a.ctx, feed)
	for _, item := range items {
		found = append(found, audit.Tweet{ID: item.ID, Second: item.Second})
	}
	return found, downTo, a.judge(s.Target, err)
}

func (a *auditor) Existing(ids []int64) (int, error) {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.FormatInt(id, 10)
	}
	found, err := a.walker(plan.Tweets, targets.Target{}).Lookup(a.ctx, extract.TweetInfoBulk, names)
	if err != nil {
		// No tweet counts as gone without an answer.
		return len(ids), a.judge("its tweets", err)
	}
	return len(found), nil
}
