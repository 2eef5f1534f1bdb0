package load

import (
	"context"
	"fmt"
)

// Repair forgets the state that cannot be true, writes again every file that
// differs from its table, and publishes.
func (w *Warehouse) Repair(ctx context.Context) error {
	v := &verification{folder: w.Folder}
	err := w.with(ctx, catalog, func(s *session) error {
		v.session = s
		return v.checkParquet()
	})
	if err != nil {
		return err
	}
	err = w.write(func(tx *transaction) error {
		for _, p := range v.differing {
			tx.dirty[p] = true
		}
		for _, c := range stateChecks {
			if _, err := tx.change(c.table, fmt.Sprintf("DELETE FROM %[1]s WHERE rowid IN (SELECT rowid FROM %[1]s state %[2]s)", c.table.Name, c.where)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.Publish()
}
