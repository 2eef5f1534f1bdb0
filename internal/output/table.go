package output

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/table"
	prettytext "github.com/jedib0t/go-pretty/v6/text"
)

// tableRows is the most rows that a table shows; it has to hold them all to size its columns.
const tableRows = 1000

// maxCellRunes lets an ordinary tweet through whole, and keeps one article from padding every row.
const maxCellRunes = 400

// grid collects the rows of a table.
type grid struct {
	fields  []field
	width   int
	columns []column
	rows    []table.Row
	cut     bool
}

type column struct {
	name    string
	numeric bool
	// width is that of its widest cell, and longestWord that of its widest word.
	width, longestWord int
}

func (c *column) measure(cell string) string {
	c.width = max(c.width, prettytext.StringWidth(cell))
	for word := range strings.FieldsSeq(cell) {
		c.longestWord = max(c.longestWord, prettytext.StringWidth(word))
	}
	return cell
}

func newGrid(fields []field, width int) *grid {
	g := &grid{fields: fields, width: width, columns: make([]column, len(fields))}
	for i, f := range fields {
		g.columns[i].name = g.columns[i].measure(g.cell(f.name))
	}
	return g
}

func (*grid) head(*part) {}

func (g *grid) tail(p *part, rows int64) {
	p.text = fmt.Appendf(p.text, "%s\n%s\n", g.render(g.width), Wrap(g.footer(rows > tableRows), g.width))
}

func (g *grid) row(_ *part, values []any, position int64) {
	if position >= tableRows {
		return
	}
	row := make(table.Row, len(values))
	for i, v := range values {
		c := &g.columns[i]
		if digits, ok := appendNumber(nil, v); ok {
			row[i], c.numeric = c.measure(string(digits)), true
		} else if v == nil {
			row[i] = c.measure("NULL")
		} else {
			row[i] = c.measure(g.cell(text(v, g.fields[i].shape)))
		}
	}
	g.rows = append(g.rows, row)
}

// render draws the grid within a width, unless that is 0. If the columns do not
// fit side by side, each row becomes a list of names and values.
func (g *grid) render(width int) string {
	widths, fits := fit(g.columns, width)
	if !fits {
		return g.renderLists(width)
	}
	t := newTable()
	var header table.Row
	var configs []table.ColumnConfig
	for i, c := range g.columns {
		config := table.ColumnConfig{Number: i + 1, AlignHeader: prettytext.AlignLeft}
		if c.numeric {
			config.Align = prettytext.AlignRight
		}
		if widths[i] < c.width {
			config.WidthMax, config.WidthMaxEnforcer = widths[i], wrapCell
			t.Style().Options.SeparateRows = true
		}
		header, configs = append(header, c.name), append(configs, config)
	}
	t.SetColumnConfigs(configs)
	t.AppendHeader(header)
	t.AppendRows(g.rows)
	return t.Render()
}

func (g *grid) renderLists(width int) string {
	t := newTable()
	room, nameWidth := max(width-borders(2), 4), 0
	for _, c := range g.columns {
		nameWidth = min(max(nameWidth, prettytext.StringWidth(c.name)), room/2)
		if len(g.rows) == 0 {
			t.AppendRow(table.Row{c.name})
		}
	}
	t.SetColumnConfigs([]table.ColumnConfig{
		{Number: 1, WidthMax: nameWidth, WidthMaxEnforcer: wrapCell},
		{Number: 2, WidthMax: room - nameWidth, WidthMaxEnforcer: wrapCell},
	})
	for _, row := range g.rows {
		for i, c := range g.columns {
			t.AppendRow(table.Row{c.name, row[i]})
		}
		t.AppendSeparator()
	}
	return t.Render()
}

func newTable() table.Writer {
	t := table.NewWriter()
	t.SetStyle(table.StyleLight)
	t.Style().Format.Header = prettytext.FormatDefault
	return t
}

func (g *grid) cell(s string) string {
	if utf8.RuneCountInString(s) > maxCellRunes {
		g.cut = true
		s = fmt.Sprintf("%.*s…", maxCellRunes, s)
	}
	return Clean(s)
}

func (g *grid) footer(more bool) string {
	const remedy = "use --format csv or --format json to get everything"
	count := fmt.Sprintf("%d rows", len(g.rows))
	if len(g.rows) == 1 {
		count = "1 row"
	}
	switch {
	case more:
		return fmt.Sprintf("the first %s; there are more: %s", count, remedy)
	case g.cut:
		return fmt.Sprintf("%s; long values were cut: %s", count, remedy)
	}
	return count
}
