// Package duck runs DuckDB: it starts an engine, gives out sessions, reads rows
// into structs, and runs users' queries. It knows nothing of a warehouse's folder.
package duck

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/schemas"
)

// Catalog is the name under which the warehouse's tables are attached. Scratch
// tables live in the catalog "memory", and spill to disk.
const Catalog = "sorsa"

// Engine is one DuckDB instance.
type Engine struct {
	Memory      *Memory
	db          *sql.DB
	checkpoints checkpoints
	scratch     atomic.Int64
}

// Start opens an instance with nothing attached. If it must spill, it makes a
// folder of its own under tempDir; with no tempDir, it uses memory instead. The
// warehouse is attached by SQL because the driver would read its path as a URL.
func Start(tempDir string) (*Engine, error) {
	connector, err := duckdb.NewConnector(fmt.Sprintf(
		"?autoinstall_known_extensions=false&autoload_known_extensions=false&max_vacuum_tasks=2&allocator_flush_threshold=16MB&allocator_bulk_deallocation_flush_threshold=16MB&threads=%d",
		threads()), nil)
	if err != nil {
		return nil, fmt.Errorf("start DuckDB: %w", err)
	}
	e := &Engine{db: sql.OpenDB(connector), checkpoints: checkpoints{threshold: DefaultCheckpointThreshold}}
	// A connection is never reused, since a session leaves temporary tables on it.
	e.db.SetMaxIdleConns(0)
	spillDir := ""
	if tempDir != "" {
		spillDir = filepath.Join(tempDir, rand.Text())
	}
	e.Memory, err = newMemory(e.db)
	if err == nil {
		err = e.Exec("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; SET enable_external_file_cache = false; SET temp_directory = " + schemas.Literal(spillDir))
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Close closes every attached file, and removes what was spilled.
func (e *Engine) Close() error { return e.db.Close() }

// Exec runs statements outside any session.
func (e *Engine) Exec(statements string) error {
	_, err := e.db.ExecContext(context.Background(), statements)
	return err
}

// Attach opens a database file under a name. If another program has the file
// open, the error is a *lock.HeldError.
func (e *Engine) Attach(path, name string, options ...string) error {
	statement := "ATTACH " + schemas.Literal(path) + " AS " + name
	if len(options) > 0 {
		statement += " (" + strings.Join(options, ", ") + ")"
	}
	return explainLock(e.Memory.Retry(func() error { return e.Exec(statement) }))
}

// Session opens a connection to Catalog. The end of ctx interrupts its
// statements, so a session that must see a commit through has one that never ends.
func (e *Engine) Session(ctx context.Context) (*Session, error) {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	s := &Session{Engine: e, ctx: ctx, conn: conn}
	if err := s.Exec("USE " + Catalog); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// With runs work on a new session.
func (e *Engine) With(ctx context.Context, work func(*Session) error) error {
	s, err := e.Session(ctx)
	if err != nil {
		return err
	}
	return errors.Join(work(s), s.Close())
}
