package crash

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"

	"sorsa-etl/internal/sandbox"
)

// onTerminal returns what a command prints on a terminal, and fails the test if a line is wider.
func (r *rig) onTerminal(columns int, args ...string) string {
	r.t.Helper()
	// Without bars, every line stays on the screen.
	command := r.With("TERM=dumb").Command(args...)
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 50, Cols: uint16(columns)})
	must(r.t, err)
	// The read ends with an error when the command has closed its side.
	printed, _ := io.ReadAll(terminal)
	_, _ = command.Wait(), terminal.Close()
	text := strings.ReplaceAll(string(printed), "\r", "")
	for line := range strings.SplitSeq(text, "\n") {
		if utf8.RuneCountInString(line) > columns && !strings.HasPrefix(line, "time=") {
			r.t.Errorf("%s: wider than %d: %s", args[0], columns, line)
		}
	}
	return text
}

func TestOutputFitsTheTerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Config{})
	summary := r.onTerminal(80, "pull", "timeline", "demo_a", "demo_suspended", "--since", "30d", "--rate", "1000")
	wantText(t, strings.Join(strings.Fields(summary), " "), "targets: 1 fetched, 1 unavailable;")
	r.onTerminal(80, "verify")
	r.onTerminal(80, "pull", "--help")
	r.onTerminal(80, "sql", "DELETE FROM tweets")
	id := r.Must(0, "sql", "--format", "csv", "SELECT max(id) FROM tweets").Stdout
	for _, columns := range []int{60, 80, 132} {
		for _, list := range []string{"id, username, repeat(full_text, 5) AS text", "*"} {
			wantText(t, r.onTerminal(columns, "sql", "SELECT "+list+" FROM tweet_details ORDER BY id DESC LIMIT 5"), strings.Fields(id)[1], "5 rows")
		}
	}
}

func TestTheSummaryAndStatusAgreeOnNewRows(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	summary := r.Must(0, pullFollowers()...).Stdout
	wantText(t, summary, regexp.MustCompile(`[\d,]+ new rows`).FindStringSubmatch(r.Must(0, "status").Stdout)[0])
}

func TestTheDemoOpensWithASentence(t *testing.T) {
	t.Parallel()
	if text := newRig(t, sandbox.Config{}).onTerminal(80, "demo"); !strings.HasPrefix(text, "Running a job against a simulated API") {
		t.Errorf("the demo printed:\n%s", text)
	}
}
