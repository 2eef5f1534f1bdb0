package commands_test

import (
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
