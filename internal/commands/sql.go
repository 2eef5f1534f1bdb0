package commands

import (
	"context"
	"errors"
	"io"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sorsa-etl/internal/output"
	"sorsa-etl/internal/report"
	"sorsa-etl/load"
	"sorsa-etl/load/duck"
	"sorsa-etl/pipeline"
)

func (in *invocation) sqlCommand() *cli.Command {
	return &cli.Command{
		Name: "sql", Usage: "query the warehouse, read-only", ArgsUsage: "QUERY",
		Description: "sorsa-etl sql \"SHOW TABLES\"\n" +
			"sorsa-etl sql \"SELECT username, full_text FROM tweet_details LIMIT 10\" --format csv\n\n" +
			"A QUERY of - is read from standard input. During a run it answers from Parquet.",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "format", Usage: "print in the `FORMAT` table, csv or json", Value: "table"},
			switchFlag("exact", "in CSV, do not guard the cells that a spreadsheet or a terminal could run"),
		}, jobFlags("warehouse")...),
		Action: in.sql,
	}
}

func (in *invocation) sql(c *cli.Context) error {
	if c.NArg() != 1 {
		return pipeline.Usagef(`sql takes one query in quotes, as in: sorsa-etl sql "SELECT count(*) FROM tweets"`)
	}
	query, format := c.Args().First(), c.String("format")
	if err := output.Check(format); err != nil {
		return &pipeline.UsageError{Err: err}
	}
	if query == "-" {
		text, err := io.ReadAll(transform.NewReader(in.Stdin, unicode.BOMOverride(transform.Nop)))
		if err != nil {
			return err
		}
		query = string(text)
	}
	options := output.Options{Format: format, Exact: c.Bool("exact"), Width: output.Width(in.Stdout)}
	return in.withStore(c, func(store *load.Store) error {
		result, err := runQuery(c.Context, store, query, format)
		if err != nil {
			return err
		}
		// Whoever reads the output may be slow, or be a run on this warehouse.
		if err := store.Release(); err != nil {
			return err
		}
		return in.printResult(c.Context, result, options)
	})
}

func runQuery(ctx context.Context, store *load.Store, query, format string) (*duck.Result, error) {
	if format == "table" {
		// One more shows that there are more.
		return store.Query(ctx, query, output.TableRows+1)
	}
	return store.Query(ctx, query, 0)
}

func (in *invocation) printResult(ctx context.Context, result *duck.Result, options output.Options) error {
	guarded, err := output.Write(in.Stdout, options, result.Pages(ctx))
	if err == nil && guarded > 0 {
		in.note("guarded " + report.Counted(guarded, "cell") + " that a spreadsheet or a terminal could run; --exact guards none")
	}
	return errors.Join(err, result.Close())
}
