package targets

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func expectOutcome(t *testing.T, typ Type, f File, want string) {
	t.Helper()
	if got, err := outcome(typ, f); got != want || err != nil {
		t.Errorf("%s: got %q, %v; want %q", f.Path, got, err, want)
	}
}

func expectRefusal(t *testing.T, typ Type, f File, want string) {
	t.Helper()
	if _, err := outcome(typ, f); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: error = %v; want %q", f.Path, err, want)
	}
}

func ignore(string) error { return nil }

func TestByteOrderMarks(t *testing.T) {
	const list = "Näme\tHandle\r\nÅ\tada\r\n"
	expectOutcome(t, Account, piped("\ufeff"+list), "@ada")
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(list)
		if err != nil {
			t.Fatal(err)
		}
		expectOutcome(t, Account, piped(encoded), "@ada")
	}
}

func TestGzip(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := io.WriteString(w, "id\n55\n66\n"); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	expectOutcome(t, Tweet, piped(zipped.String()), "55|66")
	expectRefusal(t, Tweet, piped(zipped.String()[:zipped.Len()-6]), "cut short")
}

func TestBadPaths(t *testing.T) {
	expectRefusal(t, Account, File{Path: filepath.Join(t.TempDir(), "absent.csv")}, "check the path")
	expectRefusal(t, Account, File{Path: t.TempDir()}, "check the path")
}

func TestRowsSurviveBufferSeams(t *testing.T) {
	const record, n = "\"two\r\nlines\",ada\r\n", 300_000
	report, err := Read(Account, piped("bio,handle\r\n"+strings.Repeat(record, n)+"x,?!"), ignore)
	if err != nil || report.Targets != n || report.Invalid != 1 || report.Problems[0].Line != 2*n+2 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestColumnsThatDifferLate(t *testing.T) {
	expectRefusal(t, Account, piped("handle,username\n"+strings.Repeat("ada,ada\n", 2*sampleRows)+"ada,bob\n"), "line 1002")
}

// endless repeats its text for ever, and counts the bytes that it gave.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestLongLineIsRefusedEarly(t *testing.T) {
	source := &endless{text: strings.Repeat("a", 1000)}
	expectRefusal(t, Account, File{Path: "-", Stdin: source}, "line 1 is longer than 1 MiB")
	if source.read > 3*MaxLineBytes {
		t.Errorf("read %d bytes first", source.read)
	}
	expectOutcome(t, Account, piped("ada\n"+strings.Repeat("a", MaxLineBytes)+"\nbob"), "@ada|@bob bad:2")
}

func TestStreamsAndReturnsTheCallersError(t *testing.T) {
	stop := errors.New("enough")
	_, err := Read(Tweet, File{Path: "-", Stdin: &endless{text: longID + "\n"}}, func(string) error { return stop })
	if !errors.Is(err, stop) || err.Error() != "enough" {
		t.Errorf("error = %v", err)
	}
}

func TestProblemsAreCapped(t *testing.T) {
	report, err := Read(Tweet, piped("id\n"+strings.Repeat("1.8E+18\n", 30)), ignore)
	if err != nil || report.Invalid != 30 || len(report.Problems) != 20 || !strings.Contains(report.Problems[0].Reason, "damaged") {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestRoundedList(t *testing.T) {
	ids := longIDs(50, throughFloat)
	expectRefusal(t, Tweet, piped(strings.Join(ids, "\n")), "--allow-rounded-ids")
	allowed := piped(strings.Join(ids, "\n"))
	allowed.AllowRoundedIDs = true
	expectOutcome(t, Tweet, allowed, strings.Join(ids, "|"))
}

func TestSampleLists(t *testing.T) {
	const dir = "../../../shared/inputs"
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the sample lists are not at %s", dir)
	}
	at := func(name, column string) File { return File{Path: filepath.Join(dir, name), Column: column} }
	expectOutcome(t, Account, at("mixed-forms.txt", ""), "@demo_a|@demo_a|@demo_b|@demo_c|@demo_d|@demo_e|@demo_f|@40417")
	expectOutcome(t, Account, at("semicolons-bom.csv", ""), "@demo_a|@demo_b empty:1")
	expectOutcome(t, Account, at("title-row-utf16.txt", ""), "@demo_a|@demo_b")
	expectOutcome(t, Account, at("latin1-link-and-handle.csv", ""), "@demo_a|@demo_b empty:1")
	expectRefusal(t, Account, at("two-candidates.csv", ""), `"SourceOne", "SourceTwo"`)
	expectOutcome(t, Account, at("two-candidates.csv", "sourcetwo"), "@demo_a|@demo_c")
	expectOutcome(t, Account, at("other-sites.csv", "links"), "@demo_a empty:1 bad:3")
	expectOutcome(t, Tweet, at("tweet-ids-damaged.csv", ""), "1701234567890123457|1701234567890123459 bad:3")
	expectOutcome(t, Tweet, at("status-links.txt", ""), "1701234567890123457|1701234567890123459|1701234567890123461")
}

func BenchmarkTenMillionIDs(b *testing.B) {
	const line = longID + "\n"
	for b.Loop() {
		source := io.LimitReader(&endless{text: strings.Repeat(line, 1000)}, 10_000_000*int64(len(line)))
		if report, err := Read(Tweet, File{Path: "-", Stdin: source}, ignore); err != nil || report.Targets != 10_000_000 {
			b.Fatal(report, err)
		}
	}
}
