package commands

import (
	"cmp"
	"context"
	"io"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sorsa-etl/internal/output"
	"sorsa-etl/internal/report"
	"sorsa-etl/load"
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
	return in.withStore(c, func(store *load.Store) error {
		return in.printQuery(c.Context, store, query, output.Options{Format: format, Exact: c.Bool("exact")})
	})
}

// printQuery releases the store when the query ends, since whoever reads the output may be
// slow, or be a run on this warehouse.
func (in *invocation) printQuery(ctx context.Context, store *load.Store, query string, options output.Options) error {
	// A publish makes a query over Parquet start over, on other rows.
	options.Width, options.OnlyWhole = output.Width(in.Stdout), store.FromParquet != nil
	printer := output.NewPrinter(ctx, in.Stdout, options)
	err := store.Stream(ctx, query, printer.MostRows(), printer)
	guarded, err := printer.Close(cmp.Or(err, store.Release()))
	if err == nil && guarded > 0 {
		in.note("guarded " + report.Counted(guarded, "cell") + " that a spreadsheet or a terminal could run; --exact guards none")
	}
	return err
}
