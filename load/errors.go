// Package load opens a warehouse, and loads pages into it: the DuckDB file, its
// Parquet copy, and the archive of responses. It knows no HTTP API.
package load

import (
	"errors"
	"fmt"

	"sorsa-etl/load/duck"
	"sorsa-etl/load/lock"
	"sorsa-etl/load/migrate"
	"sorsa-etl/load/publish"
)

// ErrNoWarehouse means that a command that only reads found nothing to read.
var ErrNoWarehouse = errors.New("give its folder with --warehouse (a job's is beside its file), or make one with pull, run, import or demo")

// IsHeld reports whether err means that another process has the warehouse or a
// destination, so that the same command can succeed later.
func IsHeld(err error) bool {
	_, held := errors.AsType[*lock.HeldError](err)
	return held || errors.Is(err, publish.ErrLeaseLost)
}

// IsMistake reports whether err comes from what the user asked for.
func IsMistake(err error) bool {
	_, badQuery := errors.AsType[*duck.QueryError](err)
	return badQuery || errors.Is(err, ErrNoWarehouse) || errors.Is(err, migrate.ErrNewerFormat) ||
		errors.Is(err, publish.ErrBadURL) || errors.Is(err, publish.ErrOtherWarehouse)
}

// ExplainDamage adds the remedy to an error that blames the DuckDB file.
func ExplainDamage(action string, err error) error {
	if !duck.IsDamage(err) {
		return err
	}
	return fmt.Errorf("%s sorsa.duckdb: %w; if the file is damaged, `sorsa-etl rebuild` makes it again from parquet/", action, err)
}
