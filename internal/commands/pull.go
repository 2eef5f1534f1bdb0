package commands

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/settings"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

func (in *invocation) pullCommand() *cli.Command {
	return &cli.Command{
		Name: "pull", Usage: "collect one kind of data for some targets", ArgsUsage: "KIND [TARGET...]",
		Description: "sorsa-etl pull search \"duckdb OR ducklake\" --since 30d\n" +
			"sorsa-etl pull followers @duckdb --dry-run --probe\n" +
			"sorsa-etl pull timeline --file accounts.csv\n" + kindsHelp(),
		Flags:  slices.Concat(flagsOf(settings.Source, func(settings.Setting[plan.Source]) bool { return true }), collectFlags()),
		Action: in.pull,
	}
}

func kindsHelp() string {
	var b strings.Builder
	heading := ""
	for _, kind := range plan.Kinds {
		if takes := "Each target is " + kind.Takes.Help() + ":"; takes != heading {
			heading = takes
			b.WriteString("\n" + heading + "\n")
		}
		fmt.Fprintf(&b, "  %-19s %s (%s)\n", kind.Name, kind.About, kind.Cadence())
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (in *invocation) pull(c *cli.Context) error {
	if c.NArg() == 0 {
		return pipeline.Usagef("pull needs a kind, as in `sorsa-etl pull search duckdb`; `sorsa-etl pull --help` lists them")
	}
	kind, err := settings.Kind(c.Args().First())
	if err != nil {
		return &pipeline.UsageError{Err: err}
	}
	if i := slices.IndexFunc(c.Args().Tail(), isList); i >= 0 {
		return pipeline.Usagef("to read targets from %s, give --file %[1]s", c.Args().Tail()[i])
	}
	source := plan.Source{Name: kind.Name, Kind: kind, Shared: !c.IsSet("name"), Targets: c.Args().Tail()}
	job, err := jobFrom(c)
	if err = cmp.Or(err, apply(c, settings.Source, &source)); err != nil {
		return err
	}
	job.Sources = []plan.Source{source}
	return in.collect(c, job, "pull "+kind.Name)
}

// isList reports whether a target names a list, which a search would pay to look for.
func isList(target string) bool {
	if !slices.Contains([]string{".txt", ".csv", ".tsv", ".xlsx"}, strings.ToLower(filepath.Ext(target))) {
		return target == "-"
	}
	_, err := os.Stat(target)
	return err == nil
}
