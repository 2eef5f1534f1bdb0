// Package schemas declares every table of the warehouse once, as an Arrow
// schema. The DDL, the decoders, the merge statements, the Parquet metadata and
// the table reference all derive from these declarations.
package schemas

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// FormatVersion is the layout of the warehouse that this program writes.
// Each has a step in load/migrate.
const FormatVersion = 2

// PartColumn ends every table. It names the Parquet file that holds the row,
// and never changes, so a row cannot be in two files at once.
const PartColumn = "_part"

const partComment = "Number of the Parquet file that holds the row. Bookkeeping only."

// Merge says how an incoming row meets the stored rows that have its key.
type Merge int

const (
	// Replace keeps the last row.
	Replace Merge = iota
	// KeepFirst keeps the first row.
	KeepFirst
	// Entity keeps the newest value of each column, and feeds a history table.
	Entity
	// Changes keeps the rows that differ from the one before them in time.
	Changes
	// Spell extends the open spell, or opens a new one.
	Spell
	// Ranges joins time ranges that touch.
	Ranges
)

// Table is one table of the warehouse.
type Table struct {
	Name    string
	Comment string
	Schema  *arrow.Schema
	// Columns restates Schema in the form that the hot paths read.
	Columns []Column
	Merge   Merge
	// KeyLen leading columns gather the rows that Merge looks at together.
	KeyLen int
	// PartRows is how many rows one Parquet file takes.
	PartRows int64
	// History receives the changes of an Entity table.
	History *Table
	// FullOnly names a column of an Entity table that only a full copy has.
	FullOnly string
	// NoParts marks a table that is not published in parts, and lacks PartColumn.
	NoParts bool
}

// Rows in one Parquet file. Smaller files make a scattered update cheaper to
// publish; larger ones make a scan faster.
const (
	wideRows   = 61_440
	narrowRows = 245_760
)

func declare(t Table, fields ...arrow.Field) *Table {
	t.Schema = arrow.NewSchema(fields, nil)
	for _, field := range t.Schema.Fields() {
		t.Columns = append(t.Columns, columnOf(field))
	}
	if t.PartRows == 0 {
		t.PartRows = narrowRows
	}
	return &t
}

// Index returns the position of a column. An unknown name is a programming
// error, and panics.
func (t *Table) Index(name string) int {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("table %s has no column %s", t.Name, name))
	}
	return i
}

// NewRow returns a row that starts with cells and is NULL after them.
func (t *Table) NewRow(cells ...Cell) Row {
	row := make(Row, len(t.Columns))
	copy(row, cells)
	return row
}

// UniqueLen is how many leading columns no two rows share.
func (t *Table) UniqueLen() int {
	switch t.Merge {
	case Changes, Spell, Ranges:
		return t.KeyLen + 1
	default:
		return t.KeyLen
	}
}

// Unique names the columns that no two rows share.
func (t *Table) Unique() []string { return Names(t.Columns[:t.UniqueLen()]) }

// Names lists the names of columns.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// Data lists the tables of collected data. A table comes after those that it
// refers to, and is published in this order.
var Data = []*Table{
	Users, UserHistory, Tweets, TweetHistory, TweetSources, UserSources,
	Follows, Retweeters, ListMembers, ListFollowers, CommunityMembers,
	Scores, ScoreChanges, FollowerStats, TopFollowers, TopFollowing, NewFollows,
	UserAbout, Articles, Trends, Spaces, Checks,
}

// State lists the pipeline's own tables. Cursors come after what a finished
// walk leaves behind, so a copy that stops halfway never forgets both.
var State = []*Table{
	Origin, Jobs, Rejects, Sources, Wanted, Targets, Handles, Anchors, Unavailable, Failures, Shortfalls, Audits, Overlooked, Walks,
	PartialCoverage, Coverage, TweetCounts, Fetches, Cursors, Refetches, Spend, Runs,
}

// All lists every published table but the responses, data before state.
var All = slices.Concat(Data, State)

// TableNamed returns one of All, or nil.
func TableNamed(name string) *Table {
	if i := slices.IndexFunc(All, func(t *Table) bool { return t.Name == name }); i >= 0 {
		return All[i]
	}
	return nil
}
