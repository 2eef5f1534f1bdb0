package commands

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/output"
)

// page builds a report for a person. Much of its text comes from strangers, so
// none of it can act on a terminal.
type page struct {
	text    strings.Builder
	columns *tabwriter.Writer
}

func render(fill func(*page)) string {
	p := &page{}
	p.columns = tabwriter.NewWriter(&p.text, 0, 0, 2, ' ', 0)
	fill(p)
	_ = p.columns.Flush()
	return p.text.String()
}

// row writes cells that line up with those of the rows next to it.
func (p *page) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = output.Clean(cell)
	}
	_, _ = io.WriteString(p.columns, strings.TrimRight(strings.Join(cells, "\t"), "\t")+"\n")
}

func (p *page) line(format string, args ...any) { p.row(fmt.Sprintf(format, args...)) }

// print writes a result as JSON if that was asked for, and else for a person.
func (in *invocation) print(c *cli.Context, value any, format func(*page)) error {
	if c.Bool(jsonFlag.Name) {
		return in.printJSON(value)
	}
	return writeWrapped(in.Stdout, render(format))
}

// writeWrapped breaks lines between words on a terminal. Elsewhere they stay
// whole, for grep.
func writeWrapped(w io.Writer, text string) error {
	_, err := io.WriteString(w, output.Wrap(text, output.Width(w)))
	return err
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

func clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

func age(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return span(time.Since(t)) + " ago"
}

// span gives a length of time in its one or two largest units.
func span(d time.Duration) string {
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
