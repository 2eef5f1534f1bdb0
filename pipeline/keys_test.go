package pipeline_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
	"sorsa-etl/schemas"
)

func TestARefusedKeyStopsTheRun(t *testing.T) {
	inWorld(t, sandbox.Config{Keys: []string{"another-key"}}, func(r *apptest.Rig) {
		r.Must(pipeline.KeyRefused, manyTargets(r, 250)...)
		wantAtMost(r, "refused requests", int64(r.API.Stats().Denied), 3)
		wantEqual(r, "targets blamed", r.Int("SELECT count(*) FROM etl.unavailable"), 0)
	})
}

func TestTheOtherKeysGoOnWhenOneDropsOut(t *testing.T) {
	const spent, refused = "spent-key-0123456789", "refused-key-0123456789"
	inWorld(t, sandbox.Config{Keys: []string{apptest.Key, spent}, Latency: time.Second}, func(r *apptest.Rig) {
		r.Env["SORSA_API_KEY"] = refused + "," + spent + "," + apptest.Key
		r.API.SetQuota(spent, 10)
		summary := r.Collect(pipeline.Done, manyTargets(r, 100)...)
		wantEqual(r, "warnings", len(summary.Warnings), 2)
		wantEqual(r, "requests by key", joined(r.API.Stats().ByKey[spent], r.API.Stats().ByKey[apptest.Key]), "10 90")
		wantEqual(r, "rows", r.Int("SELECT count(*) FROM user_about"), 100)
	})
}

func TestTheKeyAppearsNowhereEvenWhenEchoed(t *testing.T) {
	inWorld(t, sandbox.Config{EchoKey: true}, func(r *apptest.Rig) {
		var seen strings.Builder
		pull := func(want pipeline.Status, args ...string) {
			fmt.Fprint(&seen, r.Must(want, append([]string{"pull", "--metrics-file", filepath.Join(r.Dir, "metrics")}, args...)...))
		}
		r.API.SetFailing("demo_b", true)
		pull(pipeline.Partial, "timeline", "demo_f", "demo_b", accountID(r, sandbox.SuspendedHandle))
		intercept(r, "/info-batch", func(string) answer {
			return ok200(fmt.Sprintf(`{"users":[{"id":"7","username":"echo","description":%[1]q,%[1]q:1}]}`, apptest.Key))
		})
		pull(pipeline.Done, "users", "7", "--json")
		intercept(r, "/trends", func(string) answer {
			return answer{http.StatusUnauthorized, `{"message":"bad key ` + apptest.Key + `"}`}
		})
		pull(pipeline.KeyRefused, "trends", "1")
		r.API.SetQuota("", 0)
		pull(pipeline.Paused, "search", "duckdb", "--json")
		fmt.Fprint(&seen, r.Must(pipeline.Done, "status"), storedText(r), fileBytes(r))

		wantText(r, seen.String(), "bad key")
		if strings.Contains(seen.String(), apptest.Key) {
			r.T.Error("the key was printed or stored")
		}
	})
}

// storedText returns every row, since compression would hide the key in a file.
func storedText(r *apptest.Rig) []string {
	queries := []string{"SELECT concat(request, decode(body)) FROM responses"}
	for _, table := range schemas.All {
		queries = append(queries, "SELECT 'row ' || t::VARCHAR FROM "+table.Name+" t")
	}
	return r.Column(strings.Join(queries, " UNION ALL "))
}

func fileBytes(r *apptest.Rig) string {
	var all []byte
	succeed(r, filepath.WalkDir(r.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		all = append(all, content...)
		return err
	}))
	return string(all)
}
