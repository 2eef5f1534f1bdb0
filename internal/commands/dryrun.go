package commands

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

func (in *invocation) dryRun(c *cli.Context, job plan.Job, env pipeline.Environment) error {
	probe := c.Bool(probeFlag.Name)
	estimate, err := pipeline.DryRun(c.Context, job, env, probe)
	if err != nil {
		return err
	}
	return in.print(c, estimate, func(p *page) { formatEstimate(p, estimate, probe) })
}

func formatEstimate(p *page, e pipeline.Estimate, probed bool) {
	p.row("SOURCE", "KIND", "TARGETS DUE", "REQUESTS", "COST", "TIME")
	for _, s := range e.Sources {
		p.row(append([]string{s.Name, s.Kind, humanize.Comma(s.Due) + " of " + humanize.Comma(s.Targets)}, costCells(s.Cost)...)...)
	}
	if len(e.Sources) > 1 {
		p.row(append([]string{"total", "", ""}, costCells(e.Cost)...)...)
	}
	p.line("")
	for _, s := range e.Sources {
		if s.Since != nil {
			p.line("%s: %s to %s UTC", s.Name, clock(*s.Since), clock(*s.Until))
		}
		for _, note := range s.Notes {
			p.line("%s: %s", s.Name, note)
		}
		listProblems(p, s.Name, s.Problems, s.InvalidLines)
	}
	p.line("The budget lets this run spend %s%s.", counted(e.BudgetLeft, "request"), shortfall(e.Cost, e.BudgetLeft))
	if left := e.RemainingRequests; left != nil {
		p.line("The key has %s left%s.", counted(*left, "request"), shortfall(e.Cost, *left))
	}
	switch {
	case probed:
		p.line("The probe spent %s, and what they returned is kept.", counted(e.ProbeRequests, "request"))
	case e.MaxRequests == nil:
		p.line("Nothing was spent. --probe spends up to %d requests to size searches and lists.", plan.MaxProbeRequests)
	default:
		p.line("Nothing was spent.")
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
	seconds := func(n int64) string { return span(time.Duration(n) * time.Second) }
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
