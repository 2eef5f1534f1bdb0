package settings

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sorsa-etl/internal/interval"
	"sorsa-etl/load/publish/s3"
	"sorsa-etl/pipeline/plan"
)

var durationPart = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w) ?`)

var units = map[string]time.Duration{
	"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour,
}

const maxDuration = 100 * 365 * 24 * time.Hour

// Duration reads 0, or a length such as 90s, 10m, 1h30m, 7d or 2w.
func Duration(text string) (time.Duration, error) {
	if text == "0" {
		return 0, nil
	}
	var total float64
	for rest := text; ; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, errors.New("give a length of time with its unit, such as 90s, 10m, 6h, 7d or 2w")
		}
		n, _ := strconv.ParseFloat(part[1], 64)
		total += n * float64(units[part[2]])
		rest = rest[len(part[0]):]
		if rest == "" {
			break
		}
	}
	if total > float64(maxDuration) {
		return 0, errors.New("that is more than 100 years")
	}
	return time.Duration(total), nil
}

// Moment reads a date, a timestamp, which is UTC unless it has an offset, or an age.
func Moment(text string) (plan.Moment, error) {
	if at, ok := interval.ParseTime(text); ok {
		return plan.Moment{At: at}, nil
	}
	if age, err := Duration(text); err == nil && age >= time.Second {
		return plan.Moment{Age: age}, nil
	}
	return plan.Moment{}, errors.New("give a date such as 2026-06-01, a time such as 2026-06-01T09:30:00Z, or an age such as 7d")
}

func refresh(text string) (time.Duration, error) {
	if strings.EqualFold(text, "never") {
		return plan.Never, nil
	}
	d, err := Duration(text)
	if err != nil {
		return 0, errors.New("give a length of time such as 6h or 7d, 0 for always, or never")
	}
	return d, nil
}

// A comma or a point is a decimal mark to some and a separator to others, so
// only groups of exactly three digits after a comma are taken.
var grouped = regexp.MustCompile(`^\d{1,3}([,_ ]\d{3})+$`)

// Count reads a whole number of at least 1.
func Count(text string) (int64, error) {
	if grouped.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "", " ", "").Replace(text)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || n > 1e15 {
		return 0, errors.New("give a whole number of at least 1")
	}
	return n, nil
}

func positive(text string) (float64, error) {
	f, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || f <= 0 || math.IsInf(f, 0) || math.IsNaN(f) {
		return 0, errors.New("give a number above 0, with a point for decimals")
	}
	return f, nil
}

func truth(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("give true or false")
}

// Text reads any text but the empty one, which is what an unset shell variable expands to.
func Text(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return strings.ToValidUTF8(text, "\uFFFD"), nil
}

func path(text string) (string, error) {
	_, err := Text(text)
	return text, err
}

func bucketURL(text string) (string, error) { return text, s3.CheckURL(text) }
