// Package lenient reads the API's JSON values in whichever type they arrive.
// Each function consumes one value. A value that cannot mean what is asked for
// gives ok == false; only broken JSON gives an error.
package lenient

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/go-faster/jx"
)

// scalar returns the text of a string, number or boolean. It is valid until the
// next read.
func scalar(d *jx.Decoder) (text []byte, ok bool, err error) {
	switch d.Next() {
	case jx.String:
		text, err = d.StrBytes()
	case jx.Number, jx.Bool:
		text, err = d.Raw()
	default:
		return nil, false, d.Skip()
	}
	return text, err == nil, err
}

// Text reads text. What is not UTF-8 becomes U+FFFD, because DuckDB would store
// the whole value as NULL.
func Text(d *jx.Decoder) (s string, ok bool, err error) {
	s, ok, err = SharedText(d)
	return strings.Clone(s), ok, err
}

// SharedText is Text without a copy, for a decoder of bytes that never change.
func SharedText(d *jx.Decoder) (s string, ok bool, err error) {
	text, ok, err := scalar(d)
	if !utf8.Valid(text) {
		return string([]rune(string(text))), ok, err
	}
	return unsafe.String(unsafe.SliceData(text), len(text)), ok, err
}

// Int reads an integer exactly, from a number or a string.
func Int(d *jx.Decoder) (n int64, ok bool, err error) {
	text, ok, err := scalar(d)
	if !ok || len(text) == 0 {
		return 0, false, err
	}
	if n, bad := strconv.ParseInt(string(text), 10, 64); bad == nil {
		return n, true, nil
	}
	// 12.0 is 12, but a float past 2^53 has already lost digits.
	f, bad := strconv.ParseFloat(string(text), 64)
	if bad != nil || f != math.Trunc(f) || math.Abs(f) >= 1<<53 {
		return 0, false, nil //nolint:nilerr // Only broken JSON is an error.
	}
	return int64(f), true, nil
}

// ID reads an id, which is a positive integer; 0 means that there is none.
func ID(d *jx.Decoder) (int64, error) {
	id, _, err := Int(d)
	return max(id, 0), err
}

// Float reads a finite number.
func Float(d *jx.Decoder) (f float64, ok bool, err error) {
	text, ok, err := scalar(d)
	f, bad := strconv.ParseFloat(string(text), 64)
	return f, ok && bad == nil && !math.IsNaN(f) && !math.IsInf(f, 0), err
}

// Bool reads true or false, also as a string or as 1 or 0.
func Bool(d *jx.Decoder) (b, ok bool, err error) {
	text, _, err := scalar(d)
	switch string(text) {
	case "true", "True", "1":
		return true, true, err
	case "false", "False", "0":
		return false, true, err
	default:
		return false, false, err
	}
}

// Time reads a time in any form that the API uses; the zero time means none.
func Time(d *jx.Decoder) (time.Time, error) {
	text, ok, err := SharedText(d)
	if !ok || text == "" {
		return time.Time{}, err
	}
	return parseTime(text), nil
}

var layouts = []string{
	// A literal offset spares the look-up of a zone for the usual form.
	"Mon Jan 02 15:04:05 +0000 2006",
	time.RFC3339, time.RubyDate, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateOnly,
	// Scripts that saved a response may have written its times again.
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 -0700 MST", "2006-01-02 15:04:05 UTC", "Mon, 02 Jan 2006 15:04:05 GMT",
}

func parseTime(text string) time.Time {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			// Years 1 and 1970 are how other programs write "unknown".
			if t.Unix() <= 0 {
				return time.Time{}
			}
			return t.UTC()
		}
	}
	return parseEpoch(text)
}

// parseEpoch tells the unit by size: no time in X's life fits two of them.
func parseEpoch(text string) time.Time {
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil || n < 1e9 || n >= 1e16:
		return time.Time{}
	case n < 1e11:
		return time.Unix(n, 0).UTC()
	case n < 1e14:
		return time.UnixMilli(n).UTC()
	default:
		return time.UnixMicro(n).UTC()
	}
}

// TimeOfID returns the second in which a tweet's id was made, or the zero time
// for an id from before November 2010, which holds none.
func TimeOfID(id int64) time.Time {
	const epochMillis, lastSequentialID = 1288834974657, 29_700_859_247
	if id <= lastSequentialID {
		return time.Time{}
	}
	return time.UnixMilli(id>>22 + epochMillis).UTC().Truncate(time.Second)
}

// Ended reports whether a next_cursor marks the end of a walk.
func Ended(cursor string) bool {
	return cursor == "" || cursor == "0" || strings.HasPrefix(cursor, "0|")
}
