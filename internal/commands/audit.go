package commands

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/output"
	"sorsa-etl/internal/report"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline"
)

const auditRequests = 100

func (in *invocation) auditCommand() *cli.Command {
	return &cli.Command{
		Name: "audit", Usage: "measure what share of tweets the covered ranges lack",
		Description: "Reads a random sample of each feed again, loads what was missing, and gives its share with a 95% interval.\n" +
			"It cannot see tweets that the API never shows.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "only", Usage: "audit only the source `NAME`; may be repeated"},
			&cli.StringFlag{Name: "max-requests", Usage: "spend at most `N` requests on the sample", DefaultText: "100"},
		}, copies(jobFileFlag), jobFlags("warehouse", "budget-minute", "budget-day", "budget-month", "lock-wait", "rate", "price", "publish", "limiter", "views-root"),
			copies(keyFileFlag, baseURLFlag, jsonFlag, logFormatFlag)),
		Action: in.audit,
	}
}

func (in *invocation) audit(c *cli.Context) error {
	job, err := jobFrom(c)
	if err != nil {
		return err
	}
	if !c.IsSet("max-requests") {
		job.Budget.Run = auditRequests
	}
	env, err := in.withKeys(c, "audit")
	if err != nil {
		return err
	}
	endProgress := in.showProgress(&env)
	summary, err := pipeline.Audit(c.Context, job, env, func(sources []state.FeedSource) ([]state.FeedSource, error) {
		return only(sources, func(s state.FeedSource) string { return s.Source }, c.StringSlice("only"))
	})
	endProgress()

	var printErr error
	switch {
	case c.Bool(jsonFlag.Name):
		printErr = in.printJSON(summary)
	case summary.RunID != 0:
		_, printErr = io.WriteString(in.Stdout, report.Audit(summary, output.Width(in.Stdout)))
	}
	return cmp.Or(err, printErr)
}
