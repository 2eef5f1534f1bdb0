package commands

import (
	"slices"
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
			&cli.StringFlag{Name: "observed-at", Usage: "the time `T` when the files were saved; without it, nothing stored is overwritten"},
			&cli.StringFlag{Name: "name", Usage: "the source's `NAME` in source_tweets", Value: "import"},
		}, jobFlags("warehouse", "lock-wait", "publish", "views-root"), reportFlags()),
		Action: in.importFiles,
	}
}

func (in *invocation) importFiles(c *cli.Context) error {
	files := pipeline.Import{Files: c.Args().Slice(), Name: c.String("name")}
	if len(files.Files) == 0 || files.Name == "" {
		return pipeline.Usagef("import needs files, or - for standard input, and a --name that is not empty")
	}
	if c.IsSet("observed-at") {
		moment, err := settings.Moment(c.String("observed-at"))
		if err != nil {
			return pipeline.Usagef("--observed-at: %w", err)
		}
		if files.ObservedAt = moment.From(time.Now()); files.ObservedAt.After(time.Now()) {
			return pipeline.Usagef("--observed-at is in the future, so those rows could never be updated")
		}
	}
	job, err := jobFrom(c)
	if err != nil {
		return err
	}
	return in.report(c, in.environment("import"), func(env pipeline.Environment) (pipeline.Summary, error) {
		return files.Run(c.Context, job, env)
	})
}
