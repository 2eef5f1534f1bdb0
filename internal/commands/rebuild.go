package commands

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/report"
	"sorsa-etl/load"
	"sorsa-etl/load/repair"
	"sorsa-etl/pipeline/stages"
)

func (in *invocation) rebuildCommand() *cli.Command {
	return &cli.Command{
		Name: "rebuild", Usage: "make the DuckDB file again from parquet/, with no request",
		Description: "The old file stays until the new one is whole. Tables and views that you made in it are carried over.",
		Flags: slices.Concat(
			[]cli.Flag{switchFlag("replay", "also read the stored responses again, so that a parser fix applies to old data")},
			jobFlags("warehouse", "lock-wait", "views-root"), copies(logFormatFlag)),
		Action: in.rebuild,
	}
}

func (in *invocation) rebuild(c *cli.Context) error {
	job, err := jobFrom(c)
	if err != nil {
		return err
	}
	var (
		replay func(*load.Warehouse) error
		how    string
	)
	if c.Bool("replay") {
		replay = func(w *load.Warehouse) error {
			replayed, err := stages.Replay(c.Context, w)
			how = ", and replayed " + report.Counted(replayed, "response")
			return err
		}
	}
	if err := repair.Rebuild(c.Context, in.environment("rebuild").LoadOptions(job), replay); err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.Stdout, "Rebuilt sorsa.duckdb from parquet/%s.\n", how)
	return err
}
