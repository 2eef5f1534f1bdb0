package mirror

import (
	"context"
	"fmt"
)

// Behind reports whether parquetDir must be restored before it is used: because
// it is empty and the bucket is not, because another worker has written to the
// bucket since, or because a restore was interrupted. A folder that is merely
// ahead is not behind. One with rows of another warehouse gives ErrOtherWarehouse.
func (b *Bucket) Behind(ctx context.Context, parquetDir string) (bool, error) {
	var behind bool
	err := b.whileHeld(ctx, "compare with", func(ctx context.Context) error {
		local, remote, err := b.look(ctx, parquetDir)
		if err != nil {
			return err
		}
		b.caughtUp = ""
		if behind = isBehind(local, remote); !behind {
			b.caughtUp = parquetDir
		}
		return nil
	})
	return behind, err
}

// look reads both sides, and checks that they belong together.
func (b *Bucket) look(ctx context.Context, dir string) (*folder, *survey, error) {
	local, err := readFolder(dir)
	if err != nil {
		return nil, nil, err
	}
	remote, err := takeSurvey(ctx, b.store)
	if err != nil {
		return nil, nil, err
	}
	if unrelated(local, remote) && !local.blank() {
		return nil, nil, fmt.Errorf("%w than %s; choose another prefix, or an empty --warehouse to continue the bucket's", ErrOtherWarehouse, dir)
	}
	return local, remote, remote.checkStrangers(local.manifest)
}

func unrelated(local *folder, remote *survey) bool {
	return !remote.empty() && remote.manifest().Warehouse != local.manifest.Warehouse
}

func isBehind(local *folder, remote *survey) bool {
	if local.note.Restoring || unrelated(local, remote) {
		return true
	}
	for path, version := range remote.versions() {
		if !local.note.knows(path, version) {
			return true
		}
	}
	return false
}
