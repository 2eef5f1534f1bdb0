package commands

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/jobfile"
	"sorsa-etl/internal/settings"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

func (in *invocation) runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "collect every source of a job file", ArgsUsage: "JOB.yaml",
		Description: "A flag overrides the job file, for every source that it can apply to, but cannot raise a day's or month's budget.\n`sorsa-etl init` writes a job to start from.",
		Flags: slices.Concat(
			[]cli.Flag{&cli.StringSliceFlag{Name: "only", Usage: "run only the source `NAME`; may be repeated"}},
			flagsOf(settings.Source, func(s settings.Setting[plan.Source]) bool { return s.For != nil }),
			collectFlags()),
		Action: in.run,
	}
}

func (in *invocation) run(c *cli.Context) error {
	if c.NArg() != 1 {
		return pipeline.Usagef("run takes one job file; `sorsa-etl init` writes one")
	}
	job, err := jobfile.Read(c.Args().First())
	if err != nil {
		return &pipeline.UsageError{Err: err}
	}
	path, err := filepath.Abs(c.Args().First())
	if err != nil {
		return err
	}
	job.Declare(path)
	// A machine with no name drops no other job.
	job.File.Host, _ = os.Hostname()
	if job.Sources, err = only(job.Sources, func(s plan.Source) string { return s.Name }, c.StringSlice("only")); err != nil {
		return err
	}
	if err := applyToJob(c, &job); err != nil {
		return err
	}
	job.File.RelativeFile, err = filepath.Rel(job.Warehouse, path)
	if err != nil {
		return err
	}
	if err := override(c, job.Sources); err != nil {
		return err
	}
	return in.collect(c, job, "run")
}

// override applies each flag to the sources that it can apply to. A bad value is
// a mistake even if there are none.
func override(c *cli.Context, sources []plan.Source) error {
	if err := apply(c, settings.Source, new(plan.Source)); err != nil {
		return err
	}
	for i := range sources {
		source := &sources[i]
		applicable := slices.DeleteFunc(slices.Clone(settings.Source), func(s settings.Setting[plan.Source]) bool {
			return s.For == nil || !s.For(source.Kind)
		})
		if err := apply(c, applicable, source); err != nil {
			return err
		}
	}
	return nil
}

// only keeps the sources that --only names, if it names any.
func only[S any](sources []S, nameOf func(S) string, wanted []string) ([]S, error) {
	if len(wanted) == 0 {
		return sources, nil
	}
	var names, chosen []string
	for _, source := range sources {
		names = append(names, nameOf(source))
	}
	for _, value := range wanted {
		if slices.Contains(names, value) {
			chosen = append(chosen, value)
		} else {
			chosen = append(chosen, strings.Split(value, ",")...)
		}
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return nil, pipeline.Usagef("--only: there is no source %q among: %s", name, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(sources, func(s S) bool { return !slices.Contains(chosen, nameOf(s)) }), nil
}
