package state

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"sorsa-etl/internal/durable"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

// IDFile is a copy of a long list of ids, without repeats, that is kept from run to
// run in a folder of its own. It is only a shortcut: without it, the list is read again.
type IDFile struct {
	folder string
	// source is set by List.
	source string
	notes  idNotes
}

// idNotes is stored beside the ids, and after them.
type idNotes struct {
	// Digest is that of what the ids were read from, and Report what reading it found.
	Digest   string
	Report   targets.Report
	IDs      int64
	Bytes    int64
	Progress progress
}

const idsName, notesName = "ids.parquet", "notes.json"

// OpenIDFile returns the copy in a folder, or nil unless it is whole and has this digest.
func OpenIDFile(folder, digest string) *IDFile {
	f := &IDFile{folder: folder}
	text, err := os.ReadFile(filepath.Join(folder, notesName))
	info, statErr := os.Stat(filepath.Join(folder, idsName))
	if err != nil || statErr != nil || json.Unmarshal(text, &f.notes) != nil || f.notes.Digest != digest || f.notes.Bytes != info.Size() {
		return nil
	}
	return f
}

// NewIDFile replaces the copy in a folder by the ids that read gives to add.
func NewIDFile(ctx context.Context, store Store, folder, digest string, read func(add func(id int64) error) (targets.Report, error)) (*IDFile, error) {
	f := &IDFile{folder: folder, notes: idNotes{Digest: digest}}
	// The notes go first, so that a kill cannot leave them beside other ids.
	if err := cmp.Or(durable.Remove(filepath.Join(folder, notesName)), os.RemoveAll(folder)); err != nil {
		return nil, err
	}
	err := f.writeIDs(ctx, func(add func(int64) error) (err error) {
		f.notes.Report, err = read(add)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := f.dropRepeats(ctx, store); err != nil {
		return nil, err
	}
	return f, f.saveNotes()
}

// Report is what reading the list found.
func (f *IDFile) Report() targets.Report { return f.notes.Report }

// List returns the ids as the targets of a source whose kind has no second input.
func (f *IDFile) List(store Store, source SourceKey) *List {
	f.source = source.Source
	return &List{store: store, kind: source.Kind, ids: f, table: "(SELECT id::VARCHAR AS target, NULL::VARCHAR AS given FROM " + f.table() + ")"}
}

func (f *IDFile) saveNotes() error {
	return durable.Write(filepath.Join(f.folder, notesName), func(w io.Writer) error { return json.NewEncoder(w).Encode(f.notes) })
}

// table is the SQL for each id with its position, from 0.
func (f *IDFile) table() string {
	return fmt.Sprintf("(SELECT id, file_row_number AS position FROM read_parquet(%s, hive_partitioning = false))",
		schemas.Literal(publish.Dir(f.folder).Glob()+"/"+idsName))
}

// idsInGroup is the size of the file's row groups, which are read whole.
const idsInGroup = 100_000

func (f *IDFile) writeIDs(ctx context.Context, produce func(add func(int64) error) error) error {
	path := filepath.Join(f.folder, idsName)
	err := durable.Write(path, func(w io.Writer) error {
		root := schema.MustGroup(schema.NewGroupNode("ids", parquet.Repetitions.Required, schema.FieldList{schema.NewInt64Node("id", parquet.Repetitions.Required, -1)}, -1))
		// The writer would close a file that it was given directly.
		buffered := bufio.NewWriter(w)
		out := file.NewParquetWriter(buffered, root, file.WithWriterProps(parquet.NewWriterProperties(parquet.WithDictionaryDefault(false))))
		var group []int64
		f.notes.IDs = 0
		err := produce(func(id int64) (err error) {
			if len(group) == idsInGroup {
				group, err = group[:0], cmp.Or(writeGroup(out, group), context.Cause(ctx))
			}
			group = append(group, id)
			f.notes.IDs++
			return err
		})
		return cmp.Or(err, writeGroup(out, group), out.Close(), buffered.Flush())
	})
	info, statErr := os.Stat(path)
	if statErr == nil {
		f.notes.Bytes = info.Size()
	}
	return cmp.Or(err, statErr)
}

func writeGroup(out *file.Writer, ids []int64) error {
	group, err := out.AppendRowGroupChecked()
	if err != nil {
		return err
	}
	column, err := group.NextColumn()
	if err != nil {
		return err
	}
	_, err = column.(*file.Int64ColumnChunkWriter).WriteBatch(ids, nil, nil)
	return cmp.Or(err, column.Close(), group.Close())
}

func (f *IDFile) dropRepeats(ctx context.Context, store Store) error {
	var repeats positions
	err := store.Read(ctx, func(s *duck.Session) error {
		return duck.Each(s, fmt.Sprintf(`SELECT position FROM %[1]s WHERE id IN (SELECT id FROM %[1]s GROUP BY id HAVING count(*) > 1)
			QUALIFY row_number() OVER (PARTITION BY id ORDER BY position) > 1`, f.table()), repeats.add)
	})
	if err != nil || repeats == nil {
		return err
	}
	all := f.notes.IDs
	return f.writeIDs(ctx, func(add func(int64) error) error {
		for from := int64(0); from < all; from += idsInGroup {
			ids, err := f.read(ctx, store, from, from+idsInGroup, repeats)
			for _, id := range ids {
				err = cmp.Or(err, add(id))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// read returns the ids from one position up to another, but for some.
func (f *IDFile) read(ctx context.Context, store Store, from, to int64, except positions) (kept []int64, err error) {
	ids, err := query[int64](ctx, store, fmt.Sprintf("SELECT id FROM %s WHERE position >= %d AND position < %d", f.table(), from, to))
	for i, id := range ids {
		if !except.has(from + int64(i)) {
			kept = append(kept, id)
		}
	}
	return kept, err
}

// positions is a set of positions in a list, with one bit for each.
type positions []byte

func (p *positions) add(at int64) {
	*p = append(*p, make([]byte, max(0, int(at/8)+1-len(*p)))...)
	(*p)[at/8] |= 1 << (at % 8)
}

func (p positions) has(at int64) bool { return at/8 < int64(len(p)) && p[at/8]&(1<<(at%8)) != 0 }
