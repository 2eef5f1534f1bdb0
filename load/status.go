package load

import (
	"context"
	"time"

	"sorsa-etl/internal/interval"
	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// Status is where a warehouse stands. Its JSON form is a contract with users.
type Status struct {
	Warehouse string `json:"warehouse"`
	// AsOf is set when a run holds the warehouse, and this comes from Parquet.
	AsOf        *time.Time       `json:"as_of"`
	Rows        map[string]int64 `json:"rows"`
	Sources     []SourceStatus   `json:"sources"`
	Unfinished  []Unfinished     `json:"unfinished"`
	Unavailable []Unavailable    `json:"unavailable"`
	// UnfinishedCount and UnavailableCount are the totals, of which the lists hold the first.
	UnfinishedCount  int64       `json:"unfinished_count"`
	UnavailableCount int64       `json:"unavailable_count"`
	Spend            SpendStatus `json:"spend"`
	Runs             []RunStatus `json:"runs"`
}

// SourceStatus is where one source stands.
type SourceStatus struct {
	Name        string     `json:"name"`
	Kind        string     `json:"kind"`
	Targets     int64      `json:"targets"`
	TargetsLeft int64      `json:"targets_left"`
	LastRunAt   time.Time  `json:"last_run_at"`
	CompleteAt  *time.Time `json:"complete_at"`
	// LagSeconds is the time since a run last left nothing undone, or else since the first run.
	LagSeconds int64 `json:"lag_seconds"`
	// Wanted spans the ranges of a feed's targets; Gaps is where any of them lacks coverage.
	Wanted *Span  `json:"wanted,omitempty"`
	Gaps   []Span `json:"gaps,omitempty"`
}

// Span is a half-open range of time.
type Span struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

func spanOf(r interval.Range) Span { return Span{interval.Time(r.Since), interval.Time(r.Until)} }

// Unfinished is a walk that a later run continues.
type Unfinished struct {
	Kind      string    `json:"kind"`
	Target    string    `json:"target"`
	StartedAt time.Time `json:"started_at"`
	Items     int64     `json:"items"`
	Expected  *int64    `json:"expected"`
	Stopped   string    `json:"stopped,omitempty"`
}

// Unavailable is a target that the API would not give.
type Unavailable struct {
	Kind      string    `json:"kind"`
	Target    string    `json:"target"`
	Reason    string    `json:"reason"`
	CheckedAt time.Time `json:"checked_at"`
}

// SpendStatus is recent spend beside the budgets of the last run that had any.
type SpendStatus struct {
	Days        []DaySpend `json:"days"`
	Month       int64      `json:"month"`
	DayBudget   *int64     `json:"day_budget"`
	MonthBudget *int64     `json:"month_budget"`
}

// DaySpend is the requests of one UTC day.
type DaySpend struct {
	Day      string `json:"day"`
	Requests int64  `json:"requests"`
}

// RunStatus is one run.
type RunStatus struct {
	StartedAt time.Time `json:"started_at"`
	Command   string    `json:"command"`
	// Status is unfinished for a run that is going on, or was killed.
	Status   string `json:"status"`
	Reason   string `json:"reason,omitempty"`
	Requests int64  `json:"requests"`
	NewRows  int64  `json:"new_rows"`
}

// Status reads where the warehouse stands at now.
func (st *Store) Status(ctx context.Context, now time.Time) (status Status, err error) {
	err = st.Read(ctx, func(s *duck.Session) error {
		r := &statusReader{Session: s}
		status = Status{
			Warehouse: string(st.Folder), Rows: r.rowCounts(), Sources: r.sources(now), Unfinished: r.unfinished(),
			Unavailable: r.unavailable(), Spend: r.spend(now), Runs: r.runs(),
			UnfinishedCount: r.count(schemas.Cursors), UnavailableCount: r.count(schemas.Unavailable),
		}
		return r.err
	})
	if st.FromParquet != nil {
		status.AsOf = &st.FromParquet.PublishedAt
	}
	return status, err
}

// statusReader stops querying at its first error.
type statusReader struct {
	*duck.Session
	err error
}

func readAll[T any](r *statusReader, convert func(schemas.Row) T, query string, args ...any) []T {
	all := []T{}
	if r.err != nil {
		return all
	}
	var rows []schemas.Row
	rows, r.err = queryRows(r.Session, query, args...)
	for _, row := range rows {
		all = append(all, convert(row))
	}
	return all
}

func (r *statusReader) count(table *schemas.Table) (n int64) {
	if r.err == nil {
		n, r.err = r.Number("SELECT count(*) FROM " + table.Name)
	}
	return n
}

func (r *statusReader) rowCounts() map[string]int64 {
	counts := make(map[string]int64)
	for _, table := range schemas.Data {
		if n := r.count(table); n > 0 {
			counts[table.Name] = n
		}
	}
	return counts
}

func optional[T any](c schemas.Cell, value T) *T {
	if !c.Known {
		return nil
	}
	return &value
}

func (r *statusReader) sources(now time.Time) []SourceStatus {
	sources := readAll(r, func(c schemas.Row) SourceStatus {
		return SourceStatus{
			Name: c[0].Text, Kind: c[1].Text, Targets: c[2].Int, TargetsLeft: c[3].Int, LastRunAt: c[4].Time(),
			CompleteAt: optional(c[5], c[5].Time()), LagSeconds: int64(now.Sub(c[6].Time()).Seconds()),
		}
	}, "SELECT source, kind, targets, targets_left, last_run_at, complete_at, coalesce(complete_at, first_run_at) FROM etl.sources ORDER BY source, kind")
	for i := range sources {
		r.addCoverage(&sources[i], now)
	}
	return sources
}

func (r *statusReader) addCoverage(source *SourceStatus, now time.Time) {
	wanted, covered := make(map[string]interval.Range), make(map[string]interval.Set)
	for _, c := range readAll(r, func(c schemas.Row) schemas.Row { return c }, `
		SELECT target, t.since, least(t.until, $3::TIMESTAMPTZ), c.since, c.until
		FROM etl.targets t LEFT JOIN etl.coverage c USING (kind, target) ANTI JOIN etl.unavailable USING (kind, target)
		WHERE source = $1 AND kind = $2 AND listed AND t.since IS NOT NULL`, source.Name, source.Kind, now) {
		wanted[c[0].Text] = interval.Between(c[1].Time(), c[2].Time())
		covered[c[0].Text] = covered[c[0].Text].Add(interval.Between(c[3].Time(), c[4].Time()))
	}
	var all, gaps []interval.Range
	for target, want := range wanted {
		all, gaps = append(all, want), append(gaps, covered[target].Gaps(want)...)
	}
	if set := interval.Union(all...); len(set) > 0 {
		source.Wanted = new(spanOf(interval.Range{Since: set[0].Since, Until: set[len(set)-1].Until}))
	}
	for _, gap := range interval.Union(gaps...) {
		source.Gaps = append(source.Gaps, spanOf(gap))
	}
}

func (r *statusReader) unfinished() []Unfinished {
	return readAll(r, func(c schemas.Row) Unfinished {
		return Unfinished{Kind: c[0].Text, Target: c[1].Text, StartedAt: c[2].Time(), Items: c[3].Int, Expected: optional(c[4], c[4].Int), Stopped: c[5].Text}
	}, "SELECT kind, target, started_at, items, item_count, stopped FROM etl.cursors ORDER BY started_at LIMIT 10")
}

func (r *statusReader) unavailable() []Unavailable {
	return readAll(r, func(c schemas.Row) Unavailable {
		return Unavailable{Kind: c[0].Text, Target: c[1].Text, Reason: c[2].Text, CheckedAt: c[3].Time()}
	}, "SELECT kind, target, reason, checked_at FROM etl.unavailable ORDER BY checked_at DESC LIMIT 10")
}

func (r *statusReader) spend(now time.Time) SpendStatus {
	spend := SpendStatus{Days: readAll(r, func(c schemas.Row) DaySpend {
		return DaySpend{Day: c[0].Time().Format(time.DateOnly), Requests: c[1].Int}
	}, "SELECT day, requests FROM etl.spend WHERE requests > 0 ORDER BY day DESC LIMIT 7")}
	for _, c := range readAll(r, func(c schemas.Row) schemas.Row { return c }, `
		SELECT (SELECT sum(requests)::BIGINT FROM etl.spend WHERE day >= date_trunc('month', $1::TIMESTAMPTZ)),
		       arg_max(day_budget, id), arg_max(month_budget, id) FROM etl.runs`, now) {
		spend.Month, spend.DayBudget, spend.MonthBudget = c[0].Int, optional(c[1], c[1].Int), optional(c[2], c[2].Int)
	}
	return spend
}

func (r *statusReader) runs() []RunStatus {
	return readAll(r, func(c schemas.Row) RunStatus {
		return RunStatus{StartedAt: c[0].Time(), Command: c[1].Text, Status: c[2].Text, Reason: c[3].Text, Requests: c[4].Int, NewRows: c[5].Int}
	}, "SELECT started_at, command, coalesce(status, 'unfinished'), reason, requests, new_rows FROM etl.runs ORDER BY id DESC LIMIT 5")
}

// FirstRun returns when the first run started, and whether every run had this command.
func (st *Store) FirstRun(ctx context.Context, command string) (startedAt time.Time, only bool, err error) {
	err = st.Read(ctx, func(s *duck.Session) error {
		row, err := queryRow(s, "SELECT min(started_at), coalesce(bool_and(command = $1), true) FROM etl.runs", command)
		if err == nil {
			startedAt, only = row[0].Time(), row[1].Bool()
		}
		return err
	})
	return startedAt, only, err
}
