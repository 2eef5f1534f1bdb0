package report

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize"

	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

// Status describes where a warehouse stands.
func Status(p *Page, s state.Status) {
	var rows []string
	for _, table := range schemas.Data {
		if n := s.Rows[table.Name]; n > 0 && table.Merge != schemas.Changes && table.Merge != schemas.KeepFirst {
			rows = append(rows, humanize.Comma(n)+" "+table.Name)
		}
	}
	p.Line("%s: %s", s.Warehouse, cmp.Or(strings.Join(rows, ", "), "no rows"))
	formatSources(p, s.Sources)
	heading := func(title string, total int64, table *schemas.Table) {
		if total > 0 {
			p.Line("")
			p.Line("%s (%s; all are in %s)", title, humanize.Comma(total), table.Name)
		}
	}
	name := func(key state.Key) string {
		handle, kind := s.Handles[key.ID()], plan.KindNamed(key.Kind)
		if handle == "" || kind == nil || kind.Takes != targets.Account {
			return key.Target
		}
		return "@" + handle + " (" + key.Target + ")"
	}
	heading("Unfinished walks", s.UnfinishedCount, schemas.Cursors)
	for _, w := range s.Unfinished {
		p.Row("  "+w.Kind, name(w.Key), outOf(w.Items, w.Expected)+" items", "started "+Age(w.StartedAt), w.Stopped)
	}
	heading("Short targets", s.ShortCount, schemas.Shortfalls)
	for _, short := range s.Short {
		p.Row("  "+short.Kind, name(short.Key), Age(short.CheckedAt), outOf(short.Found, short.Expected)+" items")
	}
	heading("Failed targets", s.FailedCount, schemas.Failures)
	for _, f := range s.Failed {
		p.Row("  "+f.Kind, name(f.Key), Age(f.FailedAt), "in "+Counted(f.Failures, "run"), f.Reason)
	}
	heading("Unavailable targets", s.UnavailableCount, schemas.Unavailable)
	for _, u := range s.Unavailable {
		p.Row("  "+u.Kind, name(u.Key), Age(u.CheckedAt), u.Reason)
	}
	p.Line("")
	p.Line("Requests: %s this month", outOf(s.Spend.Month, s.Spend.MonthBudget))
	for _, day := range s.Spend.Days {
		p.Row("  "+day.Day, outOf(day.Requests, s.Spend.DayBudget))
	}
	p.Line("")
	p.Line("Last runs (UTC)")
	for _, run := range s.Runs {
		p.Row("  "+clock(run.StartedAt), run.Command, run.Status, Counted(run.Requests, "request"), Counted(run.NewRows, "new row"), run.Reason)
	}
}

func outOf(n int64, most *int64) string {
	if most == nil {
		return humanize.Comma(n)
	}
	return humanize.Comma(n) + " of " + humanize.Comma(*most)
}

// shownGaps is how many of a source's gaps a person is shown.
const shownGaps = 3

func formatSources(p *Page, sources []state.SourceStatus) {
	for _, s := range sources {
		if s.RetiredAt != nil {
			p.Line("")
			p.Line("%s (%s): retired %s; its rows stay", s.Name, s.Kind, Age(*s.RetiredAt))
			continue
		}
		standing := "never caught up"
		if s.CompleteAt != nil {
			standing = "caught up " + Age(*s.CompleteAt)
		}
		switch {
		case s.TargetsLeft > 0 && s.CompleteAt != nil && s.CompleteAt.Equal(s.LastRunAt):
			standing = humanize.Comma(s.TargetsLeft) + " cut by its limit; ran " + Age(s.LastRunAt)
		case s.TargetsLeft > 0:
			standing = humanize.Comma(s.TargetsLeft) + " left; " + standing
		case s.TargetsShort > 0:
			standing = "ran " + Age(s.LastRunAt)
		}
		if s.TargetsShort > 0 {
			standing = humanize.Comma(s.TargetsShort) + " short; " + standing
		}
		p.Line("")
		p.Line("%s (%s): %s; %s", s.Name, s.Kind, Counted(s.Targets, "target"), standing)
		if a := s.Audit; a != nil {
			p.Line("  audited %s: %s", Age(a.AuditedAt), missedShare(a.MissedShare, a.MissedLow, a.MissedHigh))
		}
		if s.Wanted == nil {
			continue
		}
		p.Line("  %s %s %s", clock(s.Wanted.Since), coverageBar(*s.Wanted, s.Gaps), clock(s.Wanted.Until))
		for _, gap := range s.Gaps[:min(len(s.Gaps), shownGaps)] {
			p.Line("  not covered: %s to %s (%s)", clock(gap.Since), clock(gap.Until), Span(gap.Until.Sub(gap.Since)))
		}
		if more := len(s.Gaps) - shownGaps; more > 0 {
			p.Line("  and %s; --json lists them", Counted(int64(more), "more gap"))
		}
	}
}

// coverageBar draws a range in which even the smallest gap shows.
func coverageBar(wanted state.Span, gaps []state.Span) string {
	const width = 40
	var missing interval.Set
	for _, gap := range gaps {
		missing = missing.Add(interval.Between(gap.Since, gap.Until))
	}
	whole, bar := interval.Between(wanted.Since, wanted.Until), ""
	for i := range int64(width) {
		cell := interval.Range{Since: whole.Since + whole.Seconds()*i/width, Until: whole.Since + whole.Seconds()*(i+1)/width}
		switch missing.Gaps(cell).Seconds() {
		case cell.Seconds():
			bar += "█"
		case 0:
			bar += "·"
		default:
			bar += "▒"
		}
	}
	return bar
}
