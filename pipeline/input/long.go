package input

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
)

// longFileBytes is the size from which a list is worth keeping a copy of.
const longFileBytes = 1 << 20

var errNotOnlyIDs = errors.New("the list has a handle")

// readLongFile returns the copy of a long list of ids, which it makes unless the file
// is the same as last time. It returns nil for any other list.
func (in *Reader) readLongFile(ctx context.Context) (*state.IDFile, error) {
	info, err := os.Stat(in.File)
	if in.Version == "" || in.Kind.Family != plan.Lookup || len(in.Targets) > 0 || in.File == "-" ||
		err != nil || !info.Mode().IsRegular() || info.Size() < longFileBytes {
		return nil, nil //nolint:nilerr // The ordinary way reports a file that cannot be read.
	}
	digest, err := in.digest()
	if err != nil {
		return nil, err
	}
	source := sha256.Sum256([]byte(in.Kind.Name + " " + in.Name))
	folder := filepath.Join(in.Store.Folder.Lists(), fmt.Sprintf("%x", source[:8]))
	if kept := state.OpenIDFile(folder, digest); kept != nil {
		return kept, nil
	}
	ids, err := state.NewIDFile(ctx, in.Store, folder, digest, func(add func(int64) error) (targets.Report, error) {
		report, err := targets.Read(in.Kind.Takes, in.file(), func(canonical string) error {
			id, err := strconv.ParseInt(canonical, 10, 64)
			if err != nil {
				return errNotOnlyIDs
			}
			return add(id)
		})
		if err != nil {
			return report, err
		}
		after, err := in.digest()
		if err == nil && after != digest {
			err = fmt.Errorf("%s changed while it was read; run this again once it is written", in.File)
		}
		return report, err
	})
	if errors.Is(err, errNotOnlyIDs) {
		return nil, nil
	}
	return ids, err
}

// digest covers all that decides which ids a file gives. A file's size and time do not.
func (in *Reader) digest() (string, error) {
	file, err := os.Open(in.File)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x %q %t %s", sum.Sum(nil), in.Column, in.AllowRoundedIDs, in.Version), err
}
