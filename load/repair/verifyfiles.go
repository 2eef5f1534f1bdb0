package repair

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/migrate"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

// checkFolder finds what a kill, a move or an interrupted restore has left to do.
func (v *verification) checkFolder(folder load.Folder) {
	if !folder.Inbox().IsEmpty() {
		v.report(Finding{Check: "inbox", Harmless: true, Problem: "the last pages of an unfinished run are stored, but not yet in the tables",
			Remedy: "the next run merges them, and so does `sorsa-etl verify --repair`"})
	}
	if v.dir.ViewsAreMisplaced() {
		v.report(Finding{Check: "views", Problem: "views.duckdb was not made for this folder, as after a move or a copy, so it reads another or none",
			Remedy: "the next run makes it again, and so does `sorsa-etl verify --repair`"})
	}
	if v.dir.IsRestoring() {
		v.report(Finding{Check: "parquet", Problem: "a restore from the bucket is unfinished",
			Remedy: "the next run finishes it, and so does `sorsa-etl rebuild`"})
	}
}

// checkStrays finds the files that a reader's pattern would take for part of a table.
func (v *verification) checkStrays() error {
	for _, table := range append([]*schemas.Table{schemas.Responses}, schemas.All...) {
		if !v.dir.Has(table.Name) {
			continue
		}
		err := fs.WalkDir(os.DirFS(v.dir.Path(table.Name)), ".", func(name string, _ fs.DirEntry, err error) error {
			ours, _ := path.Match(publish.PartPattern, name)
			if table == schemas.Responses {
				ours = path.Dir(name) == "." && archive.IsName(name)
			}
			if path.Ext(name) == ".parquet" && !ours {
				v.report(Finding{Check: "parquet", Problem: path.Join("parquet", table.Name, name) + " is not one of the warehouse's files", Remedy: "move it away"})
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verification) checkResponses() error {
	published, err := v.dir.Manifest()
	absent := 0
	for _, file := range published.Files {
		if !file.IsResponses() {
			continue
		}
		if !v.dir.Has(file.Path) {
			absent++
		} else if rows, _, err := (archive.File{Path: v.dir.Path(file.Path)}).Contents(); err != nil || rows < file.Rows {
			v.report(Finding{Check: "responses", Problem: "parquet/" + file.Path + " is damaged", Remedy: "put it back from a copy, or move it away; the tables do not need it"})
		}
	}
	if absent > 0 {
		v.report(Finding{Check: "responses", Harmless: true, Problem: fmt.Sprintf("%d files of responses are not in this folder, as after a restore from a bucket", absent),
			Remedy: "copy them into parquet/responses if you want to replay them"})
	}
	return err
}

// checkParquet compares each part of each table with its file.
func (v *verification) checkParquet(s *duck.Session) error {
	marks, err := duck.All[merge.Mark](s, "SELECT DISTINCT table_name, part FROM etl.unpublished")
	format, formatErr := duck.One[int](s, "SELECT format_version FROM etl.meta")
	published, manifestErr := v.dir.Manifest()
	if err := cmp.Or(err, formatErr, manifestErr); err != nil {
		return err
	}
	// So it is before the first publish, and before the first after a migration.
	allBehind := published.Format < format
	if len(marks) > 0 || allBehind {
		v.report(Finding{Check: "parquet", Harmless: true, Problem: fmt.Sprintf("parquet/ is behind the tables by %d files, because the last run did not finish", max(len(marks), 1)),
			Remedy: "the next run catches up, and so does `sorsa-etl verify --repair`"})
	}
	for _, table := range schemas.All {
		_, listed := published.ByPath()[publish.PartPath(merge.Part{Table: table})]
		if allBehind || !listed && format < schemas.FormatVersion {
			continue
		}
		if err := v.compareTable(s, table, marks); err != nil {
			return err
		}
	}
	return nil
}

// digest sums up the rows of a part.
type digest struct {
	Part, Rows int64
	Hash       uint64
}

func (v *verification) compareTable(s *duck.Session, table *schemas.Table, behind []merge.Mark) error {
	sums := "count(*) AS rows, bit_xor(hash(" + schemas.Identifiers(schemas.Names(table.Stored())) + ")) AS hash FROM "
	inTable := map[int64]digest{0: {}}
	files, _ := filepath.Glob(filepath.Join(v.dir.Glob(), table.Name, publish.PartPattern))
	for _, file := range files {
		inTable[publish.PartNumber(file)] = digest{}
	}
	if err := duck.Each(s, "SELECT _part, "+sums+table.Name+" GROUP BY _part", func(d digest) { inTable[d.Part] = d }); err != nil {
		return err
	}
	for _, number := range slices.Sorted(maps.Keys(inTable)) {
		if slices.Contains(behind, merge.Mark{TableName: table.Name, Part: number}) {
			continue
		}
		part, want := merge.Part{Table: table, Number: number}, inTable[number]
		file := publish.PartPath(part)
		got, err := duck.One[digest](s, "SELECT "+sums+"("+migrate.Widen(table, v.dir.Read(file, schemas.FormatVersion))+")")
		const repair = "run `sorsa-etl verify --repair`, which writes it again from the table"
		switch {
		case duck.IsOutOfMemory(err):
			return err
		case err != nil:
			v.report(Finding{Check: "parquet", Problem: "parquet/" + file + " is missing or damaged", Remedy: repair})
		case got.Rows != want.Rows || got.Hash != want.Hash:
			v.report(Finding{Check: "parquet", Problem: fmt.Sprintf("parquet/%s (%d rows) differs from the table (%d rows)", file, got.Rows, want.Rows),
				Remedy: "if the table is right, " + repair + "; if the table was changed by mistake, " + remedyRebuild})
		default:
			continue
		}
		v.differing = append(v.differing, part)
	}
	return v.ctx.Err()
}
