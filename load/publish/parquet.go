package publish

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sorsa-etl/internal/durable"
	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

// snapshotSessions is how many Parquet files are written at once. Each takes
// tens of megabytes.
const snapshotSessions = 2

// rowGroupBytes ends a row group of long texts early, for the memory of its writer
// and its readers. DuckDB takes it only if the order of rows is free.
const rowGroupBytes = "32MB"

// Parquet brings the folder up to date with one snapshot of the tables, and runs
// meanwhile while it writes the files. It can run beside commits.
//
// Every changed file is first written to a staging folder. The manifest goes
// there last, and that is the one atomic step: before it, nothing has changed;
// after it, whoever opens the warehouse next finishes the moves.
func Parquet(w *merge.Writer, dir Dir, meanwhile func()) error {
	p, err := beginPublication(w, dir)
	if err != nil {
		return err
	}
	err = w.Snapshot(snapshotSessions, func(sessions []*duck.Session) error {
		var other sync.WaitGroup
		defer other.Wait()
		other.Go(meanwhile)
		return p.stageParts(sessions)
	})
	if err != nil {
		return err
	}
	if err := p.listResponses(); err != nil {
		return err
	}
	m := p.manifest
	m.Format, m.PublishedAt, m.Files = schemas.FormatVersion, time.Now().UTC(), slices.Collect(maps.Values(p.files))
	SortFiles(m.Files)
	if err := m.Write(dir.staging()); err != nil {
		return err
	}
	failpoint.Reach(failpoint.AfterStaging)
	if err := dir.Finish(); err != nil {
		return err
	}
	failpoint.Reach(failpoint.AfterManifest)
	return w.Write(func(tx *merge.Tx) error {
		return tx.Exec("DELETE FROM etl.unpublished WHERE commit_id IN (SELECT unnest($1::BIGINT[]))", slices.Compact(p.commits))
	})
}

// publication is one publish in the making.
type publication struct {
	dir      Dir
	manifest Manifest
	// files holds the manifest's entries by path.
	files map[string]File
	// migrated means that the folder has an older format, so every file is written again.
	migrated bool
	// commits are those whose marks the snapshot held.
	commits []int64
}

func beginPublication(w *merge.Writer, dir Dir) (*publication, error) {
	if err := dir.Finish(); err != nil {
		return nil, err
	}
	previous, err := dir.Manifest()
	if err != nil {
		return nil, err
	}
	p := &publication{dir: dir, files: previous.ByPath(), migrated: previous.Format < schemas.FormatVersion, commits: []int64{}}
	// The file learns its generation before parquet/ does, so a manifest with a
	// higher one always means that the file is an old copy.
	err = w.Write(func(tx *merge.Tx) (err error) {
		p.manifest, err = duck.One[Manifest](tx.Session, "UPDATE etl.meta SET generation = generation + 1 RETURNING warehouse, generation")
		return cmp.Or(err, merge.ClearUnavailable(tx))
	})
	return p, cmp.Or(err, os.MkdirAll(string(dir.staging()), 0o777))
}

// stageParts writes the parts that have changed, one to a session at a time.
func (p *publication) stageParts(sessions []*duck.Session) error {
	parts, err := p.changedParts(sessions[0])
	if err != nil {
		return err
	}
	var (
		next    atomic.Int64
		writers errgroup.Group
		files   = make([]File, len(parts))
	)
	for _, s := range sessions {
		writers.Go(func() (err error) {
			for i := next.Add(1) - 1; i < int64(len(parts)) && err == nil; i = next.Add(1) - 1 {
				files[i], err = p.stagePart(s, parts[i])
			}
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	for _, file := range files {
		p.files[file.Path] = file
	}
	return nil
}

// changedParts lists the parts that commits have marked, and those whose files
// were never written, or have been deleted or cut short since.
func (p *publication) changedParts(s *duck.Session) (parts []merge.Part, err error) {
	changed := make(map[string][]int64)
	err = duck.Each(s, "FROM etl.unpublished", func(mark merge.Mark) {
		p.commits, changed[mark.TableName] = append(p.commits, mark.CommitID), append(changed[mark.TableName], mark.Part)
	})
	if err != nil {
		return nil, err
	}
	for _, file := range p.files {
		if info, err := os.Stat(p.dir.Path(file.Path)); p.migrated || err != nil || info.Size() != file.Bytes {
			changed[file.Table] = append(changed[file.Table], PartNumber(file.Path))
		}
	}
	for _, table := range schemas.All {
		numbers := changed[table.Name]
		if _, listed := p.files[PartPath(merge.Part{Table: table})]; !listed || p.migrated {
			all, err := duck.All[int64](s, "SELECT DISTINCT _part FROM "+table.Name+" UNION SELECT 0")
			if err != nil {
				return nil, err
			}
			numbers = append(numbers, all...)
		}
		slices.Sort(numbers)
		for _, number := range slices.Compact(numbers) {
			parts = append(parts, merge.Part{Table: table, Number: number})
		}
	}
	return parts, nil
}

func (p *publication) stagePart(s *duck.Session, part merge.Part) (File, error) {
	table, staged := part.Table, p.dir.staging().Path(stagedName(PartPath(part)))
	rows, err := s.Number(fmt.Sprintf(
		`SET SESSION preserve_insertion_order = false;
		COPY (FROM %s WHERE _part = %d) TO %s (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE %d, ROW_GROUP_SIZE_BYTES '%s',
			DICTIONARY_SIZE_LIMIT 2048, USE_TMP_FILE false, KV_METADATA {pandas: %s})`,
		table.Name, part.Number, schemas.Literal(staged), table.PartRows/2, rowGroupBytes, schemas.Literal(table.PandasMetadata())))
	if err != nil {
		return File{}, err
	}
	info, err := os.Stat(staged)
	if err != nil {
		return File{}, err
	}
	failpoint.Reach(failpoint.AfterStagedFile)
	return File{Path: PartPath(part), Table: table.Name, Rows: rows, Bytes: info.Size(), Version: rand.Text()}, durable.Sync(staged)
}

// listResponses rolls the spool, and enters the archive's new and grown files.
// Those that are only in a bucket keep their entries.
func (p *publication) listResponses() error {
	responses := archive.In(string(p.dir))
	// After the snapshot, so that every row in it has its response.
	if err := responses.Roll(); err != nil {
		return err
	}
	files, err := responses.Files()
	for _, file := range files {
		path := schemas.Responses.Name + "/" + filepath.Base(file.Path)
		if p.files[path].Bytes == file.Bytes {
			continue
		}
		rows, _, err := file.Contents()
		if err != nil {
			return err
		}
		p.files[path] = File{Path: path, Table: schemas.Responses.Name, Rows: rows, Bytes: file.Bytes, Version: rand.Text()}
	}
	return err
}
