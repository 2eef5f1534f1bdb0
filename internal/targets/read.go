package targets

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// File says where a list of targets is.
type File struct {
	Path            string // "-" is Stdin
	Column          string // a header, or a position counted from 1; empty to find the column
	Stdin           io.Reader
	AllowRoundedIDs bool
}

// Problem is a line that gave no target.
type Problem struct {
	Line   int
	Reason string
}

// Report counts what a list held. Blank lines, comments, titles and headers are not counted.
type Report struct {
	Targets, Empty, Invalid int
	Problems                []Problem // the first 20
}

const maxProblems = 20

// Read calls each with the canonical form of every target in the file, in order and with repeats.
// Some faults show only at the end, so the caller must not act on any target until Read has returned nil.
// An error from each is returned as it is; any other is a usage error of one line.
// A list with no targets is not an error.
func Read(t Type, f File, each func(target string) error) (Report, error) {
	c := collector{each: each}
	err := c.readFile(t, f)
	if err == nil && !f.AllowRoundedIDs {
		err = c.rounding.Err()
	}
	if err != nil && !c.stopped {
		err = fmt.Errorf("%s: %w", f.name(), err)
	}
	return c.report, err
}

func (f File) name() string {
	if f.Path == "-" {
		return "standard input"
	}
	return fmt.Sprintf("%q", f.Path)
}

// collector passes targets on and keeps the report.
type collector struct {
	each     func(string) error
	report   Report
	rounding RoundingCheck
	stopped  bool // by an error from each
}

func (c *collector) add(target string) error {
	c.rounding.Add(target)
	if err := c.each(strings.Clone(target)); err != nil { // a clone does not pin the read buffer
		c.stopped = true
		return err
	}
	c.report.Targets++
	return nil
}

func (c *collector) reject(line int, text string, fault error) {
	c.report.Invalid++
	if len(c.report.Problems) < maxProblems {
		c.report.Problems = append(c.report.Problems, Problem{line, explain(text, fault).Error()})
	}
}

func (c *collector) readFile(t Type, f File) error {
	if f.Path == "-" {
		if f.Stdin == nil {
			return errors.New("not available here: name a file")
		}
		return c.readBytes(request{t, f.Column}, f.Stdin)
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return unreadable(err)
	}
	defer func() { _ = file.Close() }()
	return c.readBytes(request{t, f.Column}, file)
}

// readBytes goes by content, because standard input has no name and names are often wrong.
func (c *collector) readBytes(req request, r io.Reader) error {
	in := bufio.NewReader(r)
	magic, err := in.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return unreadable(err)
	}
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return unreadable(err)
		}
		return c.readText(req, unzipped)
	case string(magic) == "PK\x03\x04":
		return c.readWorkbook(req, in)
	case string(magic) == "\xd0\xcf\x11\xe0":
		return errors.New("this is an old or encrypted Excel file: save it as .xlsx or CSV, without a password")
	}
	return c.readText(req, in)
}

func unreadable(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%w: check the path", pathErr.Err)
	}
	return fmt.Errorf("%w: the file is cut short or corrupt, so save it again", err)
}

// rows yields a list's rows, then io.EOF. A row's cells last until the next call.
type rows interface {
	next() (row, error)
}

func (c *collector) readRows(l *layout, source rows) error {
	for {
		r, err := source.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = l.take(r, c)
		}
		if err != nil {
			return err
		}
	}
}
