package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
)

// input reads a source's targets into a list.
type input struct {
	source *Source
	store  *load.Store
	stdin  io.Reader
	now    time.Time
	// report takes the invalid lines and the empty cells.
	report *SourceSummary

	valid int64
}

// read stores every target. Its error is the user's mistake.
func (in *input) read(ctx context.Context) (*load.List, error) {
	list, err := in.store.NewList(ctx, func(add func(load.Listed) error) error {
		counted := func(l load.Listed) error { in.valid++; return add(l) }
		if err := in.readArguments(counted); err != nil {
			return err
		}
		switch {
		case in.source.File != "":
			return in.readFile(counted)
		case in.source.SQL != "":
			return in.readQuery(ctx, counted)
		}
		return nil
	})
	if err == nil && in.valid == 0 && in.source.File != "" {
		err = fmt.Errorf("%s lists no target; each should be %s", in.source.File, in.source.Kind.Takes.Help())
		if problems := in.report.Problems; len(problems) > 0 {
			err = fmt.Errorf("%w (%s: %s)", err, problems[0].Target, problems[0].Reason)
		}
	}
	return list, err
}

func (in *input) readArguments(add func(load.Listed) error) error {
	for _, text := range in.source.Targets {
		listed, err := in.source.parseTarget(text, in.now)
		if err == nil {
			err = add(listed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *input) readFile(add func(load.Listed) error) error {
	s := in.source
	file := targets.File{Path: s.File, Column: s.Column, Stdin: in.stdin, AllowRoundedIDs: s.AllowRoundedIDs}
	report, err := targets.Read(s.Kind.Takes, file, func(canonical string) error {
		listed, err := s.listed(canonical, in.now)
		if err != nil {
			in.invalid(s.File, err)
			return nil
		}
		return add(listed)
	})
	in.report.InvalidLines += int64(report.Invalid)
	in.report.EmptyCells += int64(report.Empty)
	for _, p := range report.Problems {
		in.report.addProblem("invalid", s.File+" line "+strconv.Itoa(p.Line), p.Reason)
	}
	return err
}

func (in *input) invalid(where string, err error) {
	in.report.InvalidLines++
	in.report.addProblem("invalid", where, err.Error())
}

// queryColumn checks the source's SQL without running it, and returns the column
// that holds the targets.
func (in *input) queryColumn(ctx context.Context) (string, error) {
	columns, err := in.store.Columns(ctx, in.source.SQL)
	var names, types []string
	for _, column := range columns {
		names, types = append(names, column.Name), append(types, column.Type)
	}
	if err != nil {
		return "", fmt.Errorf("sql: %w", err)
	}
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, cmp.Or(in.source.Column, names[0])) })
	switch {
	case at < 0 || in.source.Column == "" && len(names) > 1:
		return "", fmt.Errorf("sql gives the columns %s: select one, or name it as the column", strings.Join(names, ", "))
	case types[at] == "DOUBLE" || types[at] == "FLOAT":
		return "", errors.New("sql gives a floating-point column, which rounds ids; select the id itself")
	case strings.HasSuffix(types[at], "]"):
		return "", errors.New("sql gives a list in each row; unnest it")
	}
	return names[at], nil
}

func (in *input) readQuery(ctx context.Context, add func(load.Listed) error) error {
	column, err := in.queryColumn(ctx)
	if err != nil {
		return err
	}
	result, err := in.store.Query(ctx, in.source.SQL, 0)
	if err != nil {
		return fmt.Errorf("sql: %w", err)
	}
	var rounding targets.RoundingCheck
	row := 0
	err = result.EachText(ctx, column, func(text string) error {
		if row++; text == "" {
			in.report.EmptyCells++
			return nil
		}
		if isHandleColumn(column) && in.source.Kind.Takes == targets.Account && !isHandle(text) && !strings.Contains(text, "/") {
			text = "@" + text // an all-digit handle is not an id
		}
		listed, err := in.source.parseTarget(text, in.now)
		if err != nil {
			in.invalid("sql row "+strconv.Itoa(row), err)
			return nil
		}
		rounding.Add(listed.Target)
		return add(listed)
	})
	if err == nil && !in.source.AllowRoundedIDs {
		err = rounding.Err()
	}
	return cmp.Or(err, result.Close())
}

func isHandleColumn(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "username") || strings.HasSuffix(name, "handle")
}
