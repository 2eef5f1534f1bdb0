package migrate

import (
	"fmt"
	"slices"
	"strings"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// isOurs reports whether the program made an object of a file of this format. A
// user may have taken a name before a later format did, or replaced a view by a table.
func (o object) isOurs(format int) bool {
	name := strings.ToLower(o.Name)
	addedLater := slices.ContainsFunc(steps, func(s step) bool { return s.format > format && slices.Contains(s.adds, name) })
	if o.IsView {
		return !addedLater && isView(name)
	}
	return !addedLater && isTable(name)
}

func isTable(name string) bool {
	return slices.ContainsFunc(slices.Concat(schemas.All, schemas.Bookkeeping), func(t *schemas.Table) bool { return t.Name == name })
}

func isView(name string) bool {
	return slices.ContainsFunc(schemas.Views, func(v schemas.View) bool { return v.Name == name })
}

// Renamed is a user's table or view that had a name which today's format needs.
type Renamed struct{ From, To string }

const ownSuffix = "_own"

// renameClashes gives free names to the user's objects that have one of today's.
func renameClashes(s *duck.Session, objects []object, format int) (renamed []Renamed, err error) {
	for i, o := range objects {
		if name := strings.ToLower(o.Name); o.isOurs(format) || !isTable(name) && !isView(name) {
			continue
		}
		suffix := ownSuffix
		for slices.ContainsFunc(objects, func(other object) bool { return strings.EqualFold(other.Name, o.Name+suffix) }) {
			suffix += ownSuffix
		}
		if err := o.rename(s, o.Bare+suffix); err != nil {
			return nil, fmt.Errorf("this version needs the name of your own %s; rename it in sorsa.duckdb: %w", o.Name, err)
		}
		objects[i].NewBare = o.Bare + suffix
		renamed = append(renamed, Renamed{o.Name, o.Name + suffix})
	}
	return renamed, nil
}

// rename drops a table's indexes, since DuckDB renames none that has one.
func (o object) rename(s *duck.Session, to string) error {
	indexes, err := duck.All[string](s, "SELECT index_name FROM duckdb_indexes() WHERE database_name = $1 AND schema_name = $2 AND table_name = $3", duck.Catalog, o.Schema, o.Bare)
	if err != nil {
		return err
	}
	statements, kind := "", "TABLE"
	for _, index := range indexes {
		statements += "DROP INDEX " + o.inSchema(index) + ";"
	}
	if o.IsView {
		kind = "VIEW"
	}
	return s.Exec(fmt.Sprintf("%sALTER %s %s RENAME TO %s", statements, kind, o.inSchema(o.Bare), schemas.Identifier(to)))
}
