package state

import (
	"context"
	"time"

	"sorsa-etl/schemas"
)

// Spent is the requests of the UTC minute, day and month that hold a time.
type Spent struct{ Minute, Day, Month int64 }

const spentSQL = `SELECT
	sum(s.minute_requests) FILTER (s.minute = date_trunc('minute', $1::TIMESTAMPTZ))::BIGINT AS minute,
	sum(s.requests) FILTER (s.day = date_trunc('day', $1::TIMESTAMPTZ))::BIGINT AS day,
	sum(s.requests) FILTER (date_trunc('month', s.day) = date_trunc('month', $1::TIMESTAMPTZ))::BIGINT AS month
	FROM etl.spend s`

// ReadSpent returns what has been spent in the minute, day and month that hold now.
func ReadSpent(ctx context.Context, store Store, now time.Time) (Spent, error) {
	return queryOne[Spent](ctx, store, spentSQL, now)
}

// DailyPace is the mean number of requests a day over the last week. It is 0
// until two days have had requests, since one backfill is no pace.
func DailyPace(ctx context.Context, store Store, now time.Time) (float64, error) {
	row, err := queryOne[struct{ Pace float64 }](ctx, store, `
		SELECT if(count(*) < 2, 0, sum(requests) / greatest(1, (epoch($1::TIMESTAMPTZ) - epoch(min(day))) / 86400))::DOUBLE AS pace
		FROM etl.spend WHERE day > $1::TIMESTAMPTZ - INTERVAL 7 DAY AND requests > 0`, now)
	return row.Pace, err
}

// RaiseSpend returns the changes that bring each day's stored requests up to those
// that were recorded elsewhere, by the day's date.
func RaiseSpend(ctx context.Context, store Store, elsewhere map[string]int64) (changes []schemas.Change, err error) {
	days, err := query[Spend](ctx, store, records[Spend]())
	if err != nil {
		return nil, err
	}
	byDate := make(map[string]Spend)
	for _, stored := range days {
		byDate[stored.Day.UTC().Format(time.DateOnly)] = stored
	}
	for date, requests := range elsewhere {
		day, err := time.Parse(time.DateOnly, date)
		if err != nil {
			return nil, err
		}
		if stored := byDate[date]; stored.Requests < requests {
			stored.Day, stored.Requests = day, requests
			changes = append(changes, Put(stored))
		}
	}
	return changes, nil
}
