package interval

import (
	"strings"
	"time"
)

var layouts = []string{
	time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04",
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 Z0700",
	"2006-01-02T15:04 Z07:00", "2006-01-02T15:04:05 UTC", "2006-01-02T15:04 UTC", "2006-01-02_15:04:05_UTC", "2006-01-02_15:04:05",
	"2006-01-02T15:04:05 Z07", "2006-01-02T15:04Z0700", "2006-01-02T15:04 Z0700", "2006-01-02T15:04Z07", "2006-01-02T15:04 Z07",
}

// ParseTime reads a date or a timestamp that a user typed, to the second. It is UTC unless it has an offset.
func ParseTime(text string) (at time.Time, ok bool) {
	if date, clock, _ := strings.Cut(text, " "); len(date) == len(time.DateOnly) && clock != "" {
		text = date + "T" + clock
	}
	for _, layout := range layouts {
		if at, err := time.Parse(layout, text); err == nil && at.Year() >= 1970 {
			return at.UTC().Truncate(time.Second), true
		}
	}
	return time.Time{}, false
}
