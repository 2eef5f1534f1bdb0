package duck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/duckdb/duckdb-go/v2"
)

// Receiver takes the result of a user's query while it runs.
type Receiver interface {
	// Begin comes before the rows. If it comes again, the query has started over.
	Begin(Heading) error
	// Rows gets the next rows, which are valid until it returns.
	Rows(Chunk) error
}

// Heading is what is known of a result before its rows.
type Heading struct {
	// Columns have their types as the driver names them.
	Columns []Column
	// Repeatable says that the query only scans and filters, so that a second try gives its rows in the same order.
	Repeatable bool
}

// Chunk is some rows of a result. Several goroutines may read it at once.
type Chunk struct {
	data *duckdb.DataChunk
	Len  int
}

// Value returns one cell.
func (c Chunk) Value(column, row int) (any, error) { return c.data.GetValue(column, row) }

// noLimit is the largest LIMIT that DuckDB takes.
const noLimit = 1 << 62

// Stream runs a user's SELECT, and passes on at most this many rows; 0 is all. The
// driver would hold a whole result in memory, so the rows are given to a function instead.
// It is for an engine that only reads.
func Stream(s *Session, query string, most int64, to Receiver) error {
	from, err := asTable(s, query)
	if err != nil {
		return err
	}
	columns, err := driverColumns(s, from)
	if err != nil {
		return err
	}
	name, function := fmt.Sprintf("receive_%d", s.Engine.scratch.Add(1)), &receiveFunction{to: to, columns: len(columns)}
	heading := Heading{columns, onlyScans(s, from)}
	if err := cmp.Or(function.begin(heading), duckdb.RegisterScalarUDF(s.conn, name, function)); err != nil {
		return err
	}
	// A scan has work for only one thread, and a second would spin while it waits.
	if heading.Repeatable {
		if err := s.Exec("SET threads = 1"); err != nil {
			return err
		}
		defer func() { _ = s.Exec(fmt.Sprintf("SET threads = %d", threads())) }()
	}
	// Any LIMIT makes one thread take the rows, if they have an order.
	err = s.Exec(fmt.Sprintf("SELECT count(%s(*COLUMNS(*))) FROM (FROM %s LIMIT %d)", name, from, cmp.Or(most, noLimit)))
	function.mu.Lock()
	defer function.mu.Unlock()
	return cmp.Or(function.err, err)
}

func driverColumns(s *Session, from string) (columns []Column, err error) {
	rows, err := s.conn.QueryContext(s.ctx, "SELECT * FROM "+from+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	types, err := rows.ColumnTypes()
	for _, t := range types {
		columns = append(columns, Column{t.Name(), t.DatabaseTypeName()})
	}
	return columns, cmp.Or(err, rows.Err())
}

var (
	planOperator      = regexp.MustCompile(`"name": "(\w+)`)
	scanningOperators = []string{"SEQ_SCAN", "READ_PARQUET", "RANGE", "FILTER", "PROJECTION", "UNNEST", "STREAMING_LIMIT", "LIMIT"}
)

// onlyScans is false for a query that DuckDB will not explain, such as some PIVOTs.
func onlyScans(s *Session, from string) bool {
	plan, err := One[struct{ ExplainKey, ExplainValue string }](s, "EXPLAIN (FORMAT json) FROM "+from)
	operators := planOperator.FindAllStringSubmatch(plan.ExplainValue, -1)
	return err == nil && operators != nil && !slices.ContainsFunc(operators, func(m []string) bool { return !slices.Contains(scanningOperators, m[1]) })
}

// receiveFunction is an SQL function that hands its arguments to a Receiver.
type receiveFunction struct {
	to      Receiver
	columns int
	// mu is for rows without an order, which several threads give at once.
	mu sync.Mutex
	// err is the receiver's, of which DuckDB would keep only the text.
	err error
}

func (f *receiveFunction) begin(heading Heading) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.to.Begin(heading)
}

func (*receiveFunction) Config() duckdb.ScalarFuncConfig {
	// These fail only for nested types.
	anyType, _ := duckdb.NewTypeInfo(duckdb.TYPE_ANY)
	boolean, _ := duckdb.NewTypeInfo(duckdb.TYPE_BOOLEAN)
	return duckdb.ScalarFuncConfig{VariadicTypeInfo: anyType, ResultTypeInfo: boolean, Volatile: true, SpecialNullHandling: true}
}

var errColumnsChanged = errors.New("the query's columns changed while it ran")

func (f *receiveFunction) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: func(_ context.Context, state *duckdb.ChunkIteratorState) error {
		data := state.GetInputChunk()
		if data.ColumnCount() != f.columns {
			return errColumnsChanged
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.err = f.to.Rows(Chunk{data, data.GetSize()})
		return f.err
	}}
}
