package load

import (
	"context"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// Spent is the requests of the UTC minute, day and month that hold a time.
type Spent struct{ Minute, Day, Month int64 }

// Spent reads what has been spent in the windows that hold now.
func (st *Store) Spent(ctx context.Context, now time.Time) (spent Spent, err error) {
	err = st.Read(ctx, func(s *duck.Session) error {
		row, err := queryRow(s, `SELECT
			sum(minute_requests) FILTER (minute = date_trunc('minute', $1::TIMESTAMPTZ))::BIGINT,
			sum(requests) FILTER (day = date_trunc('day', $1::TIMESTAMPTZ))::BIGINT,
			sum(requests) FILTER (date_trunc('month', day) = date_trunc('month', $1::TIMESTAMPTZ))::BIGINT
			FROM etl.spend`, now)
		if err == nil {
			spent = Spent{Minute: row[0].Int, Day: row[1].Int, Month: row[2].Int}
		}
		return err
	})
	return spent, err
}

// RecordSpend sets the totals of the minute and the day that hold now. It has a
// connection of its own, so that requests never wait for a batch to commit.
// Calls must not overlap.
func (w *Warehouse) RecordSpend(now time.Time, spent Spent) error {
	return w.CommitAside(schemas.Spend.Put(
		schemas.Time(now.Truncate(24*time.Hour)), schemas.Int(spent.Day),
		schemas.Time(now.Truncate(time.Minute)), schemas.Int(spent.Minute)))
}

// DailyPace is the mean number of requests a day over the last week. It is 0
// until two days have had requests, since one backfill is no pace.
func (st *Store) DailyPace(ctx context.Context, now time.Time) (pace float64, err error) {
	err = st.Read(ctx, func(s *duck.Session) error {
		row, err := queryRow(s, `SELECT if(count(*) < 2, 0, sum(requests) / greatest(1, (epoch($1::TIMESTAMPTZ) - epoch(min(day))) / 86400))::DOUBLE
			FROM etl.spend WHERE day > $1::TIMESTAMPTZ - INTERVAL 7 DAY AND requests > 0`, now)
		if err == nil {
			pace = row[0].Float()
		}
		return err
	})
	return pace, err
}
