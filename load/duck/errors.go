package duck

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/load/lock"
)

var lockHolder = regexp.MustCompile(`Conflicting lock is held in (.*?\(PID \d+\))`)

func explainLock(err error) error {
	if err == nil || !strings.Contains(err.Error(), "Could not set lock") {
		return err
	}
	holder := "another program"
	if match := lockHolder.FindStringSubmatch(err.Error()); match != nil {
		holder = match[1]
	}
	return lock.HeldBy(holder + ", which has sorsa.duckdb open; dashboards should use views.duckdb")
}

// DuckDB calls these I/O errors, as it does a bad checksum.
var machineTrouble = regexp.MustCompile(`(?i)no space left|quota exceeded|file too large|permission denied|read-only file system|too many open files|out of memory`)

// IsDamage reports whether err blames the DuckDB file. Giving a file up for a
// full disk would lose rows that were paid for.
func IsDamage(err error) bool {
	failure, fromDuckDB := errors.AsType[*duckdb.Error](err)
	return fromDuckDB && failure.Type != duckdb.ErrorTypeInterrupt && !IsOutOfMemory(err) && !machineTrouble.MatchString(err.Error())
}

// IsCorruption is the damage of bytes, and not of a table that was dropped or
// that this program's DuckDB cannot copy.
func IsCorruption(err error) bool {
	return IsDamage(err) && hasType(err, duckdb.ErrorTypeIO, duckdb.ErrorTypeSerialization, duckdb.ErrorTypeInternal, duckdb.ErrorTypeFatal)
}

func hasType(err error, types ...duckdb.ErrorType) bool {
	failure, fromDuckDB := errors.AsType[*duckdb.Error](err)
	return fromDuckDB && slices.Contains(types, failure.Type)
}
