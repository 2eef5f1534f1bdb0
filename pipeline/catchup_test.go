package pipeline_test

import (
	"testing"

	"sorsa-etl/internal/apptest"
)

func TestOnePageARunLeavesNoGapInASearch(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		newScript(r)
		catchUpByPages(r, "search", "from:scripted")
	})
}
