// Package inbox keeps the commits that are not yet in the tables, one file each.
//
// Writing a commit here costs what it holds, while merging it has to search the
// tables. Commits are numbered, and the tables record the last that they have, so
// one can only ever be merged onto those before it.
package inbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"sorsa-etl/internal/durable"
	"sorsa-etl/load/merge"
)

// Inbox is the path of its folder.
type Inbox string

func (in Inbox) path(number int64) string {
	return filepath.Join(string(in), strconv.FormatInt(number, 10))
}

// Put stores a commit durably.
func (in Inbox) Put(number int64, changes *merge.Batch) error {
	data, err := changes.MarshalBinary()
	if err == nil {
		err = durable.WriteFile(in.path(number), binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
	}
	if err != nil {
		return fmt.Errorf("commit to the inbox: %w", err)
	}
	return nil
}

// Has reports whether a commit is stored.
func (in Inbox) Has(number int64) bool {
	_, err := os.Stat(in.path(number))
	return !errors.Is(err, fs.ErrNotExist)
}

// IsEmpty reports whether no commit is stored.
func (in Inbox) IsEmpty() bool {
	entries, _ := os.ReadDir(string(in))
	return len(entries) == 0
}

// ErrDamaged means that a commit's file is not as it was written.
var ErrDamaged = errors.New("its checksum is wrong")

// Read adds a commit's changes to a batch.
func (in Inbox) Read(number int64, into *merge.Batch) error {
	data, err := os.ReadFile(in.path(number))
	if err != nil {
		return err
	}
	end := len(data) - crc32.Size
	if end <= 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return fmt.Errorf("%s: %w", in.path(number), ErrDamaged)
	}
	return into.UnmarshalBinary(data[:end])
}

// Remove drops those of the commits from first to last that are stored.
func (in Inbox) Remove(first, last int64) error {
	for number := first; number <= last; number++ {
		if err := os.Remove(in.path(number)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Clear drops every commit for good, since their numbers will be used again.
func (in Inbox) Clear() error {
	if _, err := os.Stat(string(in)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := os.RemoveAll(string(in)); err != nil {
		return err
	}
	return durable.Sync(filepath.Dir(string(in)))
}
