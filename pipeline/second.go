package pipeline

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/load"
	"sorsa-etl/schemas"
)

// findSuffix settles the kind's second input. A subject that is a handle becomes an id.
func (c *collector) findSuffix() error {
	second, err := knownSecond(c.ctx, c.r.warehouse.Store, c.policy)
	if err != nil || second == "" {
		return err
	}
	if c.Kind.Second == SecondSubject && isHandle(second) {
		startedAt, handle := time.Now(), second
		found, err := c.walker(usersKind, "", c.share, func(page extract.Page, state *load.Page) {
			if item, exists := page.Found[handle]; exists {
				state.Changes = append(state.Changes, handleRow(handle, item.ID, startedAt))
			}
		}).Lookup(c.ctx, extract.InfoByHandles, []string{handle})
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fmt.Errorf("the subject %s: %s", handle, missingReason(usersKind))
		}
		second = strconv.FormatInt(found[handle].ID, 10)
	}
	c.suffix = " " + second
	return nil
}

// knownSecond returns a source's second input, with a remembered handle as its id.
func knownSecond(ctx context.Context, store *load.Store, p policy) (string, error) {
	second, err := p.second()
	if err != nil || p.Kind.Second != SecondSubject || !isHandle(second) {
		return second, err
	}
	rows, err := store.Rows(ctx, schemas.Handles, []schemas.Row{{schemas.Text(second)}})
	if len(rows) > 0 && rows[0][2].Time().After(p.freshness("").HandleCutoff) {
		second = strconv.FormatInt(rows[0][1].Int, 10)
	}
	return second, err
}
