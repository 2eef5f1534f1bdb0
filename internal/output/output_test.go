package output

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"sorsa-etl/load/duck"
)

// stream runs a query as the sql command does, on an empty database.
func stream(t testing.TB, q string, most int64, to duck.Receiver) error {
	t.Helper()
	engine, err := duck.Start("")
	if err == nil {
		err = engine.Attach(":memory:", duck.Catalog)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = engine.Close() }()
	return engine.With(t.Context(), func(s *duck.Session) error { return duck.Stream(s, q, most, to) })
}

func write(t testing.TB, w io.Writer, options Options, q string) (guarded int64, err error) {
	t.Helper()
	p := NewPrinter(t.Context(), w, options)
	return p.Close(stream(t, q, p.MostRows(), p))
}

// literal is the SQL for any text, even one with a NUL.
func literal(text string) string { return fmt.Sprintf("decode(from_hex('%x'))", text) }

func printed(t *testing.T, format, q string) string {
	t.Helper()
	var out strings.Builder
	if _, err := write(t, &out, Options{Format: format}, q); err != nil {
		t.Fatalf("%s: %v", q, err)
	}
	return out.String()
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTypes(t *testing.T) {
	for _, c := range []struct{ value, json, csv string }{
		{"NULL", "null", ""},
		{"''", `""`, `""`},
		{"true", "true", "true"},
		{"-5::TINYINT", "-5", "-5"},
		{"3000000000", "3000000000", "3000000000"},
		{"9007199254740992", "9007199254740992", "9007199254740992"},
		{"-9007199254740993", `"-9007199254740993"`, "-9007199254740993"},
		{"18446744073709551615::UBIGINT", `"18446744073709551615"`, "18446744073709551615"},
		{"7::HUGEINT", "7", "7"},
		{"1::HUGEINT << 70", `"1180591620717411303424"`, "1180591620717411303424"},
		{"-12345678901234567.891", "-12345678901234567.891", "-12345678901234567.891"},
		{"0.1::FLOAT", "0.1", "0.1"},
		{"1e300", "1e+300", "1e+300"},
		{"'nan'::DOUBLE", `"NaN"`, "NaN"},
		{"'-inf'::FLOAT", `"-Infinity"`, "-Infinity"},
		{"DATE '2026-03-04'", `"2026-03-04"`, "2026-03-04"},
		{"TIME '01:02:03.5'", `"01:02:03.5"`, "01:02:03.5"},
		{"TIMETZ '03:00:00+02'", `"01:00:00Z"`, "01:00:00Z"},
		{"TIMESTAMPTZ '2026-03-04 01:00:00+02'", `"2026-03-03T23:00:00Z"`, "2026-03-03T23:00:00Z"},
		{"'infinity'::TIMESTAMPTZ", `"infinity"`, "infinity"},
		{"'-infinity'::DATE", `"-infinity"`, "'-infinity"},
		{"INTERVAL '14 months 2 days 10 seconds'", `"1 year 2 months 2 days 00:00:10"`, "1 year 2 months 2 days 00:00:10"},
		{"INTERVAL '-90.25 seconds'", `"-00:01:30.25"`, "'-00:01:30.25"},
		{"UUID '00112233-4455-6677-8899-aabbccddeeff'", `"00112233-4455-6677-8899-aabbccddeeff"`, "00112233-4455-6677-8899-aabbccddeeff"},
		{`'a\xFF'::BLOB`, `"a\\xFF"`, `a\xFF`},
		{"'0101'::BIT", `"0101"`, "0101"},
		{"'b'::ENUM('a', 'b')", `"b"`, "b"},
		{"[1.5, NULL]::DECIMAL(4,1)[2]", "[1.5,null]", `"[1.5,null]"`},
		{"[[DATE '2026-03-04'], []]", `[["2026-03-04"],[]]`, `"[[""2026-03-04""],[]]"`},
		{`{z: 1, "a"", (b": {id: 2}}`, `{"z":1,"a\", (b":{"id":"2"}}`, `"{""z"":1,""a\"", (b"":{""id"":""2""}}"`},
		{"MAP {2: [{y: 1, x: 2}], 1: []}", `{"2":[{"y":1,"x":2}],"1":[]}`, `"{""2"":[{""y"":1,""x"":2}],""1"":[]}"`},
		{"union_value(d := DATE '2026-03-04')::UNION(n INT, d DATE)", `"2026-03-04"`, "2026-03-04"},
		{`'{"a": [1, null, "x"]}'::JSON`, `{"a":[1,null,"x"]}`, `"{""a"":[1,null,""x""]}"`},
	} {
		t.Run(c.value, func(t *testing.T) {
			q := "SELECT " + c.value + " AS v"
			expect(t, printed(t, "json", q), "[\n{\"v\":"+c.json+"}\n]\n")
			expect(t, printed(t, "csv", q), "v\n"+c.csv+"\n")
		})
	}
}

func TestJSONIDsAreStringsAndCountsAreNumbers(t *testing.T) {
	got := printed(t, "json", `SELECT range AS id, 2 AS User_ID, [3] AS pinned_ids, NULL::BIGINT AS reply_id, 4 AS paid,
		[{media_id: 5, width: 6}] AS media FROM range(2)`)
	rest := `,"User_ID":"2","pinned_ids":["3"],"reply_id":null,"paid":4,"media":[{"media_id":"5","width":6}]}`
	expect(t, got, "[\n{\"id\":\"0\""+rest+",\n{\"id\":\"1\""+rest+"\n]\n")
}

func TestRepeatedColumnNames(t *testing.T) {
	const q = "SELECT 1 AS id, 2 AS id, 3 AS id_1"
	expect(t, printed(t, "json", q), "[\n{\"id\":\"1\",\"id_1\":2,\"id_1_1\":3}\n]\n")
	expect(t, printed(t, "csv", q), "id,id_1,id_1_1\n1,2,3\n")
}

func TestNoRows(t *testing.T) {
	const q = "SELECT 1 AS n WHERE false"
	expect(t, printed(t, "json", q), "[]\n")
	expect(t, printed(t, "csv", q), "n\n")
	if got := printed(t, "table", q); !strings.Contains(got, " n ") || !strings.HasSuffix(got, "\n0 rows\n") {
		t.Errorf("table:\n%s", got)
	}
}

func TestWhatTheDriverCannotGiveExactlyIsRefused(t *testing.T) {
	for _, value := range []string{"row(1, 2)", "to_json({id: 1701234567890123457})", "[{j: to_json(1701234567890123457)}]"} {
		_, err := write(t, io.Discard, Options{Format: "json"}, "SELECT "+value)
		if err == nil || !strings.Contains(err.Error(), "::VARCHAR") {
			t.Errorf("%s: error = %v", value, err)
		}
	}
	expect(t, printed(t, "json", "SELECT {s: 'a', f: 1e18} AS v"), "[\n{\"v\":{\"s\":\"a\",\"f\":1e+18}}\n]\n")
}

const hostile = "=1+1\r\n\x1b[2J\u009b\u202e\x00\"é\\"

func TestJSONTextIsExactAndInert(t *testing.T) {
	got := printed(t, "json", "SELECT "+literal(hostile)+" AS v")
	var rows []struct{ V string }
	if err := json.Unmarshal([]byte(got), &rows); err != nil || len(rows) != 1 || rows[0].V != hostile {
		t.Fatalf("read back %q, %v", rows, err)
	}
	if line := strings.Split(got, "\n")[1]; Clean(line) != line {
		t.Errorf("%q would act on a terminal", line)
	}
}

func TestCSVTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", " +A1": "' +A1", "@demo_a hi": "@demo_a hi", "-1+1": "'-1+1", "\t=1": "'\t=1",
		"-1.5": "-1.5", "a=b": "a=b", "a\nb": "a\nb", "a\rb\x1b[2J": "a\rb" + `\x1b[2J`, `say "a", b`: `say "a", b`,
	} {
		records, err := csv.NewReader(strings.NewReader(printed(t, "csv", "SELECT "+literal(text)+` AS "=v"`))).ReadAll()
		if err != nil || len(records) != 2 || records[0][0] != "'=v" || records[1][0] != want {
			t.Errorf("%q came back as %q, %v; want %q", text, records, err, want)
		}
	}
	expect(t, printed(t, "csv", "SELECT 'a;=1+1' AS v"), "v\n\"a;=1+1\"\n")
}

func TestCSVOnATerminalKeepsARowOnOneLine(t *testing.T) {
	var got strings.Builder
	if _, err := write(t, &got, Options{Format: "csv", Width: 80}, "SELECT "+literal(hostile)+" AS v"); err != nil {
		t.Fatal(err)
	}
	expect(t, got.String(), "v\n"+`"'=1+1\r\n\x1b[2J\u009b\u202e\x00""é\"`+"\n")
}

func TestTable(t *testing.T) {
	got := printed(t, "table", "FROM (VALUES (-1, "+literal("a\n\x1b[0m")+"), (100, NULL)) t(n, Text)")
	expect(t, got, `┌─────┬────────────┐
│ n   │ Text       │
├─────┼────────────┤
│  -1 │ a\n\x1b[0m │
│ 100 │ NULL       │
└─────┴────────────┘
2 rows
`)
}

func TestTableSaysWhatItLeftOut(t *testing.T) {
	for q, want := range map[string]string{
		"FROM range(1000)":         "999 │\n└───────┘\n1000 rows\n",
		"FROM range(1001)":         "999 │\n└───────┘\nthe first 1000 rows; there are more: use --format csv",
		"SELECT repeat('é', 5000)": "1 row; long values were cut: use --format csv",
	} {
		if got := printed(t, "table", q); !strings.Contains(got, want) {
			t.Errorf("%s ends with %q", q, got[len(got)-150:])
		}
	}
}

func TestClean(t *testing.T) {
	expect(t, Clean("plain 日本語 👩\u200d🚀"), "plain 日本語 👩\u200d🚀")
	expect(t, Clean("a\tb\x07\x7f\u2028\u2066\xff"), `a\tb\a\x7f\u2028\u2066`+"\ufffd")
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestWriteErrorsAreReturned(t *testing.T) {
	for _, format := range []string{"table", "csv", "json"} {
		for _, q := range []string{"SELECT 1", "FROM range(100000)", "FROM range(1000000000000)"} {
			if _, err := write(t, brokenWriter{}, Options{Format: format}, q); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("%s of %s: error = %v", format, q, err)
			}
		}
	}
}

func TestUnknownFormat(t *testing.T) {
	if err := Check("xml"); err == nil || !strings.Contains(err.Error(), "table, csv or json") {
		t.Errorf("error = %v", err)
	}
}

func BenchmarkMillionRows(b *testing.B) {
	const q = `SELECT 1701234567890123457 + range AS id, range AS likes, to_timestamp(range) AS created_at,
		'some words, about as many as a short post has ' || range AS full_text, ['a', 'b'] AS tags FROM range(1000000)`
	for _, format := range []string{"csv", "json"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				if _, err := write(b, io.Discard, Options{Format: format}, q); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
