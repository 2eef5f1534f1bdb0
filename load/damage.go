package load

import (
	"errors"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// DuckDB calls these I/O errors, as it does a bad checksum.
var machineTrouble = regexp.MustCompile(`(?i)no space left|quota exceeded|file too large|permission denied|read-only file system|too many open files|out of memory`)

// isDamage reports whether err blames the DuckDB file. Giving a file up for a
// full disk would lose rows that were paid for.
func isDamage(err error) bool {
	failure, fromDuckDB := errors.AsType[*duckdb.Error](err)
	return fromDuckDB && failure.Type != duckdb.ErrorTypeInterrupt && !machineTrouble.MatchString(err.Error())
}

// isCorruption is the damage of bytes, and not of a table that was dropped or
// that this program's DuckDB cannot copy.
func isCorruption(err error) bool {
	failure, _ := errors.AsType[*duckdb.Error](err)
	return isDamage(err) && slices.Contains(
		[]duckdb.ErrorType{duckdb.ErrorTypeIO, duckdb.ErrorTypeSerialization, duckdb.ErrorTypeInternal, duckdb.ErrorTypeFatal}, failure.Type)
}

// setDamagedAside keeps a file that could not be read in full, for whatever
// only it holds.
func (f Folder) setDamagedAside(log *slog.Logger, damage error) error {
	aside := f.database() + ".damaged-" + time.Now().UTC().Format("20060102-150405")
	log.Warn("the old file cannot be read in full, so tables of your own may be missing, and what it had not published will be fetched again",
		"kept_as", aside, "error", damage)
	if err := os.Rename(f.database(), aside); err != nil || !exists(f.database()+".wal") {
		return err
	}
	return os.Rename(f.database()+".wal", aside+".wal")
}
