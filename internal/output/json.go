package output

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/duckdb/duckdb-go/v2"
)

// maxExact is 2^53, beyond which a reader that keeps numbers as floats rounds integers.
const maxExact = 1 << 53

var maxExactDigits = []byte(strconv.FormatInt(maxExact, 10))

// writeJSON prints an array with one object on each line.
func writeJSON(out *bufio.Writer, res *result) error {
	keys := jsonKeys(res.columns)
	line, end := []byte("[\n"), "[]\n"
	for res.next() {
		line = append(line, '{')
		for i, c := range res.columns {
			line = appendJSON(append(line, keys[i]...), res.values[i], c)
		}
		if _, err := out.Write(append(line, '}')); err != nil {
			return err
		}
		line, end = append(line[:0], ",\n"...), "\n]\n"
	}
	if res.err != nil {
		return res.err
	}
	_, err := out.WriteString(end)
	return err
}

// jsonKeys returns what comes before each column's value. A repeated name gets a number,
// because most readers keep only one of two equal keys.
func jsonKeys(columns []field) [][]byte {
	taken := make(map[string]bool)
	for _, c := range columns {
		taken[c.name] = true
	}
	keys := make([][]byte, len(columns))
	for i, c := range columns {
		name := c.name
		repeated := slices.ContainsFunc(columns[:i], func(f field) bool { return f.name == c.name })
		for n := 1; repeated && taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", c.name, n)
		}
		taken[name] = true
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(appendString(keys[i], name), ':')
	}
	return keys
}

func appendJSON(b []byte, v any, f field) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case string:
		return appendString(b, v)
	case bool:
		return strconv.AppendBool(b, v)
	case duckdb.Union:
		return appendJSON(b, v.Value, field{shape: f.shape.member(v.Tag).shape, isID: f.isID})
	case []any:
		return append(appendChildren(append(b, '['), v, f, false), ']')
	case map[string]any, duckdb.OrderedMap:
		return append(appendChildren(append(b, '{'), v, f, true), '}')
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

func appendChildren(b []byte, v any, parent field, keyed bool) []byte {
	for i, c := range children(v, parent.shape) {
		if i > 0 {
			b = append(b, ',')
		}
		if keyed {
			b = append(appendString(b, c.name), ':')
		} else {
			c.isID = parent.isID
		}
		b = appendJSON(b, c.value, c.field)
	}
	return b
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
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case ' ' <= r && r <= '~':
			b = append(b, byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case actsOnTerminal(r):
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}
