// Package migrate reads a warehouse of any earlier format as today's.
//
// Tables are copied by name into those that schemas declares, so a new table or
// a new column needs no code here: it starts empty, or NULL. A step says only
// what else its format needs.
package migrate

import (
	"errors"
	"fmt"

	"sorsa-etl/load/archive"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

// step brings the format before it to its own. Its SQL sees today's tables and
// columns.
type step struct {
	format int
	// adds names its new tables and views. In an older file, such a name is a user's.
	adds []string
	// fills give new tables their first rows. Read-only commands see them too.
	fills []tableSQL
	// mends correct stored rows, after the fills. Each is an UPDATE or a DELETE.
	// It must leave alone what it has mended, since an upload that was cut short
	// leaves files of both formats, and the step then runs on them again.
	mends []tableSQL
	// rereads are mends that SQL cannot do: they parse stored text or archived responses again.
	rereads []func(*merge.Tx, archive.Archive) error
}

// tableSQL is a statement that changes a table, or the query that fills it. That
// gives the table's columns by name, without _part.
type tableSQL struct {
	table *schemas.Table
	sql   string
}

// steps has one entry for each format after the first, in order.
var steps = []step{
	{
		// Adds tweets.missing_since and users.missing_since.
		format: 2,
		adds: []string{
			"etl.audits", "etl.failures", "etl.jobs", "etl.origin", "etl.overlooked", "etl.partial_coverage", "etl.refetches", "etl.shortfalls", "etl.tweet_counts", "etl.wanted",
		},

		rereads: []func(*merge.Tx, archive.Archive) error{findEntitiesAgain, remerge},

		fills: []tableSQL{wantedOfFormat1, originOfFormat1, jobOfFormat1},
		mends: []tableSQL{
			sourcesOfFormat1Job,
			// A walk that ended far short is no baseline for gains. The next one takes its place.
			{schemas.Walks, "DELETE FROM etl.walks WHERE size < item_count * 4 // 5 AND item_count - size > 20"},
		},
	},
}

// ErrNewerFormat means that a later version of the program wrote the warehouse.
var ErrNewerFormat = errors.New("upgrade sorsa-etl to use it")

// Check refuses a format that this program does not know.
func Check(format int) error {
	if format > schemas.FormatVersion {
		return fmt.Errorf("the warehouse has format %d and this program knows only %d: %w", format, schemas.FormatVersion, ErrNewerFormat)
	}
	return nil
}
