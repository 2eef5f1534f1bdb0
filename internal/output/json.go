package output

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/duckdb/duckdb-go/v2"
)

// maxExact is 2^53, beyond which a reader that keeps numbers as floats rounds integers.
const maxExact = 1 << 53

var maxExactDigits = []byte(strconv.FormatInt(maxExact, 10))

// jsonFormat is an array with one object on each line.
type jsonFormat struct {
	columns []field
	// keys holds what comes before each column's value.
	keys [][]byte
}

func newJSONFormat(columns []field) jsonFormat {
	f, before := jsonFormat{columns: columns}, "{"
	for _, c := range columns {
		f.keys, before = append(f.keys, append(appendString([]byte(before), c.name), ':')), ","
	}
	return f
}

func (jsonFormat) head(p *part) { p.text = append(p.text, '[') }

func (f jsonFormat) row(p *part, values []any, position int64) {
	line := p.text
	if position > 0 {
		line = append(line, ',')
	}
	line = append(line, '\n')
	for i, c := range f.columns {
		line = appendJSON(append(line, f.keys[i]...), values[i], c)
	}
	p.text = append(line, '}')
}

func (jsonFormat) tail(p *part, rows int64) {
	if rows > 0 {
		p.text = append(p.text, '\n')
	}
	p.text = append(p.text, "]\n"...)
}

func appendJSON(b []byte, v any, f field) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case string:
		return appendString(b, v)
	case bool:
		return strconv.AppendBool(b, v)
	case time.Time:
		return append(appendTime(append(b, '"'), v, f.shape.name), '"')
	case duckdb.Union:
		return appendJSON(b, v.Value, field{shape: f.shape.tagged(v.Tag).shape, isID: f.isID})
	case []any:
		return appendArray(b, v, field{shape: f.shape.item(), isID: f.isID})
	case map[string]any, duckdb.OrderedMap:
		return appendObject(b, members(v, f.shape))
	}
	start := len(b)
	b, isNumber := appendNumber(b, v)
	if !isNumber {
		return appendString(b, text(v, f.shape))
	}
	if f.isID || !finite(v) || longInteger(b[start:]) {
		return append(slices.Insert(b, start, '"'), '"')
	}
	return b
}

func appendArray(b []byte, items []any, f field) []byte {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendJSON(b, item, f)
	}
	return append(b, ']')
}

func appendObject(b []byte, members []member) []byte {
	b = append(b, '{')
	for i, m := range members {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendJSON(append(appendString(b, m.name), ':'), m.value, m.field)
	}
	return append(b, '}')
}

func finite(number any) bool {
	switch f := number.(type) {
	case float32:
		return math.Abs(float64(f)) <= math.MaxFloat32
	case float64:
		return math.Abs(f) <= math.MaxFloat64
	}
	return true
}

// longInteger reports whether a printed number is an integer beyond maxExact.
func longInteger(number []byte) bool {
	digits := bytes.TrimPrefix(number, []byte("-"))
	if len(digits) < len(maxExactDigits) || bytes.ContainsAny(digits, ".e") {
		return false
	}
	return len(digits) > len(maxExactDigits) || bytes.Compare(digits, maxExactDigits) > 0
}

// appendString escapes more than JSON requires, so that the exact text is also safe on a terminal.
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for {
		plain := 0
		for plain < len(s) && ' ' <= s[plain] && s[plain] <= '~' && s[plain] != '"' && s[plain] != '\\' {
			plain++
		}
		b = append(b, s[:plain]...)
		r, size := utf8.DecodeRuneInString(s[plain:])
		s = s[plain+size:]
		switch {
		case size == 0:
			return append(b, '"')
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case actsOnTerminal(r):
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = utf8.AppendRune(b, r)
		}
	}
}
