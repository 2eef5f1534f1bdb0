// Package input reads a source's targets from its arguments, its file or its SQL.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"sorsa-etl/internal/settings"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
)

// Skipped is told of the lines that hold no target.
type Skipped interface {
	// Invalid counts and names one line.
	Invalid(place, reason string)
	// Unnamed counts invalid lines beyond those, and empty cells.
	Unnamed(invalid, empty int)
}

// Reader reads a source's targets into a list.
type Reader struct {
	plan.Policy
	Store *load.Store
	Stdin io.Reader
	// Skipped may be nil.
	Skipped Skipped
	// Version is the program's. If it is set, a copy of a long list is kept in the warehouse.
	Version string

	valid        int64
	firstInvalid string
}

func (in *Reader) invalid(place, reason string) {
	in.firstInvalid = cmp.Or(in.firstInvalid, place+": "+reason)
	if in.Skipped != nil {
		in.Skipped.Invalid(place, reason)
	}
}

func (in *Reader) unnamed(invalid, empty int) {
	if in.Skipped != nil {
		in.Skipped.Unnamed(invalid, empty)
	}
}

// Read stores every target. Its error is the user's mistake.
func (in *Reader) Read(ctx context.Context) (*state.List, error) {
	if err := in.readPast(ctx); err != nil {
		return nil, err
	}
	list, err := in.readList(ctx)
	if err == nil && in.valid == 0 {
		err = in.CheckRange(in.Now)
	}
	if err == nil && in.valid == 0 && in.File != "" {
		err = fmt.Errorf("%s lists no target; each should be %s", in.File, in.Kind.Takes.Help())
		if in.firstInvalid != "" {
			err = fmt.Errorf("%w (%s)", err, in.firstInvalid)
		}
	}
	return list, err
}

func (in *Reader) readList(ctx context.Context) (*state.List, error) {
	ids, err := in.readLongFile(ctx)
	if err != nil {
		return nil, err
	}
	if ids != nil {
		in.valid = int64(ids.Report().Targets)
		in.noteSkipped(ids.Report())
		return ids.List(in.Store, in.SourceKey()), nil
	}
	return state.NewList(ctx, in.Store, in.Kind.Name, func(add func(state.Listed) error) error {
		counted := func(l state.Listed) error { in.valid++; return add(l) }
		if err := in.readArguments(counted); err != nil {
			return err
		}
		switch {
		case in.File != "":
			return in.readFile(counted)
		case in.SQL != "":
			return in.readQuery(ctx, counted)
		}
		return nil
	})
}

func (in *Reader) readPast(ctx context.Context) (err error) {
	if in.NeedsPast(in.Now) {
		in.Past, err = state.ReadPast(ctx, in.Store, in.SourceKey(), in.SinceAge())
	}
	return err
}

// Check finds the mistakes in a source whose SQL must wait for other sources.
func (in *Reader) Check(ctx context.Context) error {
	if _, err := in.queryColumn(ctx); err != nil {
		return err
	}
	if err := in.readPast(ctx); err != nil {
		return err
	}
	if in.CheckRange(in.Now) == nil {
		return in.readArguments(func(state.Listed) error { return nil })
	}
	// The source has not run with this range, but its feeds may have under another name.
	in.Skipped = nil
	list, err := in.Read(ctx)
	if err != nil {
		return err
	}
	return list.Close()
}

// UnknownSources returns a warning for each name in the source's SQL that no source has.
func (in *Reader) UnknownSources(ctx context.Context, job plan.Job) (warnings []string, err error) {
	if in.SQL == "" {
		return nil, nil
	}
	known, err := state.SourceNames(ctx, in.Store)
	if err != nil {
		return nil, err
	}
	for _, source := range job.AllSources() {
		known = append(known, source.Name)
	}
	unknown, err := state.UnknownSourcesIn(ctx, in.Store, in.SQL, known)
	others := slices.DeleteFunc(known, func(name string) bool { return name == in.Name })
	for _, name := range unknown {
		warning := fmt.Sprintf("in its sql, there is no source %.60q", name)
		if len(others) > 0 {
			warning += fmt.Sprintf("; did you mean %q?", settings.Nearest(name, others))
		}
		warnings = append(warnings, warning)
	}
	return warnings, err
}

func (in *Reader) readArguments(add func(state.Listed) error) error {
	for _, text := range in.Targets {
		listed, err := in.ParseTarget(text, in.Now)
		if err == nil {
			err = add(listed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *Reader) file() targets.File {
	return targets.File{Path: in.File, Column: in.Column, Stdin: in.Stdin, AllowRoundedIDs: in.AllowRoundedIDs}
}

func (in *Reader) readFile(add func(state.Listed) error) error {
	report, err := targets.Read(in.Kind.Takes, in.file(), func(canonical string) error {
		listed, err := in.Listed(canonical, in.Now)
		if err != nil {
			in.invalid(in.File, err.Error())
			return nil
		}
		return add(listed)
	})
	in.noteSkipped(report)
	return err
}

func (in *Reader) noteSkipped(report targets.Report) {
	for _, p := range report.Problems {
		in.invalid(in.File+" line "+strconv.Itoa(p.Line), p.Reason)
	}
	in.unnamed(report.Invalid-len(report.Problems), report.Empty)
}

// queryColumn checks the source's SQL without running it, and returns the column
// that holds the targets.
func (in *Reader) queryColumn(ctx context.Context) (string, error) {
	columns, err := in.Store.Columns(ctx, in.SQL)
	if err != nil {
		return "", fmt.Errorf("sql: %w", err)
	}
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, cmp.Or(in.Column, names[0])) })
	switch {
	case at < 0 || in.Column == "" && len(names) > 1:
		return "", fmt.Errorf("sql gives the columns %s: select one, or name it as the column", strings.Join(names, ", "))
	case columns[at].Type == "DOUBLE" || columns[at].Type == "FLOAT":
		return "", errors.New("sql gives a floating-point column, which rounds ids; select the id itself")
	case strings.HasSuffix(columns[at].Type, "]"):
		return "", errors.New("sql gives a list in each row; unnest it")
	}
	return names[at], nil
}

func (in *Reader) readQuery(ctx context.Context, add func(state.Listed) error) error {
	column, err := in.queryColumn(ctx)
	if err != nil {
		return err
	}
	result, err := in.Store.Query(ctx, in.SQL)
	if err != nil {
		return fmt.Errorf("sql: %w", err)
	}
	var rounding targets.RoundingCheck
	row, ofHandles := 0, targets.NamesHandles(in.Kind.Takes, column)
	err = result.EachText(ctx, column, func(text string) error {
		row++
		if text == "" {
			in.unnamed(0, 1)
			return nil
		}
		if ofHandles {
			text = targets.AsHandle(text)
		}
		listed, err := in.ParseTarget(text, in.Now)
		if err != nil {
			in.invalid("sql row "+strconv.Itoa(row), err.Error())
			return nil
		}
		rounding.Add(listed.Target)
		return add(listed)
	})
	if err == nil && !in.AllowRoundedIDs {
		err = rounding.Err()
	}
	return cmp.Or(err, result.Close())
}
