package state

import (
	"cmp"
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
	Short       []Shortfall      `json:"short"`
	Failed      []Failure        `json:"failed"`
	// Handles holds the handles of the stored accounts whose ids are targets in those lists.
	Handles map[int64]string `json:"-"`
	// The counts are the totals, of which the lists hold the first.
	UnfinishedCount  int64       `json:"unfinished_count"`
	UnavailableCount int64       `json:"unavailable_count"`
	ShortCount       int64       `json:"short_count"`
	FailedCount      int64       `json:"failed_count"`
	Spend            SpendStatus `json:"spend"`
	Runs             []RunStatus `json:"runs"`
}

// SourceStatus is where one source stands.
type SourceStatus struct {
	Name         string     `json:"name"`
	Kind         string     `json:"kind"`
	Targets      int64      `json:"targets"`
	TargetsLeft  int64      `json:"targets_left"`
	TargetsShort int64      `json:"targets_short"`
	LastRunAt    time.Time  `json:"last_run_at"`
	CompleteAt   *time.Time `json:"complete_at"`
	// LagSeconds is the time since a run last left nothing undone, or else since the first run.
	LagSeconds int64 `json:"lag_seconds"`
	// Job is the file of the source's job, or nil for a pull.
	Job *string `json:"job"`
	// RetiredAt is set for a source that has left its job. It has no lag.
	RetiredAt *time.Time `json:"retired_at"`
	// Audit is its last audit, or nil.
	Audit *Audit `json:"audit"`
	// Wanted spans the ranges of a feed's targets; Gaps is where any of them lacks coverage.
	Wanted *Span  `json:"wanted,omitempty"`
	Gaps   []Span `json:"gaps,omitempty"`
}

// Span is a half-open range of time.
type Span struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Unfinished is a walk that a later run continues.
type Unfinished struct {
	Key
	StartedAt time.Time `json:"started_at"`
	Items     int64     `json:"items"`
	Expected  *int64    `json:"expected"`
	Stopped   string    `json:"stopped,omitempty"`
}

// SpendStatus is recent spend beside the tightest budgets of the warehouse's jobs.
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

// ReadStatus reads where a warehouse stands at now, all but its Warehouse and AsOf.
func ReadStatus(ctx context.Context, store Store, now time.Time) (status Status, err error) {
	err = store.Read(ctx, func(s *duck.Session) (err error) {
		status, err = duck.One[Status](s, `SELECT (SELECT count(*) FROM etl.cursors) AS unfinished_count,
			(SELECT count(*) FROM etl.unavailable) AS unavailable_count, (SELECT count(checked_at) FROM etl.shortfalls) AS short_count,
			(SELECT count(*) FROM etl.failures) AS failed_count`)
		if err != nil {
			return err
		}
		status.Spend, err = duck.One[SpendStatus](s, `SELECT (SELECT month FROM (`+spentSQL+`)) AS month,
			min(day_budget) AS day_budget, min(month_budget) AS month_budget FROM etl.jobs`, now)
		return cmp.Or(err, status.readRows(s), status.readSources(s, now),
			readInto(s, &status.Unfinished, "SELECT kind, target, started_at, items, item_count AS expected, stopped FROM etl.cursors ORDER BY started_at LIMIT 10"),
			readInto(s, &status.Unavailable, records[Unavailable]()+" ORDER BY checked_at DESC LIMIT 10"),
			readInto(s, &status.Short, records[Shortfall]()+" WHERE checked_at IS NOT NULL ORDER BY checked_at DESC LIMIT 10"),
			readInto(s, &status.Failed, records[Failure]()+" ORDER BY failed_at DESC LIMIT 10"),
			readInto(s, &status.Spend.Days, "SELECT strftime(day, '%Y-%m-%d') AS day, requests FROM etl.spend WHERE requests > 0 ORDER BY 1 DESC LIMIT 7"),
			readInto(s, &status.Runs, "SELECT started_at, command, coalesce(status, 'unfinished') AS status, reason, requests, new_rows FROM etl.runs ORDER BY id DESC LIMIT 5"))
	})
	if err != nil {
		return status, err
	}
	status.Handles, err = RecentHandles(ctx, store, status.listedIDs(), time.Unix(0, 0))
	return status, err
}

func (status *Status) listedIDs() (ids []int64) {
	for _, w := range status.Unfinished {
		ids = append(ids, w.ID())
	}
	for _, u := range status.Unavailable {
		ids = append(ids, u.ID())
	}
	for _, short := range status.Short {
		ids = append(ids, short.ID())
	}
	for _, f := range status.Failed {
		ids = append(ids, f.ID())
	}
	return ids
}

func readInto[T any](s *duck.Session, rows *[]T, sql string, args ...any) (err error) {
	*rows, err = duck.All[T](s, sql, args...)
	return err
}

func (status *Status) readRows(s *duck.Session) error {
	status.Rows = make(map[string]int64)
	for _, table := range schemas.Data {
		n, err := s.Number("SELECT count(*) FROM " + table.Name)
		if err != nil {
			return err
		}
		if n > 0 {
			status.Rows[table.Name] = n
		}
	}
	return nil
}

const lagSQL = `if(retired_at IS NULL, (epoch_us($1::TIMESTAMPTZ) - epoch_us(coalesce(complete_at, first_run_at))) // 1000000, 0) AS lag_seconds`

// Lag is a source's lag, as in SourceStatus.
type Lag struct {
	SourceKey
	LagSeconds int64
}

// ReadLags returns the lag of each source at now.
func ReadLags(ctx context.Context, store Store, now time.Time) ([]Lag, error) {
	return query[Lag](ctx, store, "SELECT source, kind, "+lagSQL+" FROM etl.sources", now)
}

func (status *Status) readSources(s *duck.Session, now time.Time) error {
	err := readInto(s, &status.Sources, `SELECT source AS name, kind, targets, targets_left, last_run_at, complete_at,
		(SELECT count(checked_at) FROM etl.targets t JOIN etl.shortfalls USING (kind, target) WHERE t.source = s.source AND t.kind = s.kind AND listed) AS targets_short,
		job, retired_at, `+lagSQL+` FROM etl.sources s ORDER BY source, kind`, now)
	for i := range status.Sources {
		err = cmp.Or(err, status.Sources[i].readGaps(s, now), status.Sources[i].readAudit(s))
	}
	return err
}

func (source *SourceStatus) readAudit(s *duck.Session) error {
	return duck.Each(s, records[Audit]()+" WHERE source = $1 AND kind = $2 ORDER BY audited_at DESC LIMIT 1",
		func(last Audit) { source.Audit = &last }, source.Name, source.Kind)
}

func (source *SourceStatus) readGaps(s *duck.Session, now time.Time) error {
	type row struct {
		Target                                   string
		Since, Until, CoveredSince, CoveredUntil time.Time
	}
	wanted, covered := make(map[string]interval.Range), make(map[string]interval.Set)
	err := duck.Each(s, `SELECT t.target, t.since, least(t.until, $3::TIMESTAMPTZ) AS until, c.since AS covered_since, c.until AS covered_until
		FROM etl.targets t ANTI JOIN etl.unavailable USING (kind, target)
		LEFT JOIN (FROM etl.coverage UNION ALL BY NAME FROM etl.partial_coverage) c
			ON c.kind = t.kind AND c.target = t.target AND (c.half IS NULL OR c.half = 'posts' AND t.no_replies)
		WHERE source = $1 AND t.kind = $2 AND listed AND t.since IS NOT NULL`, func(r row) {
		wanted[r.Target] = interval.Between(r.Since, r.Until)
		covered[r.Target] = covered[r.Target].Add(interval.Between(r.CoveredSince, r.CoveredUntil))
	}, source.Name, source.Kind, now)
	var all, gaps []interval.Range
	for target, want := range wanted {
		all, gaps = append(all, want), append(gaps, covered[target].Gaps(want)...)
	}
	if set := interval.Union(all...); len(set) > 0 {
		source.Wanted = &Span{interval.Time(set[0].Since), interval.Time(set[len(set)-1].Until)}
	}
	for _, gap := range interval.Union(gaps...) {
		source.Gaps = append(source.Gaps, Span{interval.Time(gap.Since), interval.Time(gap.Until)})
	}
	return err
}

// FirstRun is when a warehouse's first run started, and whether all its runs had one command.
type FirstRun struct {
	StartedAt time.Time
	OnlyThat  bool
}

// ReadFirstRun compares the warehouse's runs with a command.
func ReadFirstRun(ctx context.Context, store Store, command string) (FirstRun, error) {
	return queryOne[FirstRun](ctx, store, "SELECT min(started_at) AS started_at, coalesce(bool_and(command = $1), true) AS only_that FROM etl.runs", command)
}
