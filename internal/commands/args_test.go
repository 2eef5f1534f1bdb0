package commands_test

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

var commandNames = []string{"demo", "doctor", "pull", "run", "init", "import", "sql", "status", "audit", "verify", "rebuild", "sandbox", "completion"}

// words splits a command line at spaces; · is a space within a word, and ∅ an empty word.
func words(r *apptest.Rig, line string) []string {
	args := strings.Fields(line)
	for i, arg := range args {
		args[i] = strings.NewReplacer("·", " ", "∅", "", "DIR", r.Dir, "PAGE", samplePage).Replace(arg)
	}
	return args
}

func TestFlagsGoAnywhereAndAreNeverTargets(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		for _, line := range []string{
			"--since 2026-06-01 --dry-run --json pull search a b",
			"pull --dry-run search a --since=2026-06-01 b --json",
			"pull search a b -since 2026-06-01 -dry-run --json=true",
			"pull search help h --since 2026-06-01 --dry-run --json",
			"pull search -is:retweet·a -spam·b --since 2026-06-01 --dry-run --json",
			"pull search --name -x --since 2026-06-01 --dry-run --json -- -a --help",
		} {
			source := oneJSONLine[pipeline.Estimate](r.T, r.Must(pipeline.Done, words(r, line)...).Stdout).Sources[0]
			if source.Targets != 2 || source.Since.Format("2006-01-02") != "2026-06-01" {
				r.T.Errorf("%s: got %+v", line, source)
			}
		}
		if _, err := os.Stat(r.Warehouse); err == nil || r.API.Stats().Billed > 0 {
			r.T.Error("a dry run paid for a request or made a warehouse")
		}
	})
}

// mistakes maps a command line to a part of its error.
var mistakes = map[string]string{
	"pul search a":    "did you mean pull?",
	"followers nasa":  "sorsa-etl pull followers",
	"--dry-run":       "give a command",
	"pull":            "needs a kind",
	"pull folowers a": "did you mean followers?",
	"pull users":      "no targets",
	"pull users a.b":  "not a handle",
	"pull tweets abc": "abc",
	"pull search ∅":   "empty",

	"pull search a --sinse 7d":                     "did you mean --since?",
	"pull search a --max_requests 5":               "did you mean --max-requests?",
	"pull search a -spam":                          "goes after --",
	"pull search a –since 7d":                      "two hyphens",
	"pull search a —dry-run":                       "two hyphens",
	"pull search a --since·7d":                     "word of its own",
	"pull search a --since:7d":                     "word of its own",
	"pull search a ·--dry-run":                     "word of its own",
	"pull search a --since":                        "needs a value",
	"pull search a --since --dry-run":              "needs a value",
	"pull search a --since 1d --since 2d":          "twice",
	"pull search a --since ∅":                      "2026-06-01",
	"pull search a --since 01/02/2026":             "2026-06-01",
	"pull search a --since 2999-01-01":             "future",
	"pull search a --since 1d --until 2d":          "before until",
	"pull search a --refresh 1d":                   "not for feeds",
	"pull search a --dry-run=maybe":                "pull --help",
	"pull search a --probe":                        "--dry-run",
	"pull search a --format csv":                   "not for pull",
	"pull search DIR/list.txt":                     "--file",
	"pull search -":                                "--file -",
	"pull users a --since 1d":                      "for feeds",
	"pull users a --max-requests 0":                "at least 1",
	"pull users a --rate fast":                     "above 0",
	"pull users a --max-duration 50":               "unit",
	"pull users a --log-format xml":                "text or json",
	"pull users a --metrics-file DIR/no/m":         "no folder",
	"pull users a --metrics-file DIR":              "not a plain file",
	"pull users a --warehouse DIR/why?/w":          "without a question mark",
	"pull users a --warehouse ∅":                   "empty",
	"pull users a --warehouse DIR/list.txt":        "not a folder",
	"pull users a --warehouse DIR/list.txt/w":      "not a folder",
	"pull users a --publish bucket --dry-run":      "s3://",
	"pull users a --limiter localhost":             "redis://",
	"pull users a --base-url ∅":                    "empty",
	"pull users a --base-url 127.0.0.1":            "URL",
	"pull users --file DIR/none.csv":               "none.csv",
	"pull users --sql DELETE·FROM·users --dry-run": "SELECT",
	"pull check-follow a":                          "subject",
	"pull users a --api-key " + apptest.Key:        "never a flag",
	"pull users a --api_key=" + apptest.Key:        "never a flag",
	"--apikey " + apptest.Key + " pull users a":    "never a flag",
	"pull search a --api-key·" + apptest.Key:       "never a flag",
	"pull users a --api-key-file " + apptest.Key:   "path of a file",
	"pull users a --api-key-file DIR/empty":        "--api-key-file",
	"run":                                          "one job file",
	"run DIR/none.yaml":                            "init",
	"run DIR/job.yaml --only user":                 "among: users",
	"run DIR/job.yaml --since soon":                "--since",
	"run DIR/job.yaml --file a":                    "not for run",
	"run DIR/bad.yaml":                             "bad.yaml:3: source tweets",
	"import":                                       "needs files",
	"import DIR/none.json":                         "none.json",
	"import DIR":                                   "is a folder",
	"import PAGE --name ·":                         "empty",
	"import PAGE --observed-at 2999-01-01":         "future",
	"import PAGE --observed-at today":              "2026-06-01",
	"sql SELECT 1":                                 "in quotes",
	"sql FROM·users --format xml":                  "table, csv or json",
	"sql FROM·users":                               "no warehouse",
	"status now":                                   "takes no argument",
	"status --max-lag 5":                           "unit",
	"verify":                                       "no warehouse",
	"rebuild":                                      "no warehouse",
	"init DIR/job.yaml":                            "already exists",
	"init a b":                                     "one file name",
	"completion powershell":                        "bash, zsh or fish",
	"sandbox --fault-rate 2":                       "at most 1",
	"sandbox --topic a":                            "launch=5000",
	"sandbox --latency 5":                          "sandbox --help",
}

func TestEachMistakeIsOneLineAndCostsNothing(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		r.Write("list.txt", "a\n")
		r.Write("empty", "")
		r.Write("job.yaml", "sources: [{kind: users, targets: a}]")
		r.Write("bad.yaml", "sources:\n- {kind: users, targets: a}\n- {kind: tweets, targets: b}")
		for _, line := range slices.Sorted(maps.Keys(mistakes)) {
			args := words(r, line)
			if !strings.Contains(line, "--warehouse") && !slices.Contains([]string{"init", "completion", "sandbox"}, args[0]) {
				args = append([]string{"--warehouse", r.T.TempDir()}, args...)
			}
			result := r.RunExactly(r.T.Context(), args...)
			if result.Status != pipeline.Invalid || result.Stdout != "" || !isOneLine(result.Stderr) ||
				!strings.Contains(result.Stderr, mistakes[line]) || strings.Contains(result.Stderr, apptest.Key) {
				r.T.Errorf("%s: want %q, got %+v", line, mistakes[line], result)
			}
		}
		delete(r.Env, "SORSA_API_KEY")
		expectText(r.T, r.Must(pipeline.Invalid, "pull", "users", "a").Stderr, "set SORSA_API_KEY")
		if n := r.API.Stats().Requests; n > 0 {
			r.T.Errorf("made %d requests", n)
		}
	})
}

func TestHelp(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		show := func(args ...string) string {
			result := r.RunExactly(r.T.Context(), args...)
			if result.Err != nil || result.Stderr != "" {
				r.T.Errorf("%q: %+v", args, result)
			}
			return result.Stdout
		}
		for _, name := range commandNames {
			expectText(r.T, show(), "   "+name+" ")
			help := show(name, "--help")
			expectText(r.T, help, "sorsa-etl "+name+" - ")
			if help != show("help", name) || help != show(name, "a", "--nonsense", "-h") {
				r.T.Errorf("the ways to ask for help with %s differ", name)
			}
		}
		for _, kind := range plan.Kinds {
			expectText(r.T, show("pull", "--help"), " "+kind.Name+" ")
		}
		expectText(r.T, show("--version"), "version test")
	})
}

func TestCompletion(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	scripts := make(map[string]string)
	simulate(t, func(r *apptest.Rig) {
		for _, shell := range []string{"bash", "zsh", "fish"} {
			scripts[shell] = r.RunExactly(r.T.Context(), "completion", shell).Stdout
			expectText(r.T, scripts[shell], "verified-followers", "max-requests")
		}
	})
	bash := func(args ...string) string {
		output, err := exec.CommandContext(t.Context(), "bash", args...).CombinedOutput()
		if err != nil {
			t.Errorf("%v: %s", err, output)
		}
		return string(output)
	}
	bash("-n", "-c", scripts["zsh"])
	for typed, want := range map[string]string{"sta": "status", "pull follow": "followers following follower-stats", "import a --obs": "--observed-at"} {
		complete := "COMP_WORDS=(sorsa-etl " + typed + `); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _sorsa_etl; printf %s "${COMPREPLY[*]}"`
		if got := bash("-c", scripts["bash"]+complete); got != want {
			t.Errorf("%s: got %q", typed, got)
		}
	}
}
