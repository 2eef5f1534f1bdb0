package report

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

// Estimate describes a dry run.
func Estimate(p *Page, e pipeline.Estimate, probed bool) {
	p.Row("SOURCE", "KIND", "TARGETS DUE", "REQUESTS", "COST", "TIME")
	for _, s := range e.Sources {
		p.Row(append([]string{s.Name, s.Kind, humanize.Comma(s.Due) + " of " + humanize.Comma(s.Targets)}, costCells(s.Cost)...)...)
	}
	if len(e.Sources) > 1 {
		p.Row(append([]string{"total", "", ""}, costCells(e.Cost)...)...)
	}
	p.Line("")
	for _, s := range e.Sources {
		if s.Since != nil {
			p.Line("%s: %s to %s UTC", s.Name, clock(*s.Since), clock(*s.Until))
		}
		for _, note := range s.Notes {
			p.Line("%s: %s", s.Name, note)
		}
		listProblems(p, s.Name, s.Problems, s.InvalidLines)
	}
	p.Line("The budget lets this run spend %s%s.", Counted(e.BudgetLeft, "request"), shortfall(e.Cost, e.BudgetLeft))
	if left := e.RemainingRequests; left != nil {
		p.Line("The key has %s left%s.", Counted(*left, "request"), shortfall(e.Cost, *left))
	}
	switch {
	case probed:
		p.Line("The probe spent %s, and what they returned is kept.", Counted(e.ProbeRequests, "request"))
	case e.MaxRequests == nil:
		p.Line("Nothing was spent. --probe spends up to %d requests to size searches and lists.", plan.MaxProbeRequests)
	default:
		p.Line("Nothing was spent.")
	}
}

func shortfall(cost plan.Cost, available int64) string {
	switch {
	case cost.MinRequests > available:
		return ", so it would pause before the end"
	case cost.MaxRequests != nil && *cost.MaxRequests > available:
		return ", so it may pause before the end"
	default:
		return ""
	}
}

func costCells(c plan.Cost) []string {
	seconds := func(n int64) string { return Span(time.Duration(n) * time.Second) }
	return []string{between(c.MinRequests, c.MaxRequests, humanize.Comma), between(c.MinDollars, c.MaxDollars, money), between(c.MinSeconds, c.MaxSeconds, seconds)}
}

func between[T any](least T, most *T, format func(T) string) string {
	switch {
	case most == nil:
		return format(least) + " or more"
	case format(*most) == format(least):
		return format(least)
	default:
		return fmt.Sprintf("%s to %s", format(least), format(*most))
	}
}
