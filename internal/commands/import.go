package commands

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/settings"
	"sorsa-etl/pipeline"
)

func (in *invocation) importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", Usage: "load responses that other scripts saved", ArgsUsage: "FILE...",
		Description: "Takes whole responses, bare tweets or users, or arrays of them, as JSON or JSON Lines, gzipped or not.\n" +
			"- is standard input. A bad line is reported by number, and the rest loads.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "observed-at", Usage: "the time `T` when the files were saved, or now; without it, nothing stored is overwritten"},
			&cli.StringFlag{Name: "name", Usage: "the source's `NAME` in source_tweets", Value: "import"},
		}, jobFlags("warehouse", "lock-wait", "publish", "views-root"), reportFlags()),
		Action: in.importFiles,
	}
}

func (in *invocation) importFiles(c *cli.Context) (err error) {
	if c.NArg() == 0 {
		return pipeline.Usagef("import needs files, or - for standard input")
	}
	files := pipeline.Import{Files: c.Args().Slice()}
	if files.Name, err = settings.Text(c.String("name")); err != nil {
		return pipeline.Usagef("--name: %w", err)
	}
	if c.IsSet("observed-at") {
		if files.ObservedAt, err = observedAt(c.String("observed-at")); err != nil {
			return pipeline.Usagef("--observed-at: %w", err)
		}
	}
	job, err := jobFrom(c)
	if err != nil {
		return err
	}
	if slices.Contains(files.Files, "-") {
		if err := in.awaitInput(c.Context); err != nil {
			return err
		}
	}
	return in.runAndReport(c, files.Run, job, in.environment("import"))
}

func observedAt(text string) (time.Time, error) {
	now := time.Now()
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "now") {
		return now.Truncate(time.Second), nil
	}
	moment, err := settings.Moment(text)
	if moment.From(now).After(now) {
		err = errors.New("it is in the future, so those rows could never be updated")
	}
	return moment.From(now), err
}
