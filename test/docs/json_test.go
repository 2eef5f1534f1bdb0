package docs_test

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/doctor"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/load/repair"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/audit"
)

// jsonNames returns the names in a type's JSON, at every depth.
func jsonNames(of reflect.Type) (names []string) {
	switch of.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return jsonNames(of.Elem())
	case reflect.Struct:
		for field := range of.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.IsExported() || name == "-" {
				continue
			}
			if name == "" && !field.Anonymous {
				name = field.Name
			}
			if name != "" {
				names = append(names, name)
			}
			names = append(names, jsonNames(field.Type)...)
		}
	}
	return names
}

var (
	firstCell  = regexp.MustCompile("(?m)^\\| (`[^|]+)\\|")
	quotedName = regexp.MustCompile("[`\"](\\w+)[`\"]")
)

// checkContract wants every name in a section of the page, and no row for any other.
func checkContract(t *testing.T, title string, names []string) {
	t.Helper()
	section := sections(read("docs/json.md"))[title]
	mentioned := captures(quotedName, section)
	for _, name := range names {
		if !slices.Contains(mentioned, name) {
			t.Errorf("docs/json.md, %s: %s is missing", title, name)
		}
	}
	for _, name := range captures(quotedName, strings.Join(captures(firstCell, section), " ")) {
		if !slices.Contains(names, name) {
			t.Errorf("docs/json.md, %s: the program has no %s", title, name)
		}
	}
}

func TestJSONFieldsAreDocumented(t *testing.T) {
	checkContract(t, "A run", jsonNames(reflect.TypeFor[pipeline.Summary]()))
	checkContract(t, "A dry run", jsonNames(reflect.TypeFor[pipeline.Estimate]()))
	checkContract(t, "Doctor", jsonNames(reflect.TypeFor[doctor.Report]()))
	checkContract(t, "Audit", append(jsonNames(reflect.TypeFor[audit.Result]()), "sources"))
	checkContract(t, "Status", jsonNames(reflect.TypeFor[state.Status]()))
}

func TestMetricsAndVerdictAreDocumented(t *testing.T) {
	apptest.Simulate(t, sandbox.Config{}, func(r *apptest.Rig) {
		metrics := r.Write("sorsa.prom", "")
		r.Must(pipeline.Done, "pull", "users", "duckdb", "--metrics-file", metrics)
		checkContract(r.T, "Metrics", captures(regexp.MustCompile(`# TYPE (\w+)`), string(must(os.ReadFile(metrics)))))

		var verdict map[string]any
		if err := json.Unmarshal([]byte(r.Must(pipeline.Done, "verify", "--json").Stdout), &verdict); err != nil {
			r.T.Fatal(err)
		}
		checkContract(r.T, "Verify", slices.AppendSeq(jsonNames(reflect.TypeFor[repair.Finding]()), maps.Keys(verdict)))
	})
}
