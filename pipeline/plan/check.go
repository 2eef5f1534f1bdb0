package plan

import (
	"errors"
	"fmt"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
)

// Check finds the mistakes in a source that need neither its list nor the
// warehouse to be read.
func (s *Source) Check(now time.Time) error {
	if err := s.checkSettings(); err != nil {
		return err
	}
	if _, err := s.SecondInput(); err != nil {
		return err
	}
	if s.Kind.IsFeed() && !s.Kind.isSearch() {
		if _, err := s.window(now, extract.Query{}); err != nil {
			return err
		}
	}
	for _, target := range s.Targets {
		if _, err := s.ParseTarget(target, now); err != nil {
			return err
		}
	}
	return nil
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
	if !s.Kind.isSearch() {
		if s.Kind.Takes == targets.Account && targets.IsHandle(canonical) {
			return state.Listed{Given: canonical}, nil
		}
		return state.Listed{Target: canonical}, nil
	}
	query, err := extract.ParseQuery(canonical)
	var w Window
	if err == nil {
		w, err = s.window(now, query)
	}
	if err == nil {
		err = extract.CheckReach(query.Text, w.Since, now)
	}
	switch {
	case err != nil:
		return state.Listed{}, fmt.Errorf("the query %.60q: %w", canonical, err)
	case query.Since.IsZero() && query.Until.IsZero():
		return state.Listed{Target: query.Text}, nil
	default:
		return state.Listed{Target: query.Text, Given: canonical}, nil
	}
}
