package output

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

func text(v any, s *shape) string { return string(appendText(nil, v, s)) }

// appendText renders a value that is not NULL, with nothing escaped. Nested values are written as JSON.
func appendText(b []byte, v any, s *shape) []byte {
	switch v := v.(type) {
	case string:
		return append(b, v...)
	case bool:
		return strconv.AppendBool(b, v)
	case time.Time:
		return appendTime(b, v, s.name)
	case []byte:
		return append(b, bytesText(v, s.name)...)
	case duckdb.Interval:
		return append(b, intervalText(v)...)
	case duckdb.Union:
		if v.Value == nil {
			return b
		}
		return appendText(b, v.Value, s.tagged(v.Tag).shape)
	case []any, map[string]any, duckdb.OrderedMap:
		return appendJSON(b, v, field{shape: s})
	}
	if digits, ok := appendNumber(b, v); ok {
		return digits
	}
	return fmt.Append(b, v)
}

// appendNumber appends v if it is a number, and reports whether it was.
func appendNumber(b []byte, v any) ([]byte, bool) {
	switch v := v.(type) {
	case int64:
		return strconv.AppendInt(b, v, 10), true
	case int32:
		return strconv.AppendInt(b, int64(v), 10), true
	case int8, int16, uint8, uint16, uint32, uint64, *big.Int, duckdb.Decimal:
		return fmt.Append(b, v), true
	case float32:
		return appendFloat(b, float64(v), 32), true
	case float64:
		return appendFloat(b, v, 64), true
	}
	return b, false
}

func appendFloat(b []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(b, "Infinity"...)
	case math.IsInf(f, -1):
		return append(b, "-Infinity"...)
	case size != 0 && size < 1e-6, size >= maxExact:
		return strconv.AppendFloat(b, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(b, f, 'f', -1, bits)
}

// DuckDB's infinite dates and timestamps reach Go as instants in or beyond these years.
const (
	infiniteYear      = 294247
	minusInfiniteYear = -290308
)

func appendTime(b []byte, t time.Time, typeName string) []byte {
	t = t.UTC()
	switch year := t.Year(); {
	case typeName == "TIME":
		return t.AppendFormat(b, "15:04:05.999999999")
	case typeName == "TIMETZ":
		return t.AppendFormat(b, "15:04:05.999999999Z07:00")
	case year >= infiniteYear:
		return append(b, "infinity"...)
	case year <= minusInfiniteYear:
		return append(b, "-infinity"...)
	case typeName == "DATE":
		return t.AppendFormat(b, time.DateOnly)
	}
	return t.AppendFormat(b, time.RFC3339Nano)
}

// bytesText writes a UUID or a blob so that a cast in DuckDB gives it back.
func bytesText(data []byte, typeName string) string {
	if typeName == "UUID" && len(data) == len(duckdb.UUID{}) {
		return (*duckdb.UUID)(data).String()
	}
	var b []byte
	for _, c := range data {
		if c < ' ' || c > '~' || c == '\\' {
			b = fmt.Appendf(b, `\x%02X`, c)
		} else {
			b = append(b, c)
		}
	}
	return string(b)
}

// intervalText writes an interval as DuckDB does: "1 year 2 days 03:04:05".
func intervalText(v duckdb.Interval) string {
	var parts []string
	units := [...]string{"year", "month", "day"}
	for i, n := range [...]int32{v.Months / 12, v.Months % 12, v.Days} {
		if n == 1 || n == -1 {
			parts = append(parts, fmt.Sprintf("%d %s", n, units[i]))
		} else if n != 0 {
			parts = append(parts, fmt.Sprintf("%d %ss", n, units[i]))
		}
	}
	if v.Micros != 0 || parts == nil {
		parts = append(parts, clockText(v.Micros))
	}
	return strings.Join(parts, " ")
}

func clockText(micros int64) string {
	sign, size := "", uint64(micros)
	if micros < 0 {
		sign, size = "-", -size
	}
	seconds := size / 1e6
	fraction := strings.TrimRight(fmt.Sprintf(".%06d", size%1e6), ".0")
	return fmt.Sprintf("%s%02d:%02d:%02d%s", sign, seconds/3600, seconds/60%60, seconds%60, fraction)
}
