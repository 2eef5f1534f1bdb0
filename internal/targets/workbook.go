package targets

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"
)

var errNotWorkbook = errors.New("this is not a readable .xlsx workbook: unpack it, or save it again as .xlsx or CSV")

func (c *collector) readWorkbook(req request, r io.Reader) error {
	book, err := excelize.OpenReader(r)
	if err != nil {
		return errNotWorkbook
	}
	defer func() { _ = book.Close() }()
	best, err := req.chooseSheet(book)
	if err != nil {
		return err
	}
	s, err := openSheet(book, best.name)
	if err != nil {
		return err
	}
	defer s.close()
	return c.readRows(best.layout, s)
}

// sheetPlan is what the first rows of a sheet showed.
type sheetPlan struct {
	name   string
	layout *layout
	err    error
	score  int // 0 if empty, then one each for having rows, targets, and a header that names them
}

const scoreWithTargets = 2

// chooseSheet passes over notes, hidden sheets and empty ones.
func (req request) chooseSheet(book *excelize.File) (sheetPlan, error) {
	var plans []sheetPlan
	for _, name := range book.GetSheetList() {
		if visible, err := book.GetSheetVisible(name); err == nil && visible {
			plans = append(plans, req.planSheet(book, name))
		}
	}
	if plans == nil {
		return sheetPlan{}, errNotWorkbook
	}
	slices.SortStableFunc(plans, func(a, b sheetPlan) int { return b.score - a.score })
	if len(plans) > 1 && plans[1].score >= scoreWithTargets && plans[1].score == plans[0].score {
		return sheetPlan{}, fmt.Errorf("sheets %s and %s could each be meant: hide the other, or save one as CSV",
			show(plans[0].name), show(plans[1].name))
	}
	return plans[0], plans[0].err
}

func (req request) planSheet(book *excelize.File, name string) sheetPlan {
	s, err := openSheet(book, name)
	if err != nil {
		return sheetPlan{err: err}
	}
	defer s.close()
	head, err := sample(req.typ, s)
	if err != nil {
		return sheetPlan{err: err, score: math.MaxInt}
	}
	p := sheetPlan{name: name, score: min(len(head), 1)}
	p.layout, p.err = req.plan(head)
	if p.err == nil && slices.ContainsFunc(head, req.holdsTarget) {
		p.score = scoreWithTargets
		if req.namedHeader(head) >= 0 {
			p.score++
		}
	}
	return p
}

// sheet streams a worksheet's rows as they are stored, without number formats.
type sheet struct {
	book *excelize.File
	name string
	rows *excelize.Rows
	line int
}

func openSheet(book *excelize.File, name string) (*sheet, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, errNotWorkbook
	}
	return &sheet{book: book, name: name, rows: rows}, nil
}

func (s *sheet) close() { _ = s.rows.Close() }

func (s *sheet) next() (row, error) {
	if !s.rows.Next() {
		if s.rows.Error() != nil {
			return row{}, errNotWorkbook
		}
		return row{}, io.EOF
	}
	s.line++
	cells, err := s.rows.Columns(excelize.Options{RawCellValue: true})
	if err != nil {
		return row{}, errNotWorkbook
	}
	for i, cell := range cells {
		cells[i] = s.showRounding(cell, i)
	}
	return row{s.line, cells}, nil
}

// showRounding rewrites a stored number so that its text shows whether digits were lost: a whole number that a
// spreadsheet can hold is written out, and one that it rounded gets the exponent that marks damage.
func (s *sheet) showRounding(cell string, column int) string {
	exponent := scientific.MatchString(cell)
	if !exponent && !looksRounded(cell) {
		return cell
	}
	n, err := strconv.ParseFloat(cell, 64)
	switch {
	case err != nil:
		return cell
	case exponent && n < 1e15 && n == math.Trunc(n) && s.isNumber(column):
		return strconv.FormatFloat(n, 'f', 0, 64)
	case !exponent && s.isNumber(column):
		return strconv.FormatFloat(n, 'E', -1, 64)
	}
	return cell
}

// isNumber loads the whole sheet, which the format limits to about a million rows, so it is called only for a number that may be rounded.
func (s *sheet) isNumber(column int) bool {
	name, err := excelize.CoordinatesToCellName(column+1, s.line)
	if err != nil {
		return true
	}
	kind, err := s.book.GetCellType(s.name, name)
	return err != nil || kind == excelize.CellTypeNumber || kind == excelize.CellTypeUnset
}
