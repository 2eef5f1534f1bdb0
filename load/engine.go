// Package load owns the warehouse: the DuckDB file, its Parquet copy, and the
// pipeline's stored state. It knows nothing of HTTP.
package load

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/schemas"
)

// catalog is the name under which the warehouse's tables are attached. Scratch
// tables live in the catalog "memory", and spill to disk.
const catalog = "sorsa"

// DuckDB's part of the memory. A writer also holds batches on the Go heap, so it
// gets less. Each thread needs its own buffers, so their number is capped too.
const (
	readerMemory = "400MB"
	writerMemory = "176MB"
	maxThreads   = 4
)

func threads() int { return min(runtime.GOMAXPROCS(0), maxThreads) }

// engine is one DuckDB instance.
type engine struct {
	db       *sql.DB
	spillDir string
	scratch  atomic.Int64
}

// startEngine opens an instance with nothing attached. It spills into a new
// folder under tempDir. The warehouse is attached by SQL because the driver
// would read its path as a URL.
func startEngine(tempDir string) (*engine, error) {
	connector, err := duckdb.NewConnector(fmt.Sprintf(
		"?autoinstall_known_extensions=false&autoload_known_extensions=false&memory_limit=%s&max_vacuum_tasks=2&allocator_flush_threshold=16MB&allocator_bulk_deallocation_flush_threshold=16MB&threads=%d",
		readerMemory, threads()), nil)
	if err != nil {
		return nil, fmt.Errorf("start DuckDB: %w", err)
	}
	e := &engine{db: sql.OpenDB(connector)}
	// A connection is never reused, since a session leaves temporary tables on it.
	e.db.SetMaxIdleConns(0)
	if e.spillDir, err = os.MkdirTemp(tempDir, "sorsa-etl-"); err == nil {
		err = e.exec("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; SET enable_external_file_cache = false; SET temp_directory = " + schemas.Literal(e.spillDir))
	}
	if err != nil {
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

func (e *engine) close() error {
	err := e.db.Close()
	if e.spillDir == "" {
		return err
	}
	return errors.Join(err, os.RemoveAll(e.spillDir))
}

func (e *engine) exec(statements string) error {
	_, err := e.db.ExecContext(context.Background(), statements)
	return err
}

func (e *engine) attach(path, name string, options ...string) error {
	statement := "ATTACH " + schemas.Literal(path) + " AS " + name
	if len(options) > 0 {
		statement += " (" + strings.Join(options, ", ") + ")"
	}
	return e.exec(statement)
}

// scratchName returns an unused name for a scratch table.
func (e *engine) scratchName() string { return fmt.Sprintf("memory.scratch_%d", e.scratch.Add(1)) }

// with runs work on a new session in a catalog.
func (e *engine) with(ctx context.Context, catalog string, work func(*session) error) error {
	s, err := e.session(ctx, catalog)
	if err != nil {
		return err
	}
	return errors.Join(work(s), s.close())
}
