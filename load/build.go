package load

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"

	"sorsa-etl/load/manifest"
	"sorsa-etl/schemas"
)

// build is a DuckDB file in the making.
type build struct {
	*engine
	folder    Folder
	published manifest.Manifest
	path      string
	// replayed is the file of replayed rows, if there is one.
	replayed string
}

func (b *build) run(s *session) error {
	if err := createTables(s, cmp.Or(b.published.Warehouse, rand.Text()), b.published.Generation); err != nil {
		return err
	}
	if b.published.Warehouse != "" {
		if err := b.fill(s); err != nil {
			return err
		}
	}
	return s.exec("CHECKPOINT " + catalog)
}

func (b *build) fill(s *session) error {
	if err := b.folder.mustHoldTables(b.published); err != nil {
		return err
	}
	if b.replayed != "" {
		if err := b.attach(b.replayed, "replayed", "READ_ONLY"); err != nil {
			return err
		}
	}
	for _, table := range schemas.All {
		if err := b.fillTable(s, table); err != nil {
			return fmt.Errorf("rebuild %s: %w", table.Name, err)
		}
	}
	if b.published.Torn || b.replayed != "" {
		return mendHistory(s)
	}
	return nil
}

func (b *build) fillTable(s *session, table *schemas.Table) error {
	if !slices.ContainsFunc(b.published.Files, func(f manifest.File) bool { return f.Table == table.Name }) {
		// The first upload to the bucket was cut before this table.
		return nil
	}
	if b.replayed != "" && isReplayed(table) {
		if err := overlay(s, table, b.folder.readTable(table)); err != nil {
			return err
		}
	} else if rows, err := s.number("INSERT INTO " + table.Name + " BY NAME FROM " + b.folder.readTable(table)); err != nil || rows < 2 {
		return err
	}
	return dropDoubles(s, table)
}
