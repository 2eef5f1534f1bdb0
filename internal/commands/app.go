// Package commands is the command line: one file for each command, and the
// flags and reports that they share.
package commands

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/cmdline"
	"sorsa-etl/internal/output"
	"sorsa-etl/internal/report"
	"sorsa-etl/pipeline"
)

// Process is the world outside a command.
type Process struct {
	Version        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	// Transport replaces the network, and keeps the rate to this process. Tests
	// use it to run on a fake clock.
	Transport http.RoundTripper
}

// ErrClosedPipe is what Stdout and Stderr return once their reader has gone.
var ErrClosedPipe error = &pipeline.Interrupt{Signal: syscall.SIGPIPE}

// invocation is one run of a command.
type invocation struct {
	Process
	log *slog.Logger
	// jsonLogs means that everything on standard error is a JSON line.
	jsonLogs bool
	// reported means that the summary has been written.
	reported bool
}

// Run runs the command that args name, and reports its error.
func (p Process) Run(ctx context.Context, args []string) error {
	in := &invocation{Process: p}
	app := in.app()
	line, err := cmdline.Read(app, args)
	in.jsonLogs = line.Has("log-format=json")
	in.logTo(p.Stderr)
	if err == nil {
		args, err = line.Ordered(app)
	}
	if err == nil {
		var help strings.Builder
		app.Writer = &help
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
		if help.Len() > 0 {
			err = cmp.Or(err, report.WriteWrapped(p.Stdout, help.String()))
		}
	}
	if err != nil && ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = context.Cause(ctx)
	}
	// A reader such as head that has had enough needs no explanation.
	if err != nil && !errors.Is(err, ErrClosedPipe) {
		in.reportError(err, line.Has("json", "json=true", "json=True", "json=1"))
	}
	return err
}

func (in *invocation) app() *cli.App {
	app := &cli.App{
		Name:    "sorsa-etl",
		Usage:   "collect X (Twitter) data from the Sorsa API into DuckDB and Parquet",
		Version: in.Version,
		Description: "Start with `sorsa-etl demo`, which needs no key. To collect real data, set SORSA_API_KEY and run `sorsa-etl doctor`.\n\n" +
			"Exit codes: 0 done, 1 unexpected failure, 2 bad input (nothing spent), 3 some targets or lines failed, " +
			"75 paused (run it again to continue), 77 key refused, above 128 interrupted.",
		ErrWriter:                 in.Stderr,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
		DisableSliceFlagSeparator: true,
		Commands: []*cli.Command{
			in.demoCommand(), in.doctorCommand(), in.pullCommand(), in.runCommand(), in.initCommand(), in.importCommand(), in.sqlCommand(),
			in.statusCommand(), in.auditCommand(), in.verifyCommand(), in.rebuildCommand(), in.sandboxCommand(), in.completionCommand(),
		},
	}
	for _, command := range app.Commands {
		// Otherwise a target named help or h would be taken for a command.
		command.HideHelpCommand, command.OnUsageError, command.Before = true, usageError, checkCommon
	}
	return app
}

func usageError(c *cli.Context, err error, _ bool) error {
	return pipeline.Usagef("%w; see `sorsa-etl %s --help`", err, c.Command.Name)
}

func checkCommon(c *cli.Context) error {
	if format := c.String(logFormatFlag.Name); c.IsSet(logFormatFlag.Name) && format != "text" && format != "json" {
		return pipeline.Usagef("--log-format is text or json, not %q", format)
	}
	if c.Command.ArgsUsage == "" && c.NArg() > 0 {
		return pipeline.Usagef("%s takes no argument such as %q; see `sorsa-etl %[1]s --help`", c.Command.Name, c.Args().First())
	}
	return nil
}

func (in *invocation) logTo(w io.Writer) {
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Value.Kind() == slog.KindTime {
			return slog.String(a.Key, a.Value.Time().UTC().Format(time.RFC3339))
		}
		return a
	}}
	in.log = slog.New(slog.NewTextHandler(w, options))
	if in.jsonLogs {
		in.log = slog.New(slog.NewJSONHandler(w, options))
	}
}

// reportError says in one line why a command did not end as done. With --json
// there is always an object on standard output, however early it failed.
func (in *invocation) reportError(err error, wantsJSON bool) {
	if wantsJSON && !in.reported {
		summary := pipeline.NewSummary()
		summary.Conclude(err)
		_ = in.printJSON(summary)
	}
	status := pipeline.StatusOf(err)
	if in.jsonLogs {
		in.log.Error(err.Error(), "status", status)
		return
	}
	label := "error"
	if status == pipeline.Paused || status == pipeline.Partial || status == pipeline.Interrupted {
		label = string(status)
	}
	in.note(label + ": " + strings.ReplaceAll(err.Error(), "\n", "; "))
}

// note tells the user one thing on standard error.
func (in *invocation) note(text string) {
	if in.jsonLogs {
		in.log.Info(text)
		return
	}
	_ = report.WriteWrapped(in.Stderr, "sorsa-etl: "+output.Clean(text)+"\n")
}

// awaitInput waits until standard input begins or ends. Whoever writes it may be
// reading the warehouse until then, so that must not be locked sooner.
func (in *invocation) awaitInput(ctx context.Context) error {
	input, begun := bufio.NewReader(in.Stdin), make(chan error, 1)
	go func() {
		_, err := input.Peek(1)
		begun <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-begun:
		in.Stdin = input
		if errors.Is(err, io.EOF) {
			// A terminal gives its end only once.
			in.Stdin, err = strings.NewReader(""), nil
		}
		return err
	}
}

// printJSON writes one line, which is what Airflow's XCom takes.
func (in *invocation) printJSON(value any) error {
	in.reported = true
	encoder := json.NewEncoder(in.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// print writes a result as JSON if that was asked for, and else for a person.
func (in *invocation) print(c *cli.Context, value any, format func(*report.Page)) error {
	if c.Bool(jsonFlag.Name) {
		return in.printJSON(value)
	}
	return report.WriteWrapped(in.Stdout, report.Render(format))
}
