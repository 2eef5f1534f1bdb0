// Package output prints the result of a DuckDB query as a table, CSV or JSON.
// The text in a result was written by strangers, so no format lets it act on a terminal or a spreadsheet.
package output

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/term"
)

// Check returns an error unless Write knows the format.
func Check(format string) error {
	switch format {
	case "table", "csv", "json":
		return nil
	}
	return fmt.Errorf("unknown format %q: use table, csv or json", format)
}

// Write prints rows in the given format. CSV and JSON stream; a table stops after TableRows rows.
// The result comes in one or more pages, which their producer closes.
func Write(w io.Writer, format string, pages iter.Seq2[*sql.Rows, error]) error {
	if err := Check(format); err != nil {
		return err
	}
	nextPage, stop := iter.Pull2(pages)
	defer stop()
	res, err := newResult(nextPage)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	switch format {
	case "csv":
		err = writeCSV(out, res, isTerminal(w))
	case "json":
		err = writeJSON(out, res)
	default:
		err = writeTable(out, res)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
