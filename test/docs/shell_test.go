package docs_test

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/jobfile"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

var (
	shellWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)
	quoted    = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
	// afterCommand starts a comment, a redirection or another command.
	afterCommand = regexp.MustCompile(`^(#|\||&|;|\d?[<>])`)
)

// invocations returns the arguments of each sorsa-etl in a script.
func invocations(script string) (all [][]string) {
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		inCommand := false
		for _, word := range shellWord.FindAllString(line, -1) {
			if word[0] == '#' {
				break
			}
			switch {
			case afterCommand.MatchString(word):
				inCommand = false
			case inCommand:
				all[len(all)-1] = append(all[len(all)-1], quoted.ReplaceAllString(word, "$1$2"))
			case word == "sorsa-etl" || strings.HasSuffix(word, "bin/sorsa-etl") || word == "./sorsa-etl":
				all, inCommand = append(all, nil), true
			}
		}
	}
	return slices.DeleteFunc(all, func(args []string) bool { return len(args) == 0 })
}

func invocationsOn(page string) [][]string {
	return invocations(strings.Join(blocks(read(page), "sh", "bash", "shell", "console"), ""))
}

func TestShownCommandsAndFlagsExist(t *testing.T) {
	flags := map[string][]string{"--help": nil, "--version": nil}
	for _, command := range allHelp() {
		flags[command.name] = []string{"--", "--help"}
		for _, flag := range command.flags {
			flags[command.name] = append(flags[command.name], "--"+flag.name)
		}
	}
	for _, page := range pages() {
		for _, args := range invocationsOn(page) {
			known, exists := flags[args[0]]
			if !exists {
				t.Errorf("%s: there is no command %s", page, args[0])
			}
			for _, arg := range args[1:] {
				if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && !slices.Contains(known, name) {
					t.Errorf("%s: %s has no flag %s", page, args[0], name)
				}
			}
		}
	}
}

// deploymentPages show commands that need a scheduler, a server or a benchmark's data.
var deploymentPages = []string{"scheduling.md", "scale.md", "performance.md"}

// runsHere leaves out what listens on a port, or names a server or a path outside the test's folder.
func runsHere(args []string) bool {
	outside := regexp.MustCompile(`^--(limiter|publish|base-url)|^(--[\w-]+=)?(/|~|\$|\.\.)`)
	return args[0] != "sandbox" && args[0] != "demo" && !slices.ContainsFunc(args, outside.MatchString)
}

// The pages share one folder, as a reader's commands would, and the README comes first.
func TestShownCommandsRun(t *testing.T) {
	world := sandbox.Config{Accounts: []sandbox.Account{{Handle: "nasa"}, {Handle: "esa"}}}
	apptest.SimulateToday(t, world, func(r *apptest.Rig) {
		var saved strings.Builder
		if err := sandbox.WriteTopic(&saved, world, "ducklake"); err != nil {
			r.T.Fatal(err)
		}
		r.Write("saved.jsonl", saved.String())
		r.Write("job.yaml", blocks(read("README.md"), "yaml")[0])
		r.Write("accounts.csv", read("examples/watchlist.csv"))
		r.T.Chdir(r.Dir)

		ran := 0
		for _, page := range pages() {
			for _, args := range invocationsOn(page) {
				if slices.Contains(deploymentPages, path.Base(page)) || !runsHere(args) {
					continue
				}
				ran++
				if result := r.RunExactly(r.T.Context(), args...); result.Status != pipeline.Done || result.Stdout == "" {
					r.T.Errorf("%s: %q ended as %s\n%s%s", page, args, result.Status, result.Stdout, result.Stderr)
				}
			}
		}
		if ran < 20 {
			r.T.Errorf("only %d commands were found to run", ran)
		}
	})
}

func TestShownJobsParse(t *testing.T) {
	for _, page := range pages() {
		for _, block := range blocks(read(page), "yaml") {
			if !strings.Contains("\n"+block, "\nsources:") {
				continue
			}
			if _, err := jobfile.Parse(page, []byte(block)); err != nil {
				t.Errorf("%v in\n%s", err, block)
			}
		}
	}
}
