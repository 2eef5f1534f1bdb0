package commands

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"sorsa-etl/internal/output"
	"sorsa-etl/internal/progress"
	"sorsa-etl/internal/report"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

// collect is the one path of pull and run.
func (in *invocation) collect(c *cli.Context, job plan.Job, command string) error {
	env, err := in.withAPI(c, command)
	if err != nil {
		return err
	}
	dryRun, probe := c.Bool(dryRunFlag.Name), c.Bool(probeFlag.Name)
	fromStdin := func(s plan.Source) bool { return s.File == "-" }
	switch first := slices.IndexFunc(job.Sources, fromStdin); {
	case probe && !dryRun:
		return pipeline.Usagef("--probe goes with --dry-run")
	case len(env.API.Keys) == 0 && (probe || !dryRun):
		return errNoKey
	case first >= 0 && slices.ContainsFunc(job.Sources[first+1:], fromStdin):
		return pipeline.Usagef("only one source can read standard input")
	case first >= 0 && probe:
		// A probe reads it twice.
		kept, err := io.ReadAll(in.Stdin)
		if err != nil {
			return err
		}
		env.Stdin = func() io.Reader { return bytes.NewReader(kept) }
	case first >= 0:
		if err := in.awaitInput(c.Context); err != nil {
			return err
		}
	}
	if dryRun {
		return in.dryRun(c, job, env)
	}
	return in.runAndReport(c, pipeline.Run, job, env)
}

type work func(context.Context, plan.Job, pipeline.Environment) (pipeline.Summary, error)

// runAndReport runs work with progress, and then gives its summary in the forms asked for.
func (in *invocation) runAndReport(c *cli.Context, work work, job plan.Job, env pipeline.Environment) error {
	metricsFile := c.String(metricsFlag.Name)
	if err := report.CheckMetricsFile(metricsFile); err != nil {
		return err
	}
	endProgress := in.showProgress(&env)
	summary, err := work(c.Context, job, env)
	endProgress()
	// A refused run must land in the same metric series as the others.
	summary.Warehouse = cmp.Or(summary.Warehouse, job.Warehouse)

	var printErr error
	switch {
	case c.Bool(jsonFlag.Name):
		printErr = in.printJSON(summary)
	case summary.RunID != 0:
		_, printErr = io.WriteString(in.Stdout, report.Summary(summary, output.Width(in.Stdout)))
	}
	report.SaveMetrics(c.Context, in.log, metricsFile, job, summary)
	return cmp.Or(err, printErr)
}

// showProgress has a run show its progress, until the returned function is called.
func (in *invocation) showProgress(env *pipeline.Environment) (end func()) {
	display := progress.InLog(in.log)
	if file, ok := in.Stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) && !in.jsonLogs && in.Getenv("TERM") != "dumb" {
		var aboveBars io.Writer
		display, aboveBars = progress.OnTerminal(file)
		in.logTo(aboveBars)
	}
	env.Progress, env.Log = display.Show, in.log
	return func() {
		display.Close()
		in.logTo(in.Stderr)
	}
}

func (in *invocation) dryRun(c *cli.Context, job plan.Job, env pipeline.Environment) error {
	probe := c.Bool(probeFlag.Name)
	estimate, err := pipeline.DryRun(c.Context, job, env, probe)
	if err != nil {
		return err
	}
	return in.print(c, estimate, func(p *report.Page) { report.Estimate(p, estimate, probe) })
}
