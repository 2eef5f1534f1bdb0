package commands

import (
	"context"
	"errors"
	"io"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sorsa-etl/internal/output"
	"sorsa-etl/load"
	"sorsa-etl/pipeline"
)

func (in *invocation) sqlCommand() *cli.Command {
	return &cli.Command{
		Name: "sql", Usage: "query the warehouse, read-only", ArgsUsage: "QUERY",
		Description: "sorsa-etl sql \"SHOW TABLES\"\n" +
			"sorsa-etl sql \"SELECT username, full_text FROM tweet_details LIMIT 10\" --format csv\n\n" +
			"A QUERY of - is read from standard input. During a run it answers from Parquet.",
		Flags:  append([]cli.Flag{&cli.StringFlag{Name: "format", Usage: "print in the `FORMAT` table, csv or json", Value: "table"}}, jobFlags("warehouse")...),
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
	return in.withStore(c, func(store *load.Store) error { return printQuery(c.Context, in.Stdout, store, query, format) })
}

func printQuery(ctx context.Context, w io.Writer, store *load.Store, query, format string) error {
	var most int64
	if format == "table" {
		// One more shows that there are more.
		most = output.TableRows + 1
	}
	result, err := store.Query(ctx, query, most)
	if err != nil {
		return err
	}
	return errors.Join(output.Write(w, format, result.Pages(ctx)), result.Close())
}
