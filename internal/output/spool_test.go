package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

// longRows is a query whose CSV is several times what waits in memory.
const (
	longRowCount = 3 * maxBytesInMemory / 1000
	longRows     = "SELECT range AS n, '=' || repeat('x', 1000) AS v FROM range(%d)"
)

func longCSV(rows int) string {
	var want strings.Builder
	want.WriteString("n,v\n")
	for n := range rows {
		fmt.Fprintf(&want, "%d,'=%s\n", n, strings.Repeat("x", 1000))
	}
	return want.String()
}

func TestAQueryEndsThoughNobodyReads(t *testing.T) {
	for _, temp := range []string{t.TempDir(), os.DevNull} {
		t.Setenv("TMPDIR", temp)
		reader, writer := io.Pipe()
		p := NewPrinter(t.Context(), writer, Options{Format: "csv"})
		err := stream(t, fmt.Sprintf(longRows, longRowCount), 0, p)
		left, _ := os.ReadDir(temp)
		if spilled := p.spool.fileBytes > 0; len(left) > 0 || spilled != (temp != os.DevNull) {
			t.Errorf("%s: spilled is %t, and it holds %v", temp, spilled, left)
		}
		var guarded int64
		go func() {
			guarded, err = p.Close(err)
			_ = writer.CloseWithError(err)
		}()
		if got, err := io.ReadAll(reader); err != nil || string(got) != longCSV(longRowCount) || guarded != longRowCount {
			t.Errorf("%s: got %d bytes, %d guarded cells and %v", temp, len(got), guarded, err)
		}
	}
}

func TestAQueryThatStartsOverPrintsNoRowTwice(t *testing.T) {
	const printing = 2 * heldBytes / 1000
	for _, c := range []struct {
		name, first, second string
		want                error
	}{
		{"before printing", "SELECT 'other' AS columns", fmt.Sprintf(longRows, longRowCount), nil},
		{"while printing", fmt.Sprintf(longRows, printing), fmt.Sprintf(longRows, longRowCount), nil},
		{"in no fixed order", fmt.Sprintf(longRows+" ORDER BY n DESC", printing), fmt.Sprintf(longRows, longRowCount), nil},
		{"with other rows", fmt.Sprintf(longRows+" WHERE n > 0", printing), fmt.Sprintf(longRows, longRowCount), errOtherRows},
		{"with fewer rows", fmt.Sprintf(longRows, printing), fmt.Sprintf(longRows, 5), errOtherRows},
	} {
		var got strings.Builder
		p := NewPrinter(t.Context(), &got, Options{Format: "csv"})
		if err := stream(t, c.first, 0, p); err != nil {
			t.Fatal(err)
		}
		guarded, err := p.Close(stream(t, c.second, 0, p))
		if !errors.Is(err, c.want) || err == nil && (got.String() != longCSV(longRowCount) || guarded != longRowCount) {
			t.Errorf("%s: got %d bytes, %d guarded cells and %v", c.name, got.Len(), guarded, err)
		}
	}
}

func TestASmallResultThatFailsPrintsNothing(t *testing.T) {
	var got strings.Builder
	_, err := write(t, &got, Options{Format: "csv"}, "SELECT if(range < 100000, range, error('late')) FROM range(200000)")
	if err == nil || got.Len() > 0 {
		t.Errorf("got %d bytes and %v", got.Len(), err)
	}
}

func TestALargeJSONArrayIsInOrder(t *testing.T) {
	const rows = 10_000
	var want []string
	for n := range rows {
		want = append(want, fmt.Sprintf(`{"n":%d}`, n))
	}
	if printed(t, "json", fmt.Sprintf("SELECT range AS n FROM range(%d)", rows)) != "[\n"+strings.Join(want, ",\n")+"\n]\n" {
		t.Error("the rows differ")
	}
}

func TestTheBranchesOfAUnionComeInOrder(t *testing.T) {
	const rows = 20_000
	branch := func(n int) string { return fmt.Sprintf("SELECT range + %d AS n FROM range(%d)", n*rows, rows) }
	union := func(branches ...string) string { return "(" + strings.Join(branches, ") UNION ALL (") + ")" }
	want := []string{"n"}
	for n := range 6 * rows {
		want = append(want, fmt.Sprint(n))
	}
	for _, query := range []string{
		union(branch(0), branch(1), branch(2), branch(3), branch(4), branch(5)),
		union(branch(0)+" ORDER BY n", "SELECT n FROM ("+union(branch(1), branch(2))+") WHERE n > 0", union(branch(3), union(branch(4), branch(5)))),
	} {
		if printed(t, "csv", query) != strings.Join(want, "\n")+"\n" {
			t.Errorf("the rows of %s differ", query)
		}
	}
}

func TestRowsThatSeveralThreadsGiveAreAllPrintedWhole(t *testing.T) {
	const rows = 1_000_000
	lines := strings.Fields(printed(t, "csv", fmt.Sprintf("SELECT DISTINCT range + %[1]d AS n FROM range(%[1]d)", rows)))[1:]
	slices.Sort(lines)
	if len(lines) != rows {
		t.Fatalf("printed %d rows, want %d", len(lines), rows)
	}
	for i, line := range lines {
		if line != fmt.Sprint(rows+i) {
			t.Fatalf("row %d is %q", i, line)
		}
	}
}
