package load

import (
	"cmp"
	"context"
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
	"sorsa-etl/load/manifest"
	"sorsa-etl/schemas"
)

// Publish brings parquet/ up to date with one snapshot of the tables. It can
// run beside Load.
//
// Every changed file is first written to a staging folder. The manifest goes
// there last, and that is the one atomic step: before it, nothing has changed;
// after it, whoever opens the warehouse next finishes the moves.
func (w *Warehouse) Publish() error {
	w.publishing.Lock()
	defer w.publishing.Unlock()
	if err := w.publish(); err != nil {
		return fmt.Errorf("publish Parquet: %w", err)
	}
	return w.writeViews()
}

func (w *Warehouse) publish() error {
	if err := w.Folder.finishPublish(); err != nil {
		return err
	}
	p, err := w.beginPublication()
	if err != nil {
		return err
	}
	err = w.inSnapshot(func(sessions []*session) error {
		var checkpoint sync.WaitGroup
		defer checkpoint.Wait()
		if w.finishedLoading.Load() {
			// Close would do this on one core, and still does if it fails here.
			checkpoint.Go(func() { _ = w.exec("CHECKPOINT " + catalog) })
		}
		return p.stage(sessions)
	})
	if err != nil {
		return err
	}
	if err := p.listResponses(w); err != nil {
		return err
	}
	if err := p.manifest().Write(w.Folder.staging()); err != nil {
		return err
	}
	failpoint.Reach(failpoint.AfterStaging)
	if err := w.Folder.finishPublish(); err != nil {
		return err
	}
	failpoint.Reach(failpoint.AfterManifest)
	return w.write(func(tx *transaction) error {
		return tx.exec("DELETE FROM etl.unpublished WHERE commit_id IN (SELECT unnest($1::BIGINT[]))", p.commits)
	})
}

// publication is one publish in the making.
type publication struct {
	folder Folder
	meta   meta
	// files holds the manifest's entries by path.
	files map[string]manifest.File
	// commits are those whose marks the snapshot held.
	commits []int64
}

func (w *Warehouse) beginPublication() (*publication, error) {
	previous, err := w.Folder.published()
	if err != nil {
		return nil, err
	}
	p := &publication{folder: w.Folder, files: make(map[string]manifest.File), commits: []int64{}}
	for _, file := range previous.Files {
		p.files[file.Path] = file
	}
	// The file learns its generation before parquet/ does, so a manifest with a
	// higher one always means that the file is an old copy.
	err = w.write(func(tx *transaction) (err error) {
		if err := cmp.Or(tx.clearSighted(), tx.exec("UPDATE etl.meta SET generation = generation + 1")); err != nil {
			return err
		}
		p.meta, err = readMeta(tx.session)
		return err
	})
	return p, cmp.Or(err, os.MkdirAll(w.Folder.staging(), 0o777))
}

// stage writes the parts that have changed, one to a session at a time.
func (p *publication) stage(sessions []*session) error {
	parts, err := p.changedParts(sessions[0])
	if err != nil {
		return err
	}
	var (
		next    atomic.Int64
		writers errgroup.Group
		files   = make([]manifest.File, len(parts))
	)
	for _, s := range sessions {
		writers.Go(func() (err error) {
			for i := next.Add(1) - 1; i < int64(len(parts)) && err == nil; i = next.Add(1) - 1 {
				files[i], err = p.stagePart(s, parts[i])
			}
			return err
		})
	}
	err = writers.Wait()
	for _, file := range files {
		p.files[file.Path] = file
	}
	return err
}

func (p *publication) changedParts(s *session) (parts []part, err error) {
	marked := make(map[string][]int64)
	err = s.each("SELECT commit_id, table_name, part FROM etl.unpublished", func(mark schemas.Row) {
		p.commits = append(p.commits, mark[0].Int)
		marked[mark[1].Text] = append(marked[mark[1].Text], mark[2].Int)
	})
	if err != nil {
		return nil, err
	}
	p.commits = slices.Compact(p.commits)
	for _, table := range schemas.All {
		numbers, err := p.absentParts(s, table)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, marked[table.Name]...)
		slices.Sort(numbers)
		for _, number := range slices.Compact(numbers) {
			parts = append(parts, part{table, number})
		}
	}
	return parts, nil
}

// absentParts lists the parts of a table whose files were never written, or
// have been deleted or cut short since.
func (p *publication) absentParts(s *session, table *schemas.Table) (numbers []int64, err error) {
	if _, listed := p.files[part{table, 0}.path()]; !listed {
		rows, err := s.query("SELECT DISTINCT _part FROM " + table.Name + " UNION SELECT 0")
		for _, row := range rows {
			numbers = append(numbers, row[0].Int)
		}
		return numbers, err
	}
	for _, file := range p.files {
		if file.Table == table.Name && !p.folder.holds(file) {
			numbers = append(numbers, partNumber(file.Path))
		}
	}
	return numbers, nil
}

func (p *publication) stagePart(s *session, part part) (manifest.File, error) {
	staged := p.folder.stagedPath(part.path())
	rows, err := s.number(fmt.Sprintf(
		"COPY (FROM %s WHERE _part = %d) TO %s (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE %d, DICTIONARY_SIZE_LIMIT 2048, USE_TMP_FILE false, KV_METADATA {pandas: %s})",
		part.table.Name, part.number, schemas.Literal(staged), part.table.PartRows/2, schemas.Literal(part.table.PandasMetadata())))
	if err != nil {
		return manifest.File{}, err
	}
	info, err := os.Stat(staged)
	if err != nil {
		return manifest.File{}, err
	}
	failpoint.Reach(failpoint.AfterStagedFile)
	return manifest.File{Path: part.path(), Table: part.table.Name, Rows: rows, Bytes: info.Size(), Version: rand.Text()}, durable.Sync(staged)
}

// listResponses rolls the spool, and enters the archive's new and grown files. Those that are only
// in a bucket keep their entries.
func (p *publication) listResponses(w *Warehouse) error {
	// After the snapshot, so that every row in it has its response.
	if err := w.archive.Roll(); err != nil {
		return err
	}
	files, err := w.archive.Files()
	for _, file := range files {
		path := schemas.Responses.Name + "/" + filepath.Base(file.Path)
		if p.files[path].Bytes == file.Bytes {
			continue
		}
		rows, _, err := file.Contents()
		if err != nil {
			return err
		}
		p.files[path] = manifest.File{Path: path, Table: schemas.Responses.Name, Rows: rows, Bytes: file.Bytes, Version: rand.Text()}
	}
	return err
}

func (p *publication) manifest() manifest.Manifest {
	// The responses are not in All, and so come first.
	rank := func(f manifest.File) int {
		return slices.IndexFunc(schemas.All, func(t *schemas.Table) bool { return t.Name == f.Table })
	}
	return manifest.Manifest{
		Format: schemas.FormatVersion, Warehouse: p.meta.warehouse, Generation: p.meta.generation, PublishedAt: time.Now().UTC(),
		Files: slices.SortedFunc(maps.Values(p.files), func(a, b manifest.File) int {
			return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Path, b.Path))
		}),
	}
}

// Unpublished reports whether parquet/ lacks something that is committed.
func (w *Warehouse) Unpublished() (behind bool, err error) {
	err = w.with(context.Background(), catalog, func(s *session) error {
		marks, err := s.number("SELECT count(*) FROM etl.unpublished")
		behind = marks > 0 || !exists(filepath.Join(w.Folder.Parquet(), manifest.Name))
		return err
	})
	return behind, err
}
