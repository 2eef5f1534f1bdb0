package targets

import "slices"

// request is what the caller wants from a list.
type request struct {
	typ    Type
	column string
}

// layout says where in a list's rows the targets are.
type layout struct {
	request
	header  row   // line 0 if there is none
	columns []int // all that could be meant; they have to agree
	across  bool  // the list is one row, and each cell is a target
}

// plan works out the layout from a list's first rows.
func (req request) plan(head []row) (*layout, error) {
	l := &layout{request: req}
	at := req.namedHeader(head)
	if at < 0 && req.typ != Query {
		at = req.unnamedHeader(head)
	}
	data := head[at+1:]
	if at >= 0 {
		l.header = alignHeader(head[at], data)
	}
	if l.across = at < 0 && req.isRowOfTargets(data); l.across {
		return l, nil
	}
	var err error
	if l.columns, err = req.chooseColumns(l.header, data); err != nil {
		return nil, err
	}
	return l, nil
}

// alignHeader allows for R, which writes row numbers without a header above them.
func alignHeader(header row, data []row) row {
	longer := count(data, func(r row) bool { return len(r.cells) == len(header.cells)+1 })
	if longer > 0 && longer == len(data) && isSerial(data, 0) {
		header.cells = append([]string{""}, header.cells...)
	}
	return header
}

// isRowOfTargets recognises "a, b, c": a single row whose cells all have the same form.
func (req request) isRowOfTargets(data []row) bool {
	if req.column != "" || len(data) != 1 || data[0].filled() < 2 {
		return false
	}
	var f forms
	for _, cell := range data[0].cells {
		f[req.form(cell)]++
	}
	return slices.Contains(f[formNumber:], f.filled()) || f[formInvalid] == 0 && f.valid() > 2 && f[formNumber] == 0
}
