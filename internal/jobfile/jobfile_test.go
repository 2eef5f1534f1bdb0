package jobfile

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"sorsa-etl/pipeline/budget"
	"sorsa-etl/pipeline/plan"
)

const example = "../../testdata/job.yaml"

func mustParse(t *testing.T, text string) plan.Job {
	t.Helper()
	job, err := Parse("/jobs/j.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func TestTheExampleJob(t *testing.T) {
	got, err := Read(example)
	if err != nil {
		t.Fatal(err)
	}
	const day, recent = 24 * time.Hour, "created_at > now() - INTERVAL 3 DAY"
	kind := plan.KindNamed
	want := plan.NewJob()
	want.Warehouse, want.Budget = "../../testdata/warehouse", budget.Limits{Run: 2000, Month: 90000}
	want.Sources = []plan.Source{
		{Name: "launch", Kind: kind("search"), Place: example + ":4", Targets: []string{"duckdb OR ducklake"}, Since: plan.Moment{Age: 30 * day}},
		{Name: "team", Kind: kind("timeline"), Place: example + ":5", File: "../../testdata/accounts.csv", Column: "handle"},
		{Name: "audience", Kind: kind("followers"), Place: example + ":6", Targets: []string{"@duckdb"}, Refresh: new(7 * day)},
		{Name: "engagement", Kind: kind("tweets"), Place: example + ":7", Refresh: new(6 * time.Hour),
			SQL: "SELECT id FROM source_tweets WHERE source = 'launch' AND " + recent},
		{Name: "discussion", Kind: kind("replies"), Place: example + ":11",
			SQL: "SELECT id FROM source_tweets\nWHERE source = 'launch' AND reply_count >= 10 AND " + recent},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestTheWaysThatAFileIsSaved(t *testing.T) {
	raw, err := os.ReadFile(example)
	if err != nil {
		t.Fatal(err)
	}
	text, path := string(raw), filepath.Join(t.TempDir(), "job.yaml")
	want, _ := Parse(path, raw)
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, saved := range map[string]string{
		"CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\uFEFF" + crlf, "UTF-16": utf16,
		"no-break spaces": strings.ReplaceAll(text, "  ", "\u00a0\u00a0"), "no last line break": strings.TrimSpace(text),
		"end marker": text + "...\n", "Latin-1 comment": text + "# caf\xe9\n",
	} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestTargetsStayAsTyped(t *testing.T) {
	typed := []string{"2083908173061149094", "99999999999999999999999", "007", "0x1F", "1e5", "1_000", "1.50", "no", "True", "from:nasa", "2026-06-01"}
	for _, list := range []string{"[" + strings.Join(typed, ", ") + "]", "\n  - " + strings.Join(typed, "\n  - ")} {
		if got := mustParse(t, "sources:\n- kind: search\n  targets: "+list).Sources[0].Targets; !slices.Equal(got, typed) {
			t.Errorf("got %q", got)
		}
	}
}

func TestAHashtagInAQueryIsNoComment(t *testing.T) {
	for _, source := range []string{
		"kind: search\n  targets: kiwi #harvest", "kind: search\n  targets: 2026 #harvest OR fig", "targets:\n  - kiwi #harvest\n  kind: user-search",
		"kind: community-search\n  query: kiwi #harvest",
	} {
		if _, err := Parse("j.yaml", []byte("sources:\n- "+source)); err == nil || !strings.HasPrefix(err.Error(), "j.yaml:3:") || !strings.Contains(err.Error(), "#harvest") {
			t.Errorf("%q: got %v", source, err)
		}
	}
	for _, source := range []string{
		"kind: search\n  targets: kiwi # ripe", "kind: search\n  targets: 'kiwi' #ripe", "kind: search\n  targets: [kiwi] #ripe",
		"kind: search\n  targets:\n  - kiwi\n  #ripe", "kind: users\n  targets: kiwi #ripe",
	} {
		if got := mustParse(t, "sources:\n- "+source).Sources[0].Targets; !slices.Equal(got, []string{"kiwi"}) {
			t.Errorf("%q: got %q", source, got)
		}
	}
}

func TestUnquotedTimes(t *testing.T) {
	for text, want := range map[string]string{
		"2026-06-01": "2026-06-01T00:00:00Z", "2026-06-01 09:30": "2026-06-01T09:30:00Z",
		"2026-06-01T09:30:00+02:00": "2026-06-01T07:30:00Z", "!!timestamp 2026-06-01 09:30:15": "2026-06-01T09:30:15Z",
	} {
		if got := mustParse(t, "sources:\n- kind: search\n  since: "+text).Sources[0].Since.At.Format(time.RFC3339); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestPathsAreRelativeToTheFile(t *testing.T) {
	t.Setenv("HOME", "/home/demo")
	for text, want := range map[string]string{"a b.csv": "/jobs/a b.csv", "../a.csv": "/a.csv", "/data/a.csv": "/data/a.csv", "~/a.csv": "/home/demo/a.csv", `"-"`: "-"} {
		job := mustParse(t, "sources:\n- kind: users\n  file: "+text)
		if job.Sources[0].File != want || job.Warehouse != "/jobs/warehouse" {
			t.Errorf("%s: got %s and %s", text, job.Sources[0].File, job.Warehouse)
		}
	}
}

func TestAnchorsShareSettings(t *testing.T) {
	job := mustParse(t, "---\nsources:\n- &first {kind: timeline, targets: &team [a, b], limit: 5}\n- name: second\n  limit: 6\n  <<: *first\n- {kind: Users, targets: *team}")
	second, third := job.Sources[1], job.Sources[2]
	if second.Kind.Name != "timeline" || second.Limit != 6 || third.Name != "users" || !slices.Equal(third.Targets, []string{"a", "b"}) {
		t.Errorf("got %+v", job.Sources)
	}
}

const oneSource = "sources:\n  - kind: search\n"

// mistakes maps a job to the start of its error after the file's name, and a later part.
var mistakes = map[string][2]string{
	"":                                      {" should hold one job", "init"},
	"# only a comment":                      {" should hold one job", "init"},
	oneSource + "---\n" + oneSource:         {" should hold one job", "init"},
	"rate: 5":                               {" has no sources", "init"},
	"- kind: search":                        {":1:", "expected keys"},
	"rate: 5\nwarehose: w":                  {":2:", "did you mean warehouse?"},
	"source:\n  - kind: search":             {":1:", "did you mean sources?"},
	"max_requests: 5":                       {":1:", "did you mean budget.run?"},
	"budget:\n  run: 5\n  monthly: 9":       {":3:", "did you mean budget.month?"},
	"budget: 2000":                          {":1:", "run: 2000"},
	"budget: {run: 1.5}":                    {":1:", "whole number"},
	"api_key: hunter2":                      {":1:", "SORSA_API_KEY"},
	"apiKey: hunter2":                       {":1:", "SORSA_API_KEY"},
	"base_url: http://127.0.0.1:1":          {":1:", "SORSA_BASE_URL"},
	"publish: https://me:hunter2@b":         {":1:", "s3://bucket/prefix"},
	"since: 7d":                             {":1:", "belongs to a source"},
	"kind: search":                          {":1:", "belongs to a source"},
	"sources:\n  kind: search":              {":1:", "dash"},
	"sources:\n  - search":                  {":2:", "kind: search"},
	"sources:\n  - name: a":                 {":2:", "no kind"},
	"sources:\n  - kind: folowers":          {":2:", "did you mean followers?"},
	"sources:\n\t- kind: search":            {":2:", "tabs"},
	oneSource + "  - kind: search":          {":3:", "two sources are named search"},
	oneSource + "    kind: users":           {":3:", "each key once"},
	oneSource + "    target: a":             {":3:", "did you mean targets?"},
	oneSource + "    keywords: a":           {":3:", `unknown key "keywords"`},
	oneSource + "    skip-quiet: true":      {":3:", "did you mean skip_quiet?"},
	oneSource + "    rate: 5":               {":3:", "whole job"},
	oneSource + "    budget: {run: 5}":      {":3:", "whole job"},
	oneSource + "    refetch: true":         {":3:", "only a flag"},
	oneSource + "    since: 01/02/2026":     {":3:", "2026-06-01"},
	oneSource + "    since: 7":              {":3:", "7d"},
	oneSource + "    since:":                {":3:", "no value"},
	oneSource + "    refresh: weekly":       {":3:", "never"},
	oneSource + "    limit: [1, 2]":         {":3:", "one value"},
	oneSource + "    targets: [@nasa]":      {":3:", `"@duckdb"`},
	oneSource + "    targets: #tag":         {":3:", `"#tag"`},
	oneSource + "    targets: [from: nasa]": {":3:", "quotes"},
	oneSource + "    targets: [*all]":       {":3:", "anchor"},
	oneSource + `    targets: "a b" OR c`:   {":3:", "single quotes"},
	oneSource + "    targets: caf\xe9":      {":3:", "UTF-8"},
	oneSource + "    sql: |\n      caf\xe9": {":4:", "UTF-8"},
	oneSource + `    file: "C:\data\a.csv"`: {":3:", "single quotes"},
	"sources: &a\n  - <<: *a":               {":2:", "expected keys"},
	oneSource + strings.Repeat("- ", 40):    {":3:", "too deep"},
	"&a {<<: *a}":                           {":1:", "expected keys"},
}

func TestEachMistakeHasItsLineAndRemedy(t *testing.T) {
	for text, want := range mistakes {
		_, err := Parse("j.yaml", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), "j.yaml"+want[0]) || !strings.Contains(err.Error(), want[1]) ||
			strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, text := range []string{oneSource + strings.Repeat("#", MaxBytes), "a: " + strings.Repeat("[", 50_000)} {
		if _, err := Parse("j.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), "file of their own") {
			t.Errorf("%.20q: got %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	job, err := os.ReadFile(example)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(job))
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		job, err := Parse("j.yaml", []byte(text))
		if err != nil && (!strings.HasPrefix(err.Error(), "j.yaml") || strings.Contains(err.Error(), "\n")) {
			t.Errorf("the error is not one line with its place: %q", err)
		}
		if err == nil && (len(job.Sources) == 0 || slices.ContainsFunc(job.Sources, func(s plan.Source) bool { return s.Kind == nil || s.Name == "" })) {
			t.Errorf("accepted %+v", job)
		}
	})
}
