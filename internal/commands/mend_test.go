package commands_test

import (
	"os"
	"path/filepath"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/pipeline"
	"sorsa-etl/test/format1"
)

func TestMigrationGivesTheRowsThatTodaysProgramWould(t *testing.T) {
	// The imports are dated in June. A pull has the time at which it ran.
	const times = "least(COLUMNS('_seen_at|observed_at'), '2026-07-01'), COLUMNS('_seen_at|observed_at') IS NULL"
	queries := []string{
		"SELECT * EXCLUDE (first_seen_at, last_seen_at, _part), " + times + " FROM tweets",
		"SELECT * EXCLUDE (first_seen_at, last_seen_at, _part), " + times + " FROM users",
		"SELECT * EXCLUDE (observed_at, _part), " + times + " FROM tweet_history",
		"SELECT * EXCLUDE (observed_at, _part), " + times + " FROM user_history",
		"SELECT * EXCLUDE (observed_at, _part) FROM new_follows",
		"SELECT * EXCLUDE (observed_at, _part) FROM user_about",
	}
	simulate(t, func(r *apptest.Rig) {
		r.Handler = format1.AwkwardAPI(r.API)
		for _, command := range format1.AwkwardCommands(r.T) {
			r.Must(pipeline.Done, command...)
		}
		want := make(map[string][]string)
		for _, query := range queries {
			want[query] = rowsOf(r, query)
		}
		for _, command := range [][]string{{"verify", "--repair"}, {"rebuild", "--replay"}} {
			r.Warehouse = r.T.TempDir()
			format1.UnpackAwkward(r.T, r.Warehouse)
			r.Must(pipeline.Done, command...)
			for _, query := range queries {
				expectRows(r, query, want[query]...)
			}
			r.Must(pipeline.Done, "verify")
		}
	})
}

func TestMigrationKeepsWhatADamagedArchiveCannotMend(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		format1.UnpackAwkward(r.T, r.Warehouse)
		const counts = "SELECT id, likes_count, full_text, last_seen_at FROM tweets"
		before := rowsOf(r, counts)
		files, _ := filepath.Glob(filepath.Join(r.Warehouse, "parquet", "responses", "*.parquet"))
		if err := os.WriteFile(files[0], []byte("damaged"), 0o600); err != nil {
			r.T.Fatal(err)
		}
		r.Run("rebuild")
		expectRows(r, counts, before...)
		expectRows(r, "SELECT hashtags, urls FROM tweets WHERE id IN (7, 10)", "[a] []", "[] ['http://pond.yu/a']")
	})
}
