package state

import (
	"context"
	"fmt"
	"time"

	"sorsa-etl/internal/handles"
	"sorsa-etl/schemas"
)

// A run of sightings is known by its ends.
const holdersSQL = `WITH ` + schemas.HandleSightings + `, asked AS (
    SELECT unnest($1::BIGINT[]) AS account, lower(unnest($2::VARCHAR[])) AS handle
), had AS (
    FROM asked UNION SELECT id, handle FROM sightings WHERE id IN (SELECT account FROM asked)
), timed AS (
    SELECT account, handle, id, coalesce(epoch_us(seen) // 1000000, 0) AS "at" FROM had JOIN sightings USING (handle)
    WHERE regexp_full_match(handle, '\w+')
)
FROM timed
WINDOW of_handle AS (PARTITION BY account, handle ORDER BY "at"), of_id AS (PARTITION BY account, id ORDER BY "at")
QUALIFY (lag(id) OVER of_handle = id AND lead(id) OVER of_handle = id AND lag(handle) OVER of_id = handle AND lead(handle) OVER of_id = handle) IS NOT true`

// HandleHolders returns, for each account, who has been seen with the handles that it
// has had. present holds each one's handle of today, or "".
func HandleHolders(ctx context.Context, store Store, ids []int64, present []string) (map[int64][]handles.Holder, error) {
	rows, err := query[struct {
		Account int64
		handles.Holder
	}](ctx, store, holdersSQL, ids, present)
	holders := make(map[int64][]handles.Holder)
	for _, row := range rows {
		holders[row.Account] = append(holders[row.Account], row.Holder)
	}
	return holders, err
}

// EntriesAfter finds the users or tweets whose history has an entry at a time that
// is neither their first nor their last sighting. It returns when each one's next
// entry is, or else its last sighting.
func EntriesAfter(ctx context.Context, store Store, table *schemas.Table, at time.Time) (map[int64]time.Time, error) {
	rows, err := query[struct {
		ID   int64
		Next time.Time
	}](ctx, store, fmt.Sprintf(`SELECT id, coalesce(min(observed_at) FILTER (observed_at > $1), last_seen_at) AS next
		FROM (SELECT id, last_seen_at FROM %s WHERE first_seen_at < $1 AND last_seen_at > $1) JOIN %s ON %s = id
		GROUP BY id, last_seen_at HAVING bool_or(observed_at = $1)`, table.Name, table.History.Name, table.History.Columns[0].Name), at)
	next := make(map[int64]time.Time, len(rows))
	for _, row := range rows {
		next[row.ID] = row.Next
	}
	return next, err
}
