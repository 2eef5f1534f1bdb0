package output

import (
	"io"
	"os"
	"slices"
	"strings"

	prettytext "github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

// Width returns the columns of the terminal that w is, or 0 if it is none.
func Width(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if columns, _, _ := term.GetSize(int(file.Fd())); columns > 0 {
		return columns
	}
	return 80
}

// Wrap breaks the lines that are wider than width between words, and indents what
// follows. A longer word, such as a path, stays whole. A width of 0 breaks none.
func Wrap(text string, width int) string {
	if width == 0 {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = breakLine(line, width, strings.Repeat(" ", indentOf(line, width)))
	}
	return strings.Join(lines, "\n")
}

// indentOf is where a line's last column starts, if that leaves it half the width.
func indentOf(line string, width int) int {
	if gap := strings.LastIndex(line, "  "); gap >= 0 && prettytext.StringWidth(line[:gap])+2 <= width/2 {
		return prettytext.StringWidth(line[:gap]) + 2
	}
	return len(line) - len(strings.TrimLeft(line, " ")) + 2
}

// breakLine keeps the spaces that align columns, which the library's wrapping drops.
func breakLine(line string, width int, indent string) string {
	var done, current string
	for word := range strings.SplitAfterSeq(line, " ") {
		if word != " " && strings.TrimSpace(current) != "" && prettytext.StringWidth(strings.TrimSuffix(current+word, " ")) > width {
			done, current = done+strings.TrimRight(current, " ")+"\n", indent
		}
		current += word
	}
	return done + strings.TrimRight(current, " ")
}

// wrapCell also breaks the words that are too long.
func wrapCell(cell string, width int) string {
	var out strings.Builder
	used := 0
	for _, r := range breakLine(cell, width, "") {
		size := prettytext.RuneWidth(r)
		if r == '\n' {
			used, size = 0, 0
		} else if used+size > width {
			used = 0
			out.WriteByte('\n')
		}
		used += size
		out.WriteRune(r)
	}
	return out.String()
}

// A text column is not narrowed below readableWidth, nor so far that it breaks a word
// of up to wholeWord, such as an id or a time.
const (
	readableWidth = 16
	wholeWord     = 27
)

// borders is the width that a table's lines and padding take.
func borders(columns int) int { return 3*columns + 1 }

// fit narrows the widest columns until the table is within width, if it can.
func fit(columns []column, width int) (widths []int, fits bool) {
	total, spare := borders(len(columns)), make([]int, len(columns))
	for i, c := range columns {
		widths, total = append(widths, c.width), total+c.width
		if !c.numeric {
			spare[i] = max(0, c.width-max(readableWidth, min(c.longestWord, wholeWord)))
		}
	}
	for ; width > 0 && total > width; total-- {
		widest := slices.Index(spare, slices.Max(spare))
		if spare[widest] == 0 {
			return nil, false
		}
		widths[widest]--
		spare[widest]--
	}
	return widths, true
}
