package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sorsa-etl/internal/durable"
	"sorsa-etl/load/publish"
)

// restore replaces parquet/ with a backup's copy, which outdates the DuckDB file.
func (o *Opener) restore(ctx context.Context, backup publish.Backup) error {
	o.Log.Info("restoring the warehouse from the bucket", "bucket", backup)
	if err := durable.WriteFile(o.Folder.outdated(), nil); err != nil {
		return err
	}
	return backup.Restore(ctx, o.Folder.Parquet())
}

// finishRestore completes a restore that was interrupted, for a command that has
// no backup of its own. Until then parquet/ can have state that is ahead of its rows.
func (o *Opener) finishRestore(ctx context.Context) error {
	isBackup := func(d publish.Destination) bool { _, is := d.(publish.Backup); return is }
	url, err := o.Folder.Parquet().UnfinishedRestore()
	if err != nil || url == "" || slices.ContainsFunc(o.Destinations, isBackup) {
		return err
	}
	backup, err := o.BackupAt(url, o.Log)
	if err == nil {
		err = backup.Acquire(ctx, o.Holder, o.LockWait)
	}
	if err == nil {
		err = errors.Join(o.restore(ctx, backup), backup.Release(context.WithoutCancel(ctx)))
	}
	if err != nil {
		return fmt.Errorf("an interrupted restore must be finished first: %w", err)
	}
	return nil
}
