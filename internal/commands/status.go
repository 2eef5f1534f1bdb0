package commands

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/report"
	"sorsa-etl/internal/settings"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

func (in *invocation) statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "show coverage, unfinished work, spend and the last runs",
		Description: "A source's lag is the time since a run last left none of its targets undone.\nOne that has left its job is retired, and has no lag.\n" +
			"If the warehouse has a job, --max-lag judges a pull only when --only names it.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "max-lag", Usage: "exit 1 if a source's lag is more than `D`"},
			&cli.StringSliceFlag{Name: "only", Usage: "show and judge only the source `NAME`; may be repeated"},
		}, jobFlags("warehouse"), copies(jsonFlag)),
		Action: in.status,
	}
}

func (in *invocation) status(c *cli.Context) (err error) {
	maxLag := plan.Never
	if c.IsSet("max-lag") {
		if maxLag, err = settings.Duration(c.String("max-lag")); err != nil {
			return pipeline.Usagef("--max-lag: %w", err)
		}
	}
	return in.withStore(c, func(store *load.Store) error {
		status, err := state.ReadStatus(c.Context, store, time.Now())
		if err != nil {
			return err
		}
		status.Warehouse = string(store.Folder)
		if store.FromParquet != nil {
			status.AsOf = &store.FromParquet.PublishedAt
		}
		if status.Sources, err = only(status.Sources, func(s state.SourceStatus) string { return s.Name }, c.StringSlice("only")); err != nil {
			return err
		}
		if err := in.print(c, status, func(p *report.Page) { report.Status(p, status) }); err != nil {
			return err
		}
		if c.IsSet("only") {
			return checkLag(status.Sources, maxLag)
		}
		return checkLag(scheduled(status.Sources), maxLag)
	})
}

// scheduled returns the sources that are meant to be kept up: those of jobs, or
// all of them in a warehouse that only pulls feed.
func scheduled(sources []state.SourceStatus) []state.SourceStatus {
	ofJobs := slices.DeleteFunc(slices.Clone(sources), func(s state.SourceStatus) bool { return s.Job == nil })
	if len(ofJobs) == 0 {
		return sources
	}
	return ofJobs
}

func checkLag(sources []state.SourceStatus, maxLag time.Duration) error {
	var behind []string
	for _, s := range sources {
		if lag := time.Duration(s.LagSeconds) * time.Second; lag > maxLag {
			behind = append(behind, fmt.Sprintf("%s (%s)", s.Name, report.Span(lag)))
		}
	}
	if len(behind) > 0 {
		return fmt.Errorf("more than %s behind: %s", report.Span(maxLag), strings.Join(behind, ", "))
	}
	return nil
}
