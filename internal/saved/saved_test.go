package saved

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

// outline gives each piece as "line text", or as "line! why" if it is bad.
func outline(file io.Reader) (pieces []string, err error) {
	err = Split(file, func(p Piece) error {
		if p.Err != nil {
			pieces = append(pieces, fmt.Sprintf("%d! %v", p.Line, p.Err))
		} else {
			pieces = append(pieces, fmt.Sprintf("%d %s", p.Line, p.Text))
		}
		return nil
	})
	return pieces, err
}

func expect(t *testing.T, file string, want ...string) {
	t.Helper()
	got, err := outline(strings.NewReader(file))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %.200q, %v\nwant %.200q", got, err, want)
	}
}

func bad(line int, why error) string { return fmt.Sprintf("%d! %v", line, why) }

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

const a, b, c = `{"a":"é"}`, `{"b":"}\"["}`, `{"c":[{}]}`

func TestLayouts(t *testing.T) {
	lines, byLine, inOne := a+"\n"+b+"\n"+c+"\n", []string{"1 " + a, "2 " + b, "3 " + c}, []string{"1 " + a, "1 " + b, "1 " + c}
	for name, test := range map[string]struct {
		file string
		want []string
	}{
		"empty":                   {" \n", nil},
		"empty array":             {"[]", nil},
		"one document":            {a, []string{"1 " + a}},
		"lines":                   {lines, byLine},
		"no last line break":      {strings.TrimSpace(lines), byLine},
		"CRLF":                    {strings.ReplaceAll(lines, "\n", "\r\n"), byLine},
		"blank lines":             {"\n" + a + "\n \n" + b, []string{"2 " + a, "4 " + b}},
		"lines with commas":       {strings.ReplaceAll(lines, "\n", ",\n"), byLine},
		"text sequence":           {"\x1e" + a + "\n\x1e" + b + "\n\x1e" + c + "\n", byLine},
		"array":                   {"[" + a + ", " + b + ",null," + c + "]", inOne},
		"array over lines":        {"[" + a + ",\n" + b + ",\n" + c + "\n]\n", byLine},
		"arrays of arrays":        {"[[" + a + "," + b + "],[],[[" + c + "]]]", inOne},
		"an array on each line":   {"[" + a + "]\n[" + b + "]\n[" + c + "]", byLine},
		"concatenated":            {a + b + " " + c, inOne},
		"joined by commas":        {a + "," + b + "," + c + "\n", inOne},
		"pretty and concatenated": {"{\n  \"a\": 1\n}{\n  \"b\": 2\n}\n", []string{"1 {\n  \"a\": 1\n}", "3 {\n  \"b\": 2\n}"}},
		"first line ends in }":    {`{"tweets":[` + a + "\n," + b + "\n]}", []string{`1 {"tweets":[` + a + "\n," + b + "\n]}"}},
		"BOM":                     {"\uFEFF" + lines, byLine},
		"BOM of a joined file":    {"\uFEFF" + a + "\n\uFEFF" + b + "\n" + c, byLine},
		"UTF-16LE":                {utf16(unicode.LittleEndian, lines), byLine},
		"UTF-16BE":                {utf16(unicode.BigEndian, lines), byLine},
		"gzip":                    {zipped(lines), byLine},
		"appended gzip":           {zipped(a+"\n") + zipped(b+"\n"+c), byLine},
		"gzip of UTF-16":          {zipped(utf16(unicode.LittleEndian, lines)), byLine},
		"bytes are not repaired":  {"{\"a\":\"\xff\"}", []string{"1 {\"a\":\"\xff\"}"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, test.file, test.want...) })
	}
}

func TestDamageCostsOnlyItsOwnLine(t *testing.T) {
	around := func(why error) []string { return []string{"1 " + a, bad(2, why), "3 " + c} }
	for name, test := range map[string]struct {
		file string
		want []string
	}{
		"cut in a string":     {a + "\n" + `{"b":"x` + "\n" + c, around(errNotJSON)},
		"cut after a comma":   {a + "\n" + `{"b":1,` + "\n" + c, around(errNotJSON)},
		"cut before a value":  {a + "\n" + `{"b":[` + "\n" + c, around(errCutOff)},
		"cut at the end":      {a + "\n" + `{"b":"x`, []string{"1 " + a, bad(2, errCutOff)}},
		"a message":           {a + "\nTraceback (most recent call last):\n" + c, around(errNotObject)},
		"a log line":          {a + "\n[2026-06-01 09:30] saved\n" + c, around(errNotObject)},
		"Python":              {a + "\n{'id': '1', 'verified': True}\n" + c, around(errPython)},
		"a stray bracket":     {a + "\n]\n" + c, around(errNotObject)},
		"two bad lines":       {"x\ny\n" + c, []string{bad(1, errNotObject), bad(2, errNotObject), "3 " + c}},
		"a cut array line":    {"[" + a + "]\n" + `[{"b":"x` + "\n[" + c + "]", around(errNotJSON)},
		"a string in a list":  {"[" + a + `,"timed out",` + c + "]", []string{"1 " + a, bad(1, errNotObject), "1 " + c}},
		"an open array":       {"[" + a + ",\n" + b, []string{"1 " + a, "2 " + b, bad(2, errOpenArray)}},
		"in a pretty array":   {"[\n  {\n    \"a\": [\n      {\"x\": NaN}\n    ]\n  },\n  " + c + "\n]", []string{bad(2, errNaN), "7 " + c}},
		"in pretty documents": {"{\n  \"a\": 1,\n}\n" + c, []string{bad(1, errLastComma), "4 " + c}},
		"too deep":            {a + "\n" + `{"b":` + strings.Repeat("[", 1e6) + "\n" + c, around(errTooDeep)},
	} {
		t.Run(name, func(t *testing.T) { expect(t, test.file, test.want...) })
	}
}

func TestCutOffGzipKeepsWhatCameBefore(t *testing.T) {
	var lines strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&lines, "{\"id\":%d}\n", i*7919)
	}
	file := zipped(lines.String())
	for length, least := range map[int]int{len(file) / 2: 5000, len(file) - 3: 20_000, 4: 0} {
		pieces, err := outline(strings.NewReader(file[:length]))
		if len(pieces) < least || err == nil || !strings.Contains(err.Error(), "gzip file is cut off") {
			t.Errorf("%d bytes: %d pieces, %v", length, len(pieces), err)
		}
	}
}

func TestErrorsOfTheFileAndTheCallerStopTheSplit(t *testing.T) {
	failure := errors.New("no more")
	if _, err := outline(io.MultiReader(strings.NewReader(a+"\n"), iotest.ErrReader(failure))); !errors.Is(err, failure) {
		t.Errorf("a failed read gave %v", err)
	}
	calls := 0
	err := Split(strings.NewReader("["+a+","+b+"]"), func(Piece) error { calls++; return failure })
	if calls != 1 || !errors.Is(err, failure) {
		t.Errorf("a failed call gave %v after %d calls", err, calls)
	}
}

func TestAnythingCanLieAcrossTheWindowsEdge(t *testing.T) {
	tail := "null," + b + "]\uFEFF" + a + "\n" + c + "\n"
	for shift := range len(tail) {
		expect(t, "["+strings.Repeat(" ", minWindowBytes-1-shift)+tail, "1 "+b, "1 "+a, "2 "+c)
	}
}

func TestListsLargerThanTheLimitStream(t *testing.T) {
	item := `{"text":"` + strings.Repeat("x", 8000) + `"}`
	count := 3 * MaxObjectBytes / len(item)
	items := strings.Repeat(item+",", count-1) + item
	for name, around := range map[string][2]string{
		"array":                {"[", "," + c + "]"},
		"response":             {`{"tweets":[`, `],"next_cursor":"a\"b"}` + "\n" + c},
		"among other members":  {`{ "meta": {"tweets": [1]}, "users": null, "tweets" : [`, `], "stats": {"n": [1]}, "users": [` + c + `]}`},
		"response in an array": {`[{"users":[`, `]},` + c + `]`},
	} {
		t.Run(name, func(t *testing.T) {
			list := strings.NewReader(items)
			var whole, unreadAtFirst int
			var others []string
			err := Split(io.MultiReader(strings.NewReader(around[0]), list, strings.NewReader(around[1])), func(p Piece) error {
				if whole == 0 {
					unreadAtFirst = list.Len()
				}
				if string(p.Text) == item {
					whole++
				} else {
					others = append(others, string(p.Text))
				}
				return p.Err
			})
			if err != nil || whole != count || !slices.Equal(others, []string{c}) || unreadAtFirst == 0 {
				t.Errorf("%d of %d items, then %.80q, %v; %d bytes were unread at the first", whole, count, others, err, unreadAtFirst)
			}
		})
	}
}

func TestAnObjectLargerThanTheLimitIsRefused(t *testing.T) {
	for _, size := range []int{MaxObjectBytes, 3 * MaxObjectBytes} {
		expect(t, a+"\n"+`{"text":"`+strings.Repeat("x", size)+"\"}\n"+c, "1 "+a, bad(2, errTooLarge), "3 "+c)
	}
}
