// Package state is the one home of what the pipeline remembers between runs:
// cursors, coverage, fetches, spend and the like. Each table's row is a struct
// whose fields are matched to the columns by name.
package state

import (
	"time"

	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/paging"
	"sorsa-etl/internal/targets"
	"sorsa-etl/schemas"
)

// Record is a row of one of the tables in schemas.State, which describe the fields.
type Record interface{ table() *schemas.Table }

// Put returns the change that stores a record.
func Put[R Record](record R) schemas.Change { return schemas.Put(record.table(), record) }

// Remove returns the change that deletes the records with this one's key.
func Remove[R Record](record R) schemas.Change { return schemas.Remove(record.table(), record) }

// Key names one target of one kind.
type Key struct {
	Kind   string `json:"kind"`
	Target string `json:"target"`
}

// ID returns the id that the target starts with, or 0.
func (k Key) ID() int64 { return targets.FromKey(k.Target, targets.Account, targets.Query).ID }

// Fetch is a target's last complete fetch.
type Fetch struct {
	Key
	FetchedAt                 time.Time
	ItemCount                 *int64
	TimelineFloor, DoubtedEnd time.Time
	Found                     *int64
}

// Cursor is a target's unfinished walk.
type Cursor struct {
	Key
	paging.Position
}

// Coverage is a range of a feed that one endpoint has given whole.
type Coverage struct {
	Key
	Endpoint     string
	Since, Until time.Time
}

// Covering returns the record of a range.
func Covering(key Key, endpoint string, r interval.Range) Coverage {
	return Coverage{Key: key, Endpoint: endpoint, Since: interval.Time(r.Since), Until: interval.Time(r.Until)}
}

// PartialCoverage is a range of a timeline of which one half is read.
type PartialCoverage struct {
	Key
	Half         string
	Since, Until time.Time
}

// HalfCovering returns the record of a range.
func HalfCovering(key Key, half string, r interval.Range) PartialCoverage {
	return PartialCoverage{Key: key, Half: half, Since: interval.Time(r.Since), Until: interval.Time(r.Until)}
}

// TweetCount is what a timeline's profile counted when it was last read.
type TweetCount struct {
	Key
	Tweets           int64
	CountedAt, Since time.Time
	Exact            bool
}

// Shortfall is a target that stayed far below its known size.
type Shortfall struct {
	Key
	Expected  *int64    `json:"expected"`
	Found     int64     `json:"found"`
	CheckedAt time.Time `json:"checked_at"`
}

// Failure is a target whose last fetch failed.
type Failure struct {
	Key
	Reason   string    `json:"reason"`
	Failures int64     `json:"failures"`
	FailedAt time.Time `json:"failed_at"`
}

// Anchor is the time that an age such as 7d was fixed to for a feed.
type Anchor struct {
	Key
	AgeSeconds int64
	Since      time.Time
}

// Unavailable is a target that the API would not give.
type Unavailable struct {
	Key
	Reason    string    `json:"reason"`
	CheckedAt time.Time `json:"checked_at"`
}

// Handle is the account that a handle meant.
type Handle struct {
	Handle     string
	UserID     int64
	ResolvedAt time.Time
}

// SourceTarget says that a source lists a target, or once did.
type SourceTarget struct {
	Source string
	Key
	Listed, NoReplies bool
	Since, Until      time.Time
}

// Wanted is a range that a source has wanted of a feed.
type Wanted struct {
	Source string
	Key
	Since, Until time.Time
}

// Wanting returns the record of a range.
func Wanting(source string, key Key, r interval.Range) Wanted {
	return Wanted{Source: source, Key: key, Since: interval.Time(r.Since), Until: interval.Time(r.Until)}
}

func (Wanted) table() *schemas.Table { return schemas.Wanted }

// Source is where a source's last run left it.
type Source struct {
	Source, Kind                      string
	FirstRunAt, LastRunAt, CompleteAt time.Time
	PausedSince                       time.Time
	Targets, TargetsLeft              int64
	Job                               string
	RetiredAt                         time.Time
	AgeSeconds                        int64
	Since                             time.Time
}

// Run is one run. The fields from FinishedAt on are unset until it ends.
type Run struct {
	ID                             int64
	Command, Version               string
	StartedAt                      time.Time
	DayBudget, MonthBudget         *int64
	FinishedAt                     time.Time
	Status, Reason                 string
	Requests, NewRows, UpdatedRows *int64
}

// Spend is the requests of one UTC day, and of its last minute that had any.
type Spend struct {
	Day, Minute              time.Time
	Requests, MinuteRequests int64
}

// Reject is an item of a response that could not be read.
type Reject struct {
	Digest               string
	Position, ResponseID int64
	Key
	Reason string
}

func (Fetch) table() *schemas.Table           { return schemas.Fetches }
func (Cursor) table() *schemas.Table          { return schemas.Cursors }
func (Coverage) table() *schemas.Table        { return schemas.Coverage }
func (PartialCoverage) table() *schemas.Table { return schemas.PartialCoverage }
func (TweetCount) table() *schemas.Table      { return schemas.TweetCounts }
func (Shortfall) table() *schemas.Table       { return schemas.Shortfalls }
func (Failure) table() *schemas.Table         { return schemas.Failures }
func (Anchor) table() *schemas.Table          { return schemas.Anchors }
func (Unavailable) table() *schemas.Table     { return schemas.Unavailable }
func (Handle) table() *schemas.Table          { return schemas.Handles }
func (SourceTarget) table() *schemas.Table    { return schemas.Targets }
func (Source) table() *schemas.Table          { return schemas.Sources }
func (Run) table() *schemas.Table             { return schemas.Runs }
func (Spend) table() *schemas.Table           { return schemas.Spend }
func (Reject) table() *schemas.Table          { return schemas.Rejects }
