package duck

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"runtime"
	"sync"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/dustin/go-humanize"
)

// DuckDB's part of the memory in ordinary work. A writer also holds batches on the
// Go heap, so it gets less. Each thread needs its own buffers, so their number is
// capped too.
const (
	readerMemory = 400_000_000
	writerMemory = 176_000_000
	maxThreads   = 4
)

func threads() int { return min(runtime.GOMAXPROCS(0), maxThreads) }

// Memory is an engine's limit. DuckDB fills whatever it is given with cached
// blocks, so the limit stays low, and is raised only for work that needs more.
type Memory struct {
	db *sql.DB
	// most is DuckDB's own default, which follows the machine and the container.
	most int64

	mu sync.Mutex
	// The limit is the sum of these three.
	ordinary, reserved, borrowed int64
	// working counts the calls of Retry that are running.
	working int
}

func newMemory(db *sql.DB) (*Memory, error) {
	var setting string
	if err := db.QueryRowContext(context.Background(), "SELECT current_setting('memory_limit')").Scan(&setting); err != nil {
		return nil, err
	}
	most, err := humanize.ParseBytes(setting)
	if err != nil {
		return nil, err
	}
	m := &Memory{db: db, most: int64(most), ordinary: readerMemory}
	return m, m.apply()
}

func (m *Memory) sum() int64 { return min(m.ordinary+m.reserved+m.borrowed, m.most) }

func (m *Memory) apply() error {
	_, err := m.db.ExecContext(context.Background(), fmt.Sprintf("SET memory_limit = '%dB'", m.sum()))
	return err
}

// Limit returns the present limit in bytes.
func (m *Memory) Limit() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sum()
}

// Reserve keeps the limit at least this many bytes above the ordinary one.
func (m *Memory) Reserve(bytes int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if bytes <= m.reserved {
		return nil
	}
	m.reserved = bytes
	return m.apply()
}

// IsExhausted reports whether the machine allows no higher limit than this.
func (m *Memory) IsExhausted(limit int64) bool { return limit >= m.most }

// Retry runs work, and again with twice the memory for as long as it runs out and
// the machine has more. Work that fails must leave nothing behind.
func (m *Memory) Retry(work func() error) error {
	m.begin()
	defer m.end()
	for {
		limit := m.Limit()
		err := work()
		if !IsOutOfMemory(err) || m.IsExhausted(limit) || m.double(limit) != nil {
			return err
		}
	}
}

func (m *Memory) begin() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.working++
}

// double fails if the lack of memory has left DuckDB unusable.
func (m *Memory) double(limit int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.borrowed = max(m.borrowed, 2*limit-m.ordinary-m.reserved)
	return m.apply()
}

func (m *Memory) end() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.working--
	if m.working > 0 || m.borrowed == 0 {
		return
	}
	borrowed := m.borrowed
	m.borrowed = 0
	if m.apply() != nil {
		// More is still in use, so DuckDB has kept the higher limit.
		m.borrowed = borrowed
	}
}

// LimitForLoading leaves memory and cores to the transformers. A DuckDB thread
// that waits for a core spins.
func (m *Memory) LimitForLoading() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ordinary = writerMemory
	if _, err := m.db.ExecContext(context.Background(), fmt.Sprintf("SET threads = %d", max(1, threads()/2))); err != nil {
		return err
	}
	return m.apply()
}

// A commit, a checkpoint and an appender pass on only the words of their cause.
var lackOfMemory = regexp.MustCompile(`(failed to pin block|could not allocate block|failed to allocate data) of size`)

// IsOutOfMemory reports whether DuckDB reached its limit.
func IsOutOfMemory(err error) bool {
	return hasType(err, duckdb.ErrorTypeOutOfMemory) || err != nil && lackOfMemory.MatchString(err.Error())
}
