package commands_test

import (
	"os"
	"path/filepath"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/pipeline"
)

func TestPivotFindsItsOwnColumns(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "import", samplePage)
		expectText(r.T, r.Must(pipeline.Done, "sql", "--format", "csv", "PIVOT (SELECT lang FROM tweets) ON lang;").Stdout, "en,fr\n3,1\n")
	})
}

func TestAnErrorsTextNeverUnwrapsAQuery(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "import", samplePage)
		made := filepath.Join(r.Dir, "made")
		const phrase = "'PIVOT statements without explicit IN'"
		for _, start := range []string{"SELECT 1 AS a, " + phrase + ")", "SELECT 1) AS t(a) " + phrase, "SELECT 'PIVOT statements without explicit IN", "PIVOT tweets ON lang)"} {
			r.Must(pipeline.Invalid, "sql", start+"; COPY users TO '"+made+"'; SELECT (1")
		}
		if _, err := os.Stat(made); err == nil {
			r.T.Error("a query wrote a file")
		}
		// Only in brackets would the semicolon be a mistake.
		expectText(r.T, r.Must(pipeline.Invalid, "sql", "SELECT error("+phrase+"); -- last").Stderr, "Invalid Input Error: PIVOT statements")
		r.Must(pipeline.Done, "pull", "users", "--sql", "SELECT handle FROM (PIVOT (SELECT 'demo_a' AS handle, lang FROM tweets) ON lang)")
	})
}
