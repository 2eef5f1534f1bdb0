package commands_test

import (
	"fmt"
	"strings"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/pipeline"
)

// X's own formats share a few names with Sorsa's, and would load as rows without authors or counts.
func TestImportRefusesFilesFromXsOwnAPI(t *testing.T) {
	lines := []string{
		`{"created_at":"Mon Jun 01 09:00:01 +0000 2026","id":1,"id_str":"1","full_text":"a","user":{"id":2,"screen_name":"b"},"favorite_count":3}`,
		`{"favorite_count":3,"full_text":"a","id":1,"id_str":"1"}`,
		`{"users":[{"id":2,"id_str":"2","screen_name":"b","friends_count":4}],"next_cursor":0}`,
		`{"id":"2","name":"B","username":"b","public_metrics":{"followers_count":4}}`,
	}
	simulate(t, func(r *apptest.Rig) {
		r.Stdin = strings.Join(lines, "\n")
		problems := r.Collect(pipeline.Partial, "import", "-").Sources[0].Problems
		if strings.Count(fmt.Sprint(problems), "X's own API") != len(lines) {
			r.T.Errorf("got %v", problems)
		}
		expectRows(r, "SELECT id FROM tweets UNION ALL SELECT id FROM users")
	})
}
