package plan

import (
	"errors"
	"fmt"
	"time"

	"sorsa-etl/extract/query"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
)

// Check finds the mistakes in a source that need neither its list nor the
// warehouse to be read. With firstRun, the warehouse is known to be empty.
func (s *Source) Check(now time.Time, firstRun bool) error {
	if err := s.checkSettings(); err != nil {
		return err
	}
	if _, err := s.SecondInput(); err != nil {
		return err
	}
	mistakes := []error{s.CheckRange(now)}
	for _, target := range s.Targets {
		_, err := s.ParseTarget(target, now)
		mistakes = append(mistakes, err)
	}
	for _, err := range mistakes {
		if _, maybe := errors.AsType[unlessRunBefore](err); err != nil && (firstRun || !maybe) {
			return err
		}
	}
	return nil
}

// unlessRunBefore is a mistake that time alone can bring about. It is none in a
// feed that began while it was valid, which only the source's Past can tell.
type unlessRunBefore struct{ error }

// NeedsPast reports whether the source's range or list cannot be judged without its Past.
func (s *Source) NeedsPast(now time.Time) bool { return s.Kind.isSearch() || s.CheckRange(now) != nil }

// CheckRange judges the range of a feed that has not run before.
func (s *Source) CheckRange(now time.Time) error {
	// A query can bring its own since.
	if !s.Kind.IsFeed() || s.Kind.isSearch() && !s.Since.Given() {
		return nil
	}
	return s.checkWindow(s.windowOf(state.Listed{}, now, time.Time{}), now)
}

func (s *Source) checkWindow(w Window, now time.Time) error {
	switch {
	case w.Until.IsZero() && w.Since.After(now):
		return fmt.Errorf("since, %s, is in the future", w.Since.UTC().Format(time.RFC3339))
	case !w.isEmpty():
		return nil
	case w.Age > 0 && !s.Since.Given():
		return unlessRunBefore{errors.New("until is more than 7 days ago, which is the default since, so the range is empty; give a since too")}
	}
	err := fmt.Errorf("the range %s is empty: since must be before until", interval.Between(w.Since, w.Until))
	if w.Age > 0 {
		return unlessRunBefore{err}
	}
	return err
}

// checkFeed judges the range of an entry. A search that has run before is not held
// to its reach here: its walk judges what is still uncovered, and fails it alone.
func (s *Source) checkFeed(l state.Listed, now time.Time) error {
	if !s.Kind.IsFeed() {
		return nil
	}
	w := s.windowOf(l, now, time.Time{})
	if err := s.checkWindow(w, now); err != nil || !s.Kind.isSearch() || s.Past.HasRun[l.Target] {
		return err
	}
	if err := query.CheckReach(l.Target, w.Since, now); err != nil {
		return unlessRunBefore{err}
	}
	return nil
}

// CheckGaps says why a search cannot read all that it lacks.
func (p Policy) CheckGaps(t *Target) error {
	if !p.Kind.isSearch() {
		return nil
	}
	gaps := p.Feed(t).Gaps()
	if len(gaps) == 0 {
		return nil
	}
	return query.CheckReach(t.Text, interval.Time(gaps[0].Since), p.Now)
}

func (s *Source) checkSettings() error {
	kind, isFeed := s.Kind, s.Kind.IsFeed()
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{len(s.Targets) == 0 && s.File == "" && s.SQL == "", "no targets: give " + kind.Takes.Help() + ", or a file or sql that lists them"},
		{s.Column != "" && s.File == "" && s.SQL == "", "column needs a file or sql to choose from"},
		{s.File != "" && s.SQL != "", "give file or sql, not both"},
		{!isFeed && (s.Since.Given() || s.Until.Given() || s.Settle != nil), "since, until and settle are for feeds, and " + kind.Name + " is not one; refresh says how often it is fetched"},
		{isFeed && s.Refresh != nil, "refresh is not for feeds such as " + kind.Name + ", which always fetch what is new; refetch reads a range again"},
		{s.SkipQuiet && !kind.CanSkipQuiet(), "skip-quiet is only for timeline"},
		{s.NoReplies && !kind.HasReplies, "no-replies is only for timeline; in a search, add -filter:replies to the query"},
		{s.Limit > 0 && !isFeed && kind.PerPage == 0, "limit counts the items of each target, and " + kind.Name + " has no pages to cut; max-requests caps a run"},
		{s.Subject != "" && kind.Second != SecondSubject, "subject is only for the check kinds"},
		{s.Query != "" && kind.Second != SecondQuery, "query is only for community-search; a search takes its queries as targets"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	return nil
}

// SecondInput returns the kind's second input in canonical form, or "" if it has none.
func (s *Source) SecondInput() (string, error) {
	given := s.Subject + s.Query
	switch {
	case s.Kind.Second == "":
		return "", nil
	case given == "":
		return "", fmt.Errorf("%s needs a %s (--%[2]s): %s", s.Kind.Name, s.Kind.Second, s.Kind.SecondIs.Help())
	}
	second, err := targets.Parse(s.Kind.SecondIs, given)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.Kind.Second, err)
	}
	return second, nil
}

// ParseTarget turns a target as it was typed into its entry in the source's list.
func (s *Source) ParseTarget(text string, now time.Time) (state.Listed, error) {
	canonical, err := targets.Parse(s.Kind.Takes, text)
	if err != nil {
		return state.Listed{}, err
	}
	return s.Listed(canonical, now)
}

// Listed turns a canonical target into its entry in the source's list.
func (s *Source) Listed(canonical string, now time.Time) (state.Listed, error) {
	listed, err := s.entry(canonical)
	if err == nil {
		err = s.checkFeed(listed, now)
	}
	if err != nil && s.Kind.isSearch() {
		return listed, fmt.Errorf("the query %.60q: %w", canonical, err)
	}
	return listed, err
}

func (s *Source) entry(canonical string) (state.Listed, error) {
	switch {
	case s.Kind.Takes == targets.Account && targets.IsHandle(canonical):
		return state.Listed{Given: canonical}, nil
	case !s.Kind.isSearch():
		return state.Listed{Target: canonical}, nil
	}
	parsed, err := query.Parse(canonical)
	if parsed.Since.IsZero() && parsed.Until.IsZero() {
		return state.Listed{Target: parsed.Text}, err
	}
	return state.Listed{Target: parsed.Text, Given: canonical}, err
}
