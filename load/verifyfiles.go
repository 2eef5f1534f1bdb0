package load

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"sorsa-etl/load/archive"
	"sorsa-etl/load/manifest"
	"sorsa-etl/schemas"
)

var (
	partName      = regexp.MustCompile(`^part-\d{6}\.parquet$`)
	responsesName = regexp.MustCompile(`^\d{16}\.parquet$`)
)

// checkStrays finds the files that a reader's pattern would take for part of a table.
func (v *verification) checkStrays() error {
	for _, table := range append([]*schemas.Table{schemas.Responses}, schemas.All...) {
		folder, ours := filepath.Join(v.folder.Parquet(), table.Name), partName
		if table == schemas.Responses {
			ours = responsesName
		}
		if !exists(folder) {
			continue
		}
		err := fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
			if path.Ext(name) == ".parquet" && !ours.MatchString(name) {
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
	published, err := v.folder.published()
	absent := 0
	for _, file := range published.Files {
		path := filepath.Join(v.folder.Parquet(), file.Path)
		if !file.IsResponses() {
			continue
		}
		if !exists(path) {
			absent++
		} else if rows, _, err := (archive.File{Path: path}).Contents(); err != nil || rows < file.Rows {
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
func (v *verification) checkParquet() error {
	marks, err := v.query("SELECT DISTINCT table_name, part FROM etl.unpublished")
	if err != nil {
		return err
	}
	neverPublished := !exists(filepath.Join(v.folder.Parquet(), manifest.Name))
	if len(marks) > 0 || neverPublished {
		v.report(Finding{Check: "parquet", Harmless: true, Problem: fmt.Sprintf("parquet/ is behind the tables by %d files, because the last run did not finish", len(marks)),
			Remedy: "the next run catches up, and so does `sorsa-etl verify --repair`"})
	}
	if neverPublished {
		return nil
	}
	for _, table := range schemas.All {
		err := v.compareTable(table, func(number int64) bool {
			return slices.ContainsFunc(marks, func(m schemas.Row) bool { return m[0].Text == table.Name && m[1].Int == number })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verification) compareTable(table *schemas.Table, behind func(number int64) bool) error {
	digest := "count(*), coalesce(bit_xor(hash(" + schemas.Identifiers(schemas.Names(table.Stored())) + ")), 0)::VARCHAR"
	rows, err := v.query("SELECT _part, " + digest + " FROM " + table.Name + " GROUP BY _part")
	if err != nil {
		return err
	}
	empty := schemas.Row{schemas.Int(0), schemas.Text("0")}
	inTable := map[int64]schemas.Row{0: empty}
	files, _ := filepath.Glob(filepath.Join(globEscaper.Replace(v.folder.Parquet()), table.Name, partPattern))
	for _, file := range files {
		inTable[partNumber(file)] = empty
	}
	for _, row := range rows {
		inTable[row[0].Int] = row[1:]
	}
	for _, number := range slices.Sorted(maps.Keys(inTable)) {
		if !behind(number) {
			v.comparePart(part{table, number}, digest, inTable[number])
		}
	}
	return v.ctx.Err()
}

func (v *verification) comparePart(p part, digest string, want schemas.Row) {
	got, err := v.queryRow("SELECT " + digest + " FROM " + v.folder.readPublished(p.path()))
	const repair = "run `sorsa-etl verify --repair`, which writes it again from the table"
	switch {
	case err != nil:
		v.report(Finding{Check: "parquet", Problem: "parquet/" + p.path() + " is missing or damaged", Remedy: repair})
	case !slices.Equal(got, want):
		v.report(Finding{Check: "parquet", Problem: fmt.Sprintf("parquet/%s (%d rows) differs from the table (%d rows)", p.path(), got[0].Int, want[0].Int),
			Remedy: "if the table is right, " + repair + "; if the table was changed by mistake, " + remedyRebuild})
	default:
		return
	}
	v.differing = append(v.differing, p)
}
