package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"sorsa-etl/internal/output"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/audit"
)

// Audit describes an audit in lines of at most width, or of any length if that is 0.
// Commands stay whole, to be copied.
func Audit(s pipeline.AuditSummary, width int) (text string) {
	for _, r := range s.Sources {
		text += output.Wrap(Render(func(p *Page) { describeAudit(p, r) }), width)
		if r.Refetch != nil {
			words := []string{"    sorsa-etl"}
			for _, argument := range r.Refetch.Arguments {
				words = append(words, ShellWord(argument))
			}
			text += output.Clean(strings.Join(words, " ")) + "\n"
		}
	}
	return text + output.Wrap(Render(func(p *Page) {
		for _, warning := range s.Warnings {
			p.Line("Warning: %s", warning)
		}
		p.Line("Ranges are 95%% intervals. Tweets that the API never shows are not counted.")
		p.Line("%s", describeEnd(s.Summary))
	}), width)
}

func describeAudit(p *Page, r audit.Result) {
	switch {
	case r.Skipped != "":
		p.Line("%s (%s): not audited, since %s", r.Name, r.Kind, r.Skipped)
		return
	case r.Requests == 0:
		p.Line("%s (%s): not reached; choose it with --only, or raise --max-requests", r.Name, r.Kind)
		return
	}
	p.Line("%s (%s): %s", r.Name, r.Kind, missedShare(r.MissedShare, r.MissedLow, r.MissedHigh))
	p.Line("  Read %s of its %s again, in %s. Missing and now loaded: %s. Gone from X: %s.",
		humanize.Comma(r.Sampled), Counted(r.Stored, "stored tweet"), Counted(r.Requests, "request"), humanize.Comma(r.Missed), humanize.Comma(r.Gone))
	switch {
	case r.Refetch != nil:
		p.Line("  It is worth reading again, for about %s (%s):", Counted(r.Refetch.Requests, "request"), money(r.Refetch.Dollars))
	case r.Inconclusive():
		p.Line("  Raise --max-requests. If that does not help, search no longer shows these tweets; `sorsa-etl doctor` tests it.")
	case r.MissedHigh > 0.01 && r.Sampled < r.Stored:
		p.Line("  For a narrower range, raise --max-requests, or give it all of them with --only.")
	default:
		p.Line("  There is no need to read it again.")
	}
}

func missedShare(share, low, high float64) string {
	switch {
	case high == 1:
		return "too little could be read to tell what was missing"
	case high == 0:
		return "nothing was missing"
	case share == 0:
		return "at most " + percent(high, math.Ceil) + " was missing"
	case low == high:
		return percent(share, math.Round) + " was missing"
	default:
		return fmt.Sprintf("about %s was missing (%s to %s)", percent(share, math.Round), percent(low, math.Floor), percent(high, math.Ceil))
	}
}

// percent gives one decimal, or two below 1%.
func percent(share float64, round func(float64) float64) string {
	steps := 10.0
	if share < 0.01 {
		steps = 100
	}
	return fmt.Sprint(round(100*share*steps)/steps, "%")
}
