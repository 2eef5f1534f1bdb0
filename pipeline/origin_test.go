package pipeline_test

import (
	"database/sql"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
	"sorsa-etl/test/format1"
)

const (
	inventedRows = "holds the sandbox's invented rows"
	realRows     = "holds real data"
	otherAddress = "http://127.0.0.1:2/v3"
)

// passForReal has the rig's sandbox answer without saying what it is.
func passForReal(r *apptest.Rig) {
	r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		answer := httptest.NewRecorder()
		r.API.ServeHTTP(answer, request)
		answer.Header().Del("X-Sorsa-Sandbox")
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	})
}

func TestARehearsedWarehouseRefusesTheRealAPI(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		covered := []string{"pull", "search", "duckdb", "--since", dateOf(5), "--until", dateOf(1)}
		r.Must(pipeline.Done, covered...)
		succeed(r, os.Remove(filepath.Join(r.Warehouse, "sorsa.duckdb")))
		passForReal(r)
		wantRefusal(r, inventedRows, "pull", "users", "duckdb")
		wantRefusal(r, inventedRows, append(covered, "--base-url", otherAddress)...)
		wantRefusal(r, inventedRows, append(covered, "--base-url", otherAddress, "--dry-run")...)

		r.Handler = r.API
		r.Must(pipeline.Done, "pull", "users", "duckdb", "--base-url", otherAddress)
	})
}

func TestARealWarehouseRefusesTheSandbox(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		passForReal(r)
		r.Must(pipeline.Done, "pull", "users", "duckdb")
		r.Handler = r.API
		wantRefusal(r, realRows, "pull", "users", "demo_a")
		wantRefusal(r, realRows, "pull", "users", "demo_a", "--base-url", otherAddress)

		// A sandbox that is not up when it is asked is known by its first page.
		withoutUsage(r, r.API)
		wantText(r, r.Must(pipeline.Invalid, "pull", "users", "demo_a").Err, realRows)
		wantEqual(r, "accounts", r.Int("SELECT count(*) FROM users"), 1)
	})
}

func TestAWarehouseOfRealImportsRefusesTheSandbox(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "import", r.Write("saved.json", `{"id":"7","username":"seven","profile_image_url":"https://pbs.twimg.com/profile_images/1/a.jpg"}`))
		wantRefusal(r, realRows, "pull", "users", "demo_a")
		wantRefusal(r, realRows, "pull", "users", "demo_a", "--dry-run")
		passForReal(r)
		r.Must(pipeline.Done, "pull", "users", "demo_a")
	})
}

func TestARehearsedWarehouseRefusesRealImports(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "users", "duckdb")
		r.Must(pipeline.Done, "import", r.Write("invented.json", `{"id":"7","username":"seven","profile_image_url":"https://img.example.com/a.jpg"}`))
		real := `{"id":"9","full_text":"a","user":{"id":"8","username":"eight","profile_image_url":"https:\/\/pbs.twimg.com\/a.jpg"}}`
		wantText(r, r.Must(pipeline.Invalid, "import", r.Write("real.json", real)).Err, inventedRows)
		wantEqual(r, "accounts", r.Int("SELECT count(*) FROM users"), 2)
	})
}

func withoutUsage(r *apptest.Rig, api http.Handler) {
	r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/key-usage-info") {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		api.ServeHTTP(w, request)
	})
}

func TestARehearsedWarehousePaysNothingToAnUnknownServer(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "users", "duckdb")
		passForReal(r)
		withoutUsage(r, r.Handler)
		wantPause(r, client.ReasonAPIDown, 0, "pull", "users", "demo_a", "--base-url", otherAddress)
	})
}

func TestARunWithNothingToDoAsksNothing(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "users", "duckdb")
		r.Handler = http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { r.T.Errorf("it asked for %s", request.URL) })
		r.Must(pipeline.Done, "pull", "users", "duckdb")
	})
}

func TestAWarehouseOfFormat1IsKnownByItsRows(t *testing.T) {
	inWorld(t, format1.Config, func(r *apptest.Rig) {
		time.Sleep(time.Until(format1.Made))
		format1.Unpack(r.T, r.Warehouse)
		passForReal(r)
		wantRefusal(r, inventedRows, format1.PausedFollowers...)

		r.Warehouse += "-real"
		format1.Unpack(r.T, r.Warehouse)
		changeFile(r, "UPDATE users SET profile_image_url = 'https://pbs.twimg.com/profile_images/1/a.jpg'")
		r.Handler = r.API
		wantRefusal(r, realRows, format1.PausedFollowers...)
	})
}

// changeFile runs statements on the rig's DuckDB file, as its owner might.
func changeFile(r *apptest.Rig, statements string) {
	r.T.Helper()
	db, err := sql.Open("duckdb", filepath.Join(r.Warehouse, "sorsa.duckdb"))
	succeed(r, err)
	_, err = db.Exec(statements)
	succeed(r, errors.Join(err, db.Close()))
}
