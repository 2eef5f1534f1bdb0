package pipeline

import (
	"errors"
	"fmt"
	"os"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
)

// Check finds the mistakes in a source that need neither its list nor the
// warehouse to be read.
func (s *Source) Check(now time.Time) error {
	if err := s.checkSettings(); err != nil {
		return err
	}
	if _, err := s.second(); err != nil {
		return err
	}
	if s.File != "" && s.File != "-" {
		if _, err := os.Stat(s.File); err != nil {
			return fmt.Errorf("read the list: %w", err)
		}
	}
	if s.Kind.Family == Feed && s.Kind.Takes != targets.Query {
		if _, err := s.window(now, extract.Query{}); err != nil {
			return err
		}
	}
	for _, target := range s.Targets {
		if _, err := s.parseTarget(target, now); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) checkSettings() error {
	kind, isFeed := s.Kind, s.Kind.Family == Feed
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{len(s.Targets) == 0 && s.File == "" && s.SQL == "", "no targets: give " + kind.Takes.Help() + ", or a file or sql that lists them"},
		{s.Column != "" && s.File == "" && s.SQL == "", "column needs a file or sql to choose from"},
		{s.File != "" && s.SQL != "", "give file or sql, not both"},
		{!isFeed && (s.Since.Given() || s.Until.Given() || s.Settle != nil), "since, until and settle are for feeds, and " + kind.Name + " is not one; refresh says how often it is fetched"},
		{isFeed && s.Refresh != nil, "refresh is not for feeds such as " + kind.Name + ", which always fetch what is new; refetch reads a range again"},
		{s.SkipQuiet && kind.Endpoint != extract.UserTweets, "skip-quiet is only for timeline"},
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

// second returns the kind's second input in canonical form, or "" if it has none.
func (s *Source) second() (string, error) {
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

func (s *Source) parseTarget(text string, now time.Time) (load.Listed, error) {
	canonical, err := targets.Parse(s.Kind.Takes, text)
	if err != nil {
		return load.Listed{}, err
	}
	return s.listed(canonical, now)
}

// listed turns a canonical target into its entry in the source's list.
func (s *Source) listed(canonical string, now time.Time) (load.Listed, error) {
	if s.Kind.Endpoint != extract.SearchTweets {
		if s.Kind.Takes == targets.Account && isHandle(canonical) {
			return load.Listed{Given: canonical}, nil
		}
		return load.Listed{Target: canonical}, nil
	}
	query, err := extract.ParseQuery(canonical)
	var w window
	if err == nil {
		w, err = s.window(now, query)
	}
	if err == nil {
		err = extract.CheckReach(query.Text, w.since, now)
	}
	switch {
	case err != nil:
		return load.Listed{}, fmt.Errorf("the query %.60q: %w", canonical, err)
	case query.Since.IsZero() && query.Until.IsZero():
		return load.Listed{Target: query.Text}, nil
	default:
		return load.Listed{Target: query.Text, Given: canonical}, nil
	}
}

func isHandle(target string) bool { return len(target) > 0 && target[0] == '@' }

// window is the range that a source wants of one feed.
type window struct {
	// until is the zero time for now.
	since, until time.Time
	// age is set when since comes from an age, which the feed may have fixed earlier.
	age time.Duration
}

// window joins the source's bounds with those typed in a query. Where both give
// one, the tighter holds.
func (s *Source) window(now time.Time, typed extract.Query) (window, error) {
	since := s.Since
	if !since.Given() && typed.Since.IsZero() {
		since.Age = DefaultSince
	}
	w := window{since: since.From(now), until: s.Until.From(now), age: since.Age}
	if typed.Since.After(w.since) {
		w.since, w.age = typed.Since, 0
	}
	if !typed.Until.IsZero() && (w.until.IsZero() || typed.Until.Before(w.until)) {
		w.until = typed.Until
	}
	switch {
	case w.until.IsZero() && w.since.After(now):
		return w, fmt.Errorf("since, %s, is in the future", w.since.UTC().Format(time.RFC3339))
	case w.until.IsZero() || w.since.Unix() < w.until.Unix():
		return w, nil
	case !s.Since.Given() && typed.Since.IsZero():
		return w, errors.New("until is more than 7 days ago, which is the default since, so the range is empty; give a since too")
	default:
		return w, fmt.Errorf("the range %s is empty: since must be before until", interval.Between(w.since, w.until))
	}
}
