package load

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"sorsa-etl/internal/durable"
	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/migrate"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

// build makes a DuckDB file of today's format beside the old one, and swaps it
// in. A new warehouse, a rebuild and a migration are all this.
type build struct {
	*Opener
	// fromOldFile takes the rows from the old file, and not from parquet/.
	fromOldFile bool
	amends      []func(*merge.Tx) error
	published   publish.Manifest
	// extraMemory grows with each try that runs out of it.
	extraMemory int64
}

var errUsersObjects = errors.New("carry over your own tables and views")

func (b *build) replaceFile(ctx context.Context) (err error) {
	parquet, database, made := b.Folder.Parquet(), b.Folder.database(), b.Folder.path(".tmp/new.duckdb")
	b.published, err = parquet.Manifest()
	if err != nil {
		return err
	}
	if b.published.Warehouse == "" && parquet.Has(schemas.Users.Name) && !b.fromOldFile {
		return fmt.Errorf("%s has tables but no %s: put that file back, or move the folder away", parquet, publish.ManifestName)
	}
	err = b.makeFile(ctx, made, exists(database))
	if errors.Is(err, errUsersObjects) && duck.IsCorruption(err) && !b.fromOldFile {
		b.damage, err = err, b.makeFile(ctx, made, false)
	}
	if err != nil {
		return err
	}
	failpoint.Reach(failpoint.BeforeReplacedDB)
	if err := b.setDamagedAside(); err != nil {
		return err
	}
	if !b.fromOldFile {
		// Its commits follow those of the old file, which parquet/ may lack.
		if err := b.Folder.Inbox().Clear(); err != nil {
			return err
		}
	}
	// A log left by the old file would be replayed into the new one.
	if err := durable.Remove(database + ".wal"); err != nil {
		return err
	}
	if err := durable.Rename(made, database); err != nil {
		return err
	}
	failpoint.Reach(failpoint.AfterReplacedDB)
	return durable.Remove(b.Folder.outdated())
}

// makeFile starts afresh, with the objects that users made in the old file or without.
// It takes a new engine for each try, since a checkpoint that lacks memory ends one.
func (b *build) makeFile(ctx context.Context, path string, withOld bool) error {
	for {
		engine, err := duck.Start(b.Folder.temp())
		if err != nil {
			return err
		}
		err = engine.Memory.Reserve(b.extraMemory)
		limit := engine.Memory.Limit()
		if err == nil {
			err = b.tryFile(ctx, &Store{Engine: engine, Folder: b.Folder}, path, withOld)
		}
		err = errors.Join(err, engine.Close())
		if !duck.IsOutOfMemory(err) || engine.Memory.IsExhausted(limit) {
			return err
		}
		b.extraMemory += limit
	}
}

func (b *build) tryFile(ctx context.Context, st *Store, path string, withOld bool) error {
	if err := errors.Join(durable.Remove(path), durable.Remove(path+".wal")); err != nil {
		return err
	}
	if err := st.Attach(path, duck.Catalog, storageOption, withoutLog); err != nil {
		return err
	}
	if withOld {
		if err := b.copyUsersObjects(ctx, st); err != nil {
			return err
		}
	}
	if err := st.With(ctx, b.fill); err != nil {
		return err
	}
	return st.Exec("CHECKPOINT " + duck.Catalog)
}

func (b *build) copyUsersObjects(ctx context.Context, st *Store) error {
	err := b.attach(ctx, st, migrate.Old)
	if err == nil {
		err = st.With(ctx, func(s *duck.Session) error {
			renamed, err := migrate.CopyUsersObjects(s)
			for _, r := range renamed {
				b.Log.Warn("a table or view of your own has a name that this version needs, and is renamed", "from", r.From, "to", r.To)
			}
			return err
		})
	}
	if duck.IsDamage(err) {
		return fmt.Errorf("%w: %w", errUsersObjects, err)
	}
	return err
}

func (b *build) fill(s *duck.Session) error {
	file, source, err := b.source(s)
	if err != nil {
		return err
	}
	if err := file.createTables(s); err != nil || len(source.Tables) == 0 {
		return err
	}
	if source.Format < schemas.FormatVersion {
		b.Log.Info("migrating the warehouse", "from_format", source.Format, "to_format", schemas.FormatVersion)
	}
	if err := source.Copy(s); err != nil {
		return err
	}
	steps := append([]func(*merge.Tx) error{merge.MeasureWidth, merge.MergeDuplicates, source.Upgrade, source.Reread(archive.In(string(b.Folder.Parquet())))}, b.amends...)
	if len(b.amends) > 0 || b.published.PartlyUploaded {
		steps = append(steps, merge.CompleteHistory)
	}
	return merge.NewWriter(s, 0).Write(func(tx *merge.Tx) error {
		for _, step := range steps {
			if err := step(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// source returns where the rows come from, and what describes them.
func (b *build) source(s *duck.Session) (meta, migrate.Source, error) {
	if !b.fromOldFile {
		source, err := b.Folder.Parquet().Source(b.published)
		return meta{Warehouse: cmp.Or(b.published.Warehouse, rand.Text()), Generation: b.published.Generation}, source, err
	}
	// The old file must not need its log, which goes before the swap.
	file, err := readMeta(s.Engine, migrate.Old)
	if err := cmp.Or(err, s.Exec("CHECKPOINT "+migrate.Old)); err != nil {
		return file, migrate.Source{}, err
	}
	source, err := file.source(s, b.published)
	return file, source, err
}

// setDamagedAside keeps a file that could not be read in full, for whatever
// only it holds.
func (b *build) setDamagedAside() error {
	database := b.Folder.database()
	if b.damage == nil || !exists(database) {
		return nil
	}
	aside := database + ".damaged-" + time.Now().UTC().Format("20060102-150405")
	b.Log.Warn("the old file cannot be read in full, so tables of your own may be missing, and what it had not published will be fetched again",
		"kept_as", aside, "error", b.damage)
	b.damage = nil
	if err := os.Rename(database, aside); err != nil || !exists(database+".wal") {
		return err
	}
	return os.Rename(database+".wal", aside+".wal")
}

// meta is the row of etl.meta.
type meta struct {
	FormatVersion int
	Warehouse     string
	Generation    int64
	LastCommit    int64
	Views         string
	VectorBytes   int64
}

func readMeta(engine *duck.Engine, catalog string) (m meta, err error) {
	err = engine.With(context.Background(), func(s *duck.Session) (err error) {
		// Only this column is sure to be in a newer format.
		format, err := s.Number("SELECT format_version FROM " + catalog + ".etl.meta")
		if err != nil {
			return fmt.Errorf("sorsa.duckdb is not a sorsa-etl warehouse: %w", err)
		}
		if err := migrate.Check(int(format)); err != nil {
			return err
		}
		m, err = duck.One[meta](s, "FROM "+catalog+".etl.meta")
		return err
	})
	return m, err
}

// isBehind reports whether the file is an old copy of what was published.
func (m meta) isBehind(published publish.Manifest) bool {
	return m.Warehouse == published.Warehouse && m.Generation < published.Generation
}

// source returns the tables of the file, which is attached as migrate.Old.
func (m meta) source(s *duck.Session, published publish.Manifest) (migrate.Source, error) {
	var tables []string
	for _, file := range published.Files {
		tables = append(tables, file.Table)
	}
	return migrate.OldFile(s, m.FormatVersion, tables)
}

// createTables makes every table and view of today's format, empty.
func (m meta) createTables(s *duck.Session) error {
	ddl := "CREATE SCHEMA IF NOT EXISTS etl;"
	for _, table := range slices.Concat(schemas.Bookkeeping, schemas.All) {
		ddl += table.DDL()
	}
	m.FormatVersion, m.Views = schemas.FormatVersion, schemas.Digest()
	return s.Transact(func() error {
		if err := s.Exec(ddl + schemas.ViewsDDL()); err != nil {
			return err
		}
		return s.Insert(schemas.Meta.Name, schemas.Meta.Columns, slices.Values([]schemas.Row{schemas.Put(schemas.Meta, m).Row}))
	})
}
