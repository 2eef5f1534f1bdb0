// Package report words what a command found or did, for a person or for Prometheus.
package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"sorsa-etl/internal/output"
)

// Page builds a report for a person. Much of its text comes from strangers, so
// none of it can act on a terminal.
type Page struct {
	text    strings.Builder
	columns *tabwriter.Writer
}

// Render returns the text that fill writes.
func Render(fill func(*Page)) string {
	p := &Page{}
	p.columns = tabwriter.NewWriter(&p.text, 0, 0, 2, ' ', 0)
	fill(p)
	_ = p.columns.Flush()
	return p.text.String()
}

// Row writes cells that line up with those of the rows next to it.
func (p *Page) Row(cells ...string) {
	for i, cell := range cells {
		cells[i] = output.Clean(cell)
	}
	_, _ = io.WriteString(p.columns, strings.TrimRight(strings.Join(cells, "\t"), "\t")+"\n")
}

// Line writes one formatted line.
func (p *Page) Line(format string, args ...any) { p.Row(fmt.Sprintf(format, args...)) }

// WriteWrapped breaks lines between words on a terminal. Elsewhere they stay
// whole, for grep.
func WriteWrapped(w io.Writer, text string) error {
	_, err := io.WriteString(w, output.Wrap(text, output.Width(w)))
	return err
}

// Counted gives a number with its noun.
func Counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

func clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

// Age says how long ago a time was.
func Age(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return Span(time.Since(t)) + " ago"
}

// Span gives a length of time in its one or two largest units.
func Span(d time.Duration) string {
	switch seconds := int64(d.Round(time.Second).Seconds()); {
	case seconds < 120:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 2*3600:
		return fmt.Sprintf("%dm", seconds/60)
	case seconds < 48*3600:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds%3600/60)
	default:
		return fmt.Sprintf("%dd", seconds/86400)
	}
}

func money(dollars float64) string {
	if dollars > 0 && dollars < 0.005 {
		return "<$0.01"
	}
	return "$" + humanize.FormatFloat("#,###.##", dollars)
}
