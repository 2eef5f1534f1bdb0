package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/load"
	"sorsa-etl/schemas"
)

// target is one target of a source, with what the warehouse knows of it.
type target struct {
	load.Due
	// account is its profile, if this run has looked that up.
	account extract.Account

	fetchedAt time.Time
	// fetchedCount is its count at the last fetch, and count the latest known.
	fetchedCount, count schemas.Cell
	floor               schemas.Cell
	unavailableAt       time.Time
	cursor              extract.Cursor
	cursorCount         schemas.Cell
	// coverage holds a feed's ranges by endpoint, and anchors its ages in seconds.
	coverage map[string]interval.Set
	anchors  map[int64]time.Time
	// limitedSince is where a feed's stored tweets reach the source's limit, or 0.
	limitedSince int64
	// readInRun is what another source has just read of the same feed.
	readInRun interval.Set
}

// id is the account, tweet or list that the target starts with, or 0.
func (t *target) id() int64 {
	digits, _, _ := strings.Cut(t.Target, " ")
	id, _ := strconv.ParseInt(digits, 10, 64)
	return id
}

// name is how the user would know the target.
func (t *target) name() string { return cmp.Or(t.Given, t.Target) }

func (t *target) covered() interval.Set {
	all := slices.Clone(t.readInRun)
	for _, set := range t.coverage {
		all = append(all, set...)
	}
	return interval.Union(all...)
}

// stateKey is the leading cells of a row of state.
func stateKey(kind *Kind, target string, rest ...schemas.Cell) []schemas.Cell {
	return append([]schemas.Cell{schemas.Text(kind.Name), schemas.Text(target)}, rest...)
}

// stateReaders say what each table's row means. The cells follow kind and target.
var stateReaders = []struct {
	table    *schemas.Table
	feedOnly bool
	read     func(t *target, c schemas.Row)
}{
	{schemas.Fetches, false, func(t *target, c schemas.Row) { t.fetchedAt, t.fetchedCount, t.floor = c[0].Time(), c[1], c[2] }},
	{schemas.Unavailable, false, func(t *target, c schemas.Row) { t.unavailableAt = c[1].Time() }},
	{schemas.Cursors, false, readCursor},
	{schemas.Anchors, true, func(t *target, c schemas.Row) { t.anchors[c[0].Int] = c[1].Time() }},
	{schemas.Coverage, true, func(t *target, c schemas.Row) {
		t.coverage[c[0].Text] = t.coverage[c[0].Text].Add(interval.Between(c[1].Time(), c[2].Time()))
	}},
}

func readCursor(t *target, c schemas.Row) {
	// A restore from an upload that was cut can leave the cursor of a finished walk.
	if c[1].Time().After(t.fetchedAt) {
		t.cursor = extract.Cursor{
			Next: c[0].Text, StartedAt: c[1].Time(), Pages: c[2].Int, Items: c[3].Int, Frontier: second(c[5]), Until: second(c[6]),
			IdlePages: c[7].Int, Restarts: c[8].Int, Stopped: c[9].Text,
		}
		t.cursorCount = c[4]
	}
}

func cursorRow(kind *Kind, t *target, c *extract.Cursor) schemas.Change {
	return schemas.Cursors.Put(stateKey(kind, t.Target,
		schemas.Text(c.Next), schemas.Time(c.StartedAt), schemas.Int(c.Pages), schemas.Int(c.Items), t.cursorCount,
		secondCell(c.Frontier), secondCell(c.Until), schemas.Int(c.IdlePages), schemas.Int(c.Restarts), schemas.Text(c.Stopped))...)
}

func handleRow(handle string, id int64, resolvedAt time.Time) schemas.Change {
	return schemas.Handles.Put(schemas.Text(handle), schemas.Int(id), schemas.Time(resolvedAt))
}

func coverageRow(kind *Kind, t *target, endpoint string, r interval.Range) schemas.Change {
	return schemas.Coverage.Put(stateKey(kind, t.Target, schemas.Text(endpoint),
		schemas.Time(interval.Time(r.Since)), schemas.Time(interval.Time(r.Until)))...)
}

// second and secondCell convert between a time and seconds, where 0 is NULL.
func second(c schemas.Cell) int64 { return c.Int / 1e6 }

func secondCell(second int64) schemas.Cell {
	return schemas.Cell{Int: second * 1e6, Known: second != 0}
}

// readState fills in what the warehouse knows of targets.
func (p policy) readState(ctx context.Context, store *load.Store, targets []*target) error {
	kind := p.Kind
	byName := make(map[string][]*target)
	var keys []schemas.Row
	for _, t := range targets {
		*t = target{Due: t.Due, account: t.account, coverage: make(map[string]interval.Set), anchors: make(map[int64]time.Time)}
		byName[t.Target], keys = append(byName[t.Target], t), append(keys, stateKey(kind, t.Target))
	}
	if err := readHandleAnchors(ctx, store, kind, targets); err != nil {
		return err
	}
	for _, reader := range stateReaders {
		if reader.feedOnly && kind.Family != Feed {
			continue
		}
		rows, err := store.Rows(ctx, reader.table, keys)
		if err != nil {
			return err
		}
		for _, row := range rows {
			for _, t := range byName[row[1].Text] {
				reader.read(t, row[2:])
			}
		}
	}
	if kind.Family == Feed {
		return p.readLimits(ctx, store, targets)
	}
	return readCounts(ctx, store, kind, targets)
}

// readHandleAnchors gives each account the ages that were fixed while it was only
// a handle. Its own, which are read after these, take their place.
func readHandleAnchors(ctx context.Context, store *load.Store, kind *Kind, targets []*target) error {
	byHandle := make(map[string]*target)
	var keys []schemas.Row
	for _, t := range targets {
		if kind.Family == Feed && isHandle(t.Given) {
			byHandle[t.Given], keys = t, append(keys, stateKey(kind, t.Given))
		}
	}
	rows, err := store.Rows(ctx, schemas.Anchors, keys)
	for _, row := range rows {
		byHandle[row[1].Text].anchors[row[2].Int] = row[3].Time()
	}
	return err
}

// readLimits counts stored tweets towards a feed's limit, so that running it
// again buys what is new and not the next pages down.
func (p policy) readLimits(ctx context.Context, store *load.Store, targets []*target) error {
	if p.Limit == 0 || p.Refetch || len(targets) == 0 {
		return nil
	}
	untils := make(map[string]time.Time)
	for _, t := range targets {
		untils[t.Target] = interval.Time(p.wanted(p.windowOf(t)).Until)
	}
	nth, err := store.NthNewest(ctx, p.Kind.Name, untils, p.Limit)
	for _, t := range targets {
		if at, ok := nth[t.Target]; ok {
			t.limitedSince = at.Unix() + 1
		}
	}
	return err
}

func readCounts(ctx context.Context, store *load.Store, kind *Kind, targets []*target) error {
	if kind.Count == "" || len(targets) == 0 {
		return nil
	}
	ids := make([]int64, len(targets))
	for i, t := range targets {
		ids[i] = t.id()
	}
	counts, err := store.Counts(ctx, kind.countTable(), kind.Count, ids)
	for _, t := range targets {
		count, known := counts[t.id()]
		t.count = schemas.Cell{Int: count, Known: known}
	}
	return err
}
