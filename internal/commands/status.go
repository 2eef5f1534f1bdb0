package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/settings"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

func (in *invocation) statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "show coverage, unfinished work, spend and the last runs",
		Description: "A source's lag is the time since a run last left none of its targets undone.\nOne that has left its job is retired, and has no lag.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "max-lag", Usage: "exit 1 if a source's lag is more than `D`"},
			&cli.StringSliceFlag{Name: "only", Usage: "show and judge only the source `NAME`; may be repeated"},
		}, jobFlags("warehouse"), copies(jsonFlag)),
		Action: in.status,
	}
}

func (in *invocation) status(c *cli.Context) (err error) {
	maxLag := plan.Never
	if c.IsSet("max-lag") {
		if maxLag, err = settings.Duration(c.String("max-lag")); err != nil {
			return pipeline.Usagef("--max-lag: %w", err)
		}
	}
	return in.withStore(c, func(store *load.Store) error {
		status, err := state.ReadStatus(c.Context, store, time.Now())
		if err != nil {
			return err
		}
		status.Warehouse = string(store.Folder)
		if store.FromParquet != nil {
			status.AsOf = &store.FromParquet.PublishedAt
		}
		if status.Sources, err = only(status.Sources, func(s state.SourceStatus) string { return s.Name }, c.StringSlice("only")); err != nil {
			return err
		}
		if err := in.print(c, status, func(p *page) { formatStatus(p, status) }); err != nil {
			return err
		}
		return checkLag(status.Sources, maxLag)
	})
}

func checkLag(sources []state.SourceStatus, maxLag time.Duration) error {
	var behind []string
	for _, s := range sources {
		if lag := time.Duration(s.LagSeconds) * time.Second; lag > maxLag {
			behind = append(behind, fmt.Sprintf("%s (%s)", s.Name, span(lag)))
		}
	}
	if len(behind) > 0 {
		return fmt.Errorf("more than %s behind: %s", span(maxLag), strings.Join(behind, ", "))
	}
	return nil
}

func formatStatus(p *page, s state.Status) {
	var rows []string
	for _, table := range schemas.Data {
		if n := s.Rows[table.Name]; n > 0 && table.Merge != schemas.Changes && table.Merge != schemas.KeepFirst {
			rows = append(rows, humanize.Comma(n)+" "+table.Name)
		}
	}
	p.line("%s: %s", s.Warehouse, cmp.Or(strings.Join(rows, ", "), "no rows"))
	formatSources(p, s.Sources)
	heading := func(title string, total int64, table *schemas.Table) {
		if total > 0 {
			p.line("")
			p.line("%s (%s; all are in %s)", title, humanize.Comma(total), table.Name)
		}
	}
	heading("Unfinished walks", s.UnfinishedCount, schemas.Cursors)
	for _, w := range s.Unfinished {
		p.row("  "+w.Kind, w.Target, outOf(w.Items, w.Expected)+" items", "started "+age(w.StartedAt), w.Stopped)
	}
	heading("Short targets", s.ShortCount, schemas.Shortfalls)
	for _, short := range s.Short {
		p.row("  "+short.Kind, short.Target, age(short.CheckedAt), outOf(short.Found, short.Expected)+" items")
	}
	heading("Failed targets", s.FailedCount, schemas.Failures)
	for _, f := range s.Failed {
		p.row("  "+f.Kind, f.Target, age(f.FailedAt), "in "+counted(f.Failures, "run"), f.Reason)
	}
	heading("Unavailable targets", s.UnavailableCount, schemas.Unavailable)
	for _, u := range s.Unavailable {
		p.row("  "+u.Kind, u.Target, age(u.CheckedAt), u.Reason)
	}
	p.line("")
	p.line("Requests: %s this month", outOf(s.Spend.Month, s.Spend.MonthBudget))
	for _, day := range s.Spend.Days {
		p.row("  "+day.Day, outOf(day.Requests, s.Spend.DayBudget))
	}
	p.line("")
	p.line("Last runs (UTC)")
	for _, run := range s.Runs {
		p.row("  "+clock(run.StartedAt), run.Command, run.Status, counted(run.Requests, "request"), counted(run.NewRows, "new row"), run.Reason)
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

func formatSources(p *page, sources []state.SourceStatus) {
	for _, s := range sources {
		if s.RetiredAt != nil {
			p.line("")
			p.line("%s (%s): retired %s; its rows stay", s.Name, s.Kind, age(*s.RetiredAt))
			continue
		}
		standing := "never caught up"
		if s.CompleteAt != nil {
			standing = "caught up " + age(*s.CompleteAt)
		}
		switch {
		case s.TargetsLeft > 0 && s.CompleteAt != nil && s.CompleteAt.Equal(s.LastRunAt):
			standing = humanize.Comma(s.TargetsLeft) + " cut by its limit; ran " + age(s.LastRunAt)
		case s.TargetsLeft > 0:
			standing = humanize.Comma(s.TargetsLeft) + " left; " + standing
		}
		p.line("")
		p.line("%s (%s): %s; %s", s.Name, s.Kind, counted(s.Targets, "target"), standing)
		if s.Wanted == nil {
			continue
		}
		p.line("  %s %s %s", clock(s.Wanted.Since), coverageBar(*s.Wanted, s.Gaps), clock(s.Wanted.Until))
		for _, gap := range s.Gaps[:min(len(s.Gaps), shownGaps)] {
			p.line("  not covered: %s to %s (%s)", clock(gap.Since), clock(gap.Until), span(gap.Until.Sub(gap.Since)))
		}
		if more := len(s.Gaps) - shownGaps; more > 0 {
			p.line("  and %s; --json lists them", counted(int64(more), "more gap"))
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
