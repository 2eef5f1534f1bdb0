package state

import (
	"cmp"
	"context"
	"time"

	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/paging"
	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// Store is an open warehouse.
type Store interface {
	// With runs work on a session. Read does too, and repeats it if the tables were replaced meanwhile.
	With(ctx context.Context, work func(*duck.Session) error) error
	Read(ctx context.Context, work func(*duck.Session) error) error
}

// query returns a query's rows, from a session of its own.
func query[T any](ctx context.Context, store Store, sql string, args ...any) (rows []T, err error) {
	err = store.Read(ctx, func(s *duck.Session) (err error) {
		rows, err = duck.All[T](s, sql, args...)
		return err
	})
	return rows, err
}

// queryOne returns a query's first row, or the zero T if it has none.
func queryOne[T any](ctx context.Context, store Store, sql string, args ...any) (row T, err error) {
	rows, err := query[T](ctx, store, sql, args...)
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}

// records is the start of a query for a table's records.
func records[R Record]() string {
	var record R
	return "SELECT * EXCLUDE (" + schemas.PartColumn + ") FROM " + record.table().Name
}

// Known is all that is stored about one target. What is not stored is zero.
type Known struct {
	Fetch         Fetch
	Position      paging.Position
	UnavailableAt time.Time
	Failure       Failure
	// Shortfall and TweetCount are nil if there is none.
	Shortfall  *Shortfall
	TweetCount *TweetCount
	// Coverage holds a feed's ranges by endpoint, Halves a timeline's by half, and
	// Anchors its fixed times by age.
	Coverage, Halves map[string]interval.Set
	Anchors          map[time.Duration]time.Time
}

// ReadKnown returns what is stored about each of a kind's targets.
func ReadKnown(ctx context.Context, store Store, kind string, targets []string) (known map[string]*Known, err error) {
	err = store.Read(ctx, func(s *duck.Session) error {
		known = make(map[string]*Known)
		for _, target := range targets {
			known[target] = &Known{Coverage: map[string]interval.Set{}, Halves: map[string]interval.Set{}, Anchors: map[time.Duration]time.Time{}}
		}
		return cmp.Or(
			eachOf(s, kind, targets, func(f Fetch) { known[f.Target].Fetch = f }),
			eachOf(s, kind, targets, func(u Unavailable) { known[u.Target].UnavailableAt = u.CheckedAt }),
			eachOf(s, kind, targets, func(a Anchor) { known[a.Target].Anchors[time.Duration(a.AgeSeconds)*time.Second] = a.Since }),
			eachOf(s, kind, targets, func(c Coverage) {
				byEndpoint := known[c.Target].Coverage
				byEndpoint[c.Endpoint] = byEndpoint[c.Endpoint].Add(interval.Between(c.Since, c.Until))
			}),
			eachOf(s, kind, targets, func(c PartialCoverage) {
				byHalf := known[c.Target].Halves
				byHalf[c.Half] = byHalf[c.Half].Add(interval.Between(c.Since, c.Until))
			}),
			eachOf(s, kind, targets, func(c TweetCount) { known[c.Target].TweetCount = &c }),
			eachOf(s, kind, targets, func(short Shortfall) { known[short.Target].Shortfall = &short }),
			eachOf(s, kind, targets, func(f Failure) { known[f.Target].Failure = f }),
			eachOf(s, kind, targets, func(c Cursor) {
				// A restore from an upload that was cut can leave the cursor of a finished walk.
				if k := known[c.Target]; c.Query != "" || c.StartedAt.After(k.Fetch.FetchedAt) {
					k.Position = c.Position
				}
			}),
		)
	})
	return known, err
}

func eachOf[R Record](s *duck.Session, kind string, targets []string, use func(R)) error {
	return duck.Each(s, records[R]()+" WHERE kind = $1 AND target IN (SELECT unnest($2::VARCHAR[]))", use, kind, targets)
}

// ReadHandle returns what a handle last meant, or the zero Handle.
func ReadHandle(ctx context.Context, store Store, handle string) (Handle, error) {
	return queryOne[Handle](ctx, store, records[Handle]()+" WHERE handle = $1", handle)
}

// ReadSource returns where a source stands, or the zero Source if it has never run.
func ReadSource(ctx context.Context, store Store, name, kind string) (Source, error) {
	return queryOne[Source](ctx, store, records[Source]()+" WHERE source = $1 AND kind = $2", name, kind)
}
