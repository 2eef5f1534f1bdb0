package report

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/output"
	"sorsa-etl/pipeline"
	"sorsa-etl/schemas"
)

// shownProblems is how many of a source's problems a person is shown.
const shownProblems = 10

// Summary describes a run in lines of at most width, or of any length if that is 0.
func Summary(s pipeline.Summary, width int) string {
	next := "Next: " + output.Clean(nextStep(s)) + "\n"
	// A finished run's next step is a command, which must stay whole to be copied.
	if s.Status != pipeline.Done {
		next = output.Wrap(next, width)
	}
	return output.Wrap(describeRun(s), width) + next
}

func describeRun(s pipeline.Summary) string {
	return Render(func(p *Page) {
		for _, source := range s.Sources {
			p.Row(source.Name, source.Kind, describeSource(source))
		}
		for _, source := range s.Sources {
			listProblems(p, source.Name, source.Problems, source.Short+source.Unavailable+source.Failed+source.InvalidLines)
		}
		p.Line("Rows: %s", describeRows(s))
		if slices.ContainsFunc(s.Sources, func(s pipeline.SourceSummary) bool { return s.Unavailable > 0 }) {
			p.Line("etl.unavailable lists the unavailable targets.")
		}
		if s.Rejects > 0 {
			p.Line("Skipped %s that could not be read; see etl.rejects.", Counted(s.Rejects, "item"))
		}
		for _, warning := range s.Warnings {
			p.Line("Warning: %s", warning)
		}
		p.Line("%s", describeEnd(s))
	})
}

func describeSource(s pipeline.SourceSummary) string {
	parts := []string{Counted(s.Items, "item")}
	if s.Kind == "import" {
		if s.InvalidLines > 0 {
			parts = append(parts, Counted(s.InvalidLines, "invalid line"))
		}
		return strings.Join(parts, ", ")
	}
	parts = append(parts, Counted(s.Requests, "request"))
	passed := "fresh"
	if s.Since != nil {
		passed = "already covered"
	}
	var targets []string
	for _, c := range []struct {
		n    int64
		what string
	}{
		{s.Fetched, "fetched"}, {s.Fresh, passed}, {s.Quiet, "unchanged"}, {s.Cut, "cut by the limit"}, {s.Short, "short"},
		{s.Unavailable, "unavailable"}, {s.Failed, "failed"}, {s.Left, "left"}, {s.InvalidLines, "invalid"}, {s.EmptyCells, "empty"},
	} {
		if c.n > 0 {
			targets = append(targets, humanize.Comma(c.n)+" "+c.what)
		}
	}
	switch {
	case len(targets) > 0:
		parts = append(parts, "targets: "+strings.Join(targets, ", "))
	case s.Status == pipeline.Done:
		parts = append(parts, "no targets")
	default:
		parts = append(parts, "not started")
	}
	if s.Since != nil {
		parts = append(parts, clock(*s.Since)+" to "+clock(*s.Until)+" UTC")
	}
	return strings.Join(parts, "; ")
}

func listProblems(p *Page, source string, problems []pipeline.Problem, total int64) {
	for _, problem := range problems[:min(len(problems), shownProblems)] {
		p.Line("  %s: %s: %s", problem.Type, problem.Target, problem.Reason)
	}
	if more := total - int64(min(len(problems), shownProblems)); more > 0 {
		p.Line("  %s has %s not shown here; `sorsa-etl status` lists short, failed and unavailable targets", source, Counted(more, "problem"))
	}
}

// describeRows adds up to the run's new rows, which status shows too.
func describeRows(s pipeline.Summary) string {
	var parts []string
	others := s.NewRows
	for _, table := range schemas.Data {
		count, changed := s.Tables[table.Name]
		if !changed || table.Merge == schemas.Changes || table.Merge == schemas.KeepFirst {
			continue
		}
		others -= count.New
		part := table.Name + " " + humanize.Comma(count.New) + " new"
		if count.Updated > 0 {
			part += ", " + humanize.Comma(count.Updated) + " updated"
		}
		parts = append(parts, part)
	}
	if others > 0 {
		parts = append(parts, "history and sources "+humanize.Comma(others)+" new")
	}
	if len(parts) == 0 {
		return "none new or updated"
	}
	return strings.Join(parts, "; ") + "; " + Counted(s.NewRows, "new row") + " in all"
}

var endings = map[pipeline.Status]string{
	pipeline.Done: "Done in", pipeline.Partial: "Finished with problems in", pipeline.Paused: "Paused after", pipeline.Interrupted: "Interrupted after",
}

func isImport(s pipeline.Summary) bool { return len(s.Sources) > 0 && s.Sources[0].Kind == "import" }

func describeEnd(s pipeline.Summary) string {
	end := fmt.Sprintf("%s %s", cmp.Or(endings[s.Status], "Stopped after"), Span(time.Duration(s.Seconds*float64(time.Second))))
	if isImport(s) {
		return end + "."
	}
	end += fmt.Sprintf(": %s (%s)", Counted(s.Requests, "request"), money(s.Dollars))
	if s.RemainingRequests != nil {
		end += ", " + humanize.Comma(*s.RemainingRequests) + " left on the key"
	}
	return end + "."
}

func nextStep(s pipeline.Summary) string {
	again := "run the same command again to continue"
	if s.RetryAt != nil {
		again = "run the same command again after " + s.RetryAt.Format(time.DateTime) + " UTC"
	}
	switch {
	case s.Status == pipeline.Done:
		return fmt.Sprintf(`sorsa-etl sql "SHOW TABLES" --warehouse %s`, ShellWord(relative(s.Warehouse)))
	case s.Status == pipeline.Partial && isImport(s):
		return "mend what is listed above and import it again; no row is loaded twice"
	case s.Status == pipeline.Partial:
		return afterProblems(s) + "; what is loaded is not paid for twice"
	case s.Status == pipeline.KeyRefused:
		return "check the key and its plan, then " + again
	case s.Reason == client.ReasonQuota:
		return "when the key has requests again, " + again
	case s.Reason == pipeline.ReasonBudget && s.RetryAt == nil:
		return again + ", or raise --max-requests"
	default:
		return again
	}
}

// afterProblems tells the mistakes that the user can correct from the API's failures.
func afterProblems(s pipeline.Summary) string {
	var mistakes, failures bool
	for _, source := range s.Sources {
		failures = failures || source.Failed > 0
		mistakes = mistakes || source.InvalidLines > 0 || source.Status == pipeline.Partial && source.Failed == 0
	}
	switch {
	case failures && mistakes:
		return "correct the input listed above, and run it again later to retry the failed targets"
	case failures:
		return "the API failed on the targets above, so run the same command again later to retry them"
	default:
		return "correct what is listed above and run it again"
	}
}

func relative(path string) string {
	if here, err := os.Getwd(); err == nil {
		if below, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(below) {
			return below
		}
	}
	return path
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// ShellWord quotes a text for a shell, if it needs that.
func ShellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
