package state

import (
	"context"
	"slices"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// SourceNames returns every name that source_tweets could show.
func SourceNames(ctx context.Context, store Store) ([]string, error) {
	return query[string](ctx, store, "SELECT source FROM etl.targets UNION SELECT source FROM etl.sources ORDER BY 1")
}

// UnknownSourcesIn returns the names and patterns that a user's query picks sources by, and that fit none of known.
func UnknownSourcesIn(ctx context.Context, store Store, sql string, known []string) (unknown []string, err error) {
	err = store.With(ctx, func(s *duck.Session) error {
		outline, err := duck.ReadOutline(s, sql)
		if err != nil || !slices.ContainsFunc(outline.Tables, hasSourceColumn) {
			return err
		}
		for _, comparison := range outline.Compared["source"] {
			fits, err := comparison.FitsAny(s, known)
			if err != nil {
				return err
			}
			if !fits {
				unknown = append(unknown, comparison.Text)
			}
		}
		return nil
	})
	return slices.Compact(slices.Sorted(slices.Values(unknown))), err
}

func hasSourceColumn(table string) bool {
	return slices.Contains([]string{"source_tweets", schemas.Targets.Name, schemas.Sources.Name, schemas.Wanted.Name}, table)
}
