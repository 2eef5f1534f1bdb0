package commands

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/report"
	"sorsa-etl/load"
	"sorsa-etl/load/repair"
)

func (in *invocation) verifyCommand() *cli.Command {
	return &cli.Command{
		Name: "verify", Usage: "check the warehouse against its promises",
		Description: "Checks keys, references, history, cursors and coverage, and Parquet against the tables.\nExits 1 if something is wrong, and names the remedy.",
		Flags: slices.Concat(
			[]cli.Flag{switchFlag("repair", "first rewrite Parquet files that are behind, missing or different, and forget impossible cursors and coverage")},
			jobFlags("warehouse", "lock-wait", "views-root"), copies(jsonFlag)),
		Action: in.verify,
	}
}

var errUnsound = errors.New("the warehouse breaks a promise; the remedies are above")

type verdict struct {
	OK bool `json:"ok"`
	// ComparedParquet is false when a run held the tables.
	ComparedParquet bool             `json:"compared_parquet"`
	Findings        []repair.Finding `json:"findings"`
}

func (in *invocation) verify(c *cli.Context) error {
	if c.Bool("repair") {
		job, err := jobFrom(c)
		if err == nil {
			err = repair.Repair(c.Context, in.environment("verify").LoadOptions(job))
		}
		if err != nil {
			return err
		}
	}
	return in.withStore(c, func(store *load.Store) error {
		findings, err := repair.Verify(c.Context, store)
		if err != nil {
			return err
		}
		v := verdict{
			OK:              !slices.ContainsFunc(findings, func(f repair.Finding) bool { return !f.Harmless }),
			ComparedParquet: store.FromParquet == nil, Findings: append([]repair.Finding{}, findings...),
		}
		err = in.print(c, v, v.format)
		if err == nil && !v.OK {
			return errUnsound
		}
		return err
	})
}

func (v verdict) format(p *report.Page) {
	for _, f := range v.Findings {
		label := "WRONG"
		if f.Harmless {
			label = "note"
		}
		p.Line("%-5s %s", label, f.Problem)
		p.Line("      %s", f.Remedy)
	}
	switch {
	case v.OK && v.ComparedParquet:
		p.Line("The warehouse is sound: keys, references, history, cursors, coverage and Parquet were checked.")
	case v.OK:
		p.Line("parquet/ is sound. It was not compared with the tables, since sorsa.duckdb could not be opened.")
	}
}
