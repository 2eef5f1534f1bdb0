package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sorsa-etl/schemas"
)

// replayInto makes an empty warehouse in a file of its own, for replay to load.
func (l *Lock) replayInto(path string, options Options, replay func(*Warehouse) error) error {
	e, err := startEngine(l.Folder.temp())
	if err != nil {
		return err
	}
	if err := e.attach(path, catalog, storageOptions...); err != nil {
		return errors.Join(err, e.close())
	}
	w, err := newWarehouse(e, l.Folder, options)
	if err != nil {
		return errors.Join(err, e.close())
	}
	// A killed run's responses are replayed too.
	if err = errors.Join(w.archive.Prepare(), w.archive.Roll(), createEmptyTables(w.writer)); err == nil {
		err = replay(w)
	}
	return errors.Join(err, w.Close())
}

func isReplayed(table *schemas.Table) bool {
	return table == schemas.Rejects || slices.Contains(schemas.Data, table)
}

// overlay fills a table with its published rows, corrected and added to by the
// replayed ones. No published row is dropped: its response may be absent.
func overlay(s *session, table *schemas.Table, published string) error {
	identity := table.Unique()
	if table.Merge == schemas.Spell {
		// When a spell ended is known from the walks, not from any response.
		identity = identity[:table.KeyLen]
	}
	var same []string
	for _, name := range identity {
		same = append(same, fmt.Sprintf("p.%[1]s IS NOT DISTINCT FROM r.%[1]s", schemas.Identifier(name)))
	}
	on, replayed := strings.Join(same, " AND "), "replayed."+table.Name

	if table.Merge == schemas.Changes {
		replayed = wholeHistories(table)
	}

	// One published file at a time keeps the join small.
	parts, err := s.query("SELECT DISTINCT _part FROM " + published + " ORDER BY 1")
	if err != nil {
		return err
	}
	for _, part := range parts {
		err := s.exec(fmt.Sprintf("INSERT INTO %s SELECT %s, p._part FROM (FROM %s WHERE _part = %d) p LEFT JOIN %s r ON %s",
			table.Name, overlaid(table), published, part[0].Int, replayed, on))
		if err != nil {
			return err
		}
	}
	if err := s.exec(fmt.Sprintf("INSERT INTO %s SELECT * REPLACE (%s AS _part) FROM %s r ANTI JOIN %s p ON %s",
		table.Name, nextPart(table), replayed, published, on)); err != nil {
		return err
	}
	if err := markWholeTable(s, table); err != nil || table.Merge != schemas.Changes {
		return err
	}
	return dropRepeats(s, table)
}

// wholeHistories is the replayed history of the users or tweets whose first
// sighting was replayed. Any other begins with an entry that was no change.
func wholeHistories(history *schemas.Table) string {
	entity := schemas.Data[slices.IndexFunc(schemas.Data, func(t *schemas.Table) bool { return t.History == history })]
	return fmt.Sprintf(`(FROM replayed.%[1]s WHERE %[2]s NOT IN (
		SELECT id FROM %[3]s merged JOIN replayed.%[3]s again USING (id) WHERE merged.first_seen_at < again.first_seen_at))`,
		history.Name, history.Columns[0].Name, entity.Name)
}

// dropRepeats deletes the entries of a history that only repeat the one before.
// A killed run's responses can show values earlier than its successor saw them.
func dropRepeats(s *session, history *schemas.Table) error {
	return dropRows(s, history, fmt.Sprintf(`SELECT row_id FROM (
			SELECT rowid AS row_id, %[2]s AS id, observed_at, hash(%[3]s) AS digest FROM %[1]s WHERE observed_at IS NOT NULL
		) QUALIFY digest = lag(digest) OVER (PARTITION BY id ORDER BY observed_at)`,
		history.Name, history.Columns[0].Name, schemas.Identifiers(schemas.Names(history.Columns[historyValues:]))))
}

// overlaid is the select list that chooses between the published row p and the
// replayed row r.
func overlaid(table *schemas.Table) string {
	list := make([]string, len(table.Columns))
	replayWins := "r._part IS NOT NULL"
	switch table.Merge {
	case schemas.Spell, schemas.KeepFirst:
		// These rows tell of the order of sightings, and some may be absent.
		replayWins = "false"
	case schemas.Entity:
		// Unless the published row was seen later, or more fully, in an absent response.
		replayWins += fmt.Sprintf(" AND (p.last_seen_at IS NULL OR r.last_seen_at >= p.last_seen_at) AND (p.%[1]s IS NULL OR r.%[1]s IS NOT NULL)", table.FullOnly)
	}
	for i, column := range table.Columns {
		name := schemas.Identifier(column.Name)
		switch {
		case table.Merge == schemas.Entity && column.Name == "first_seen_at":
			list[i] = "least(p.first_seen_at, r.first_seen_at)"
		case column.Storage == schemas.AsJSON:
			// CASE cannot choose between lists of structs.
			list[i] = fmt.Sprintf("[p.%[1]s, r.%[1]s][if(%[2]s, 2, 1)]", name, replayWins)
		default:
			list[i] = fmt.Sprintf("if(%[2]s, r.%[1]s, p.%[1]s)", name, replayWins)
		}
	}
	return strings.Join(list, ", ")
}

// nextPart is the SQL for the part of each row that a statement adds.
func nextPart(table *schemas.Table) string {
	return fmt.Sprintf("((SELECT count(*) FROM %s) + row_number() OVER () - 1) // %d", table.Name, table.PartRows)
}

func markWholeTable(s *session, table *schemas.Table) error {
	return s.exec("INSERT INTO etl.unpublished SELECT DISTINCT 0, $1, _part FROM "+table.Name, table.Name)
}
