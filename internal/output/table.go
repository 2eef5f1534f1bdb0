package output

import (
	"bufio"
	"fmt"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/table"
	prettytext "github.com/jedib0t/go-pretty/v6/text"
)

// TableRows is the most rows that a table shows; it has to hold them all to size its columns.
const TableRows = 1000

// maxCellRunes lets an ordinary tweet through whole, and keeps one article from padding every row.
const maxCellRunes = 400

func writeTable(out *bufio.Writer, res *result) error {
	g := &grid{Writer: table.NewWriter()}
	g.SetStyle(table.StyleLight)
	g.Style().Format.Header = prettytext.FormatDefault
	var header table.Row
	for i, c := range res.columns {
		header = append(header, g.cell(c.name))
		g.configs = append(g.configs, table.ColumnConfig{Number: i + 1, AlignHeader: prettytext.AlignLeft})
	}
	g.AppendHeader(header)
	for g.Length() < TableRows && res.next() {
		g.add(res)
	}
	more := g.Length() == TableRows && res.next()
	if res.err != nil {
		return res.err
	}
	g.SetColumnConfigs(g.configs)
	_, err := fmt.Fprintf(out, "%s\n%s\n", g.Render(), g.footer(more))
	return err
}

// grid collects the rows of a table.
type grid struct {
	table.Writer
	configs []table.ColumnConfig
	cut     bool
}

func (g *grid) add(res *result) {
	row := make(table.Row, len(res.values))
	for i, v := range res.values {
		if digits, ok := appendNumber(nil, v); ok {
			row[i], g.configs[i].Align = string(digits), prettytext.AlignRight
		} else if v == nil {
			row[i] = "NULL"
		} else {
			row[i] = g.cell(text(v, res.columns[i].shape))
		}
	}
	g.AppendRow(row)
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
	count := fmt.Sprintf("%d rows", g.Length())
	if g.Length() == 1 {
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
