package migrate

import (
	"slices"
	"testing"

	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

func TestEachFormatHasItsStep(t *testing.T) {
	formats := []int{1}
	for _, step := range steps {
		formats = append(formats, step.format)
	}
	if !slices.IsSorted(formats) || len(formats) != schemas.FormatVersion || formats[len(formats)-1] != schemas.FormatVersion {
		t.Errorf("the formats are %v, and this program writes %d", formats, schemas.FormatVersion)
	}
}

func TestFillsAndMends(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	defer func(real []step) { steps = real }(steps)
	steps = []step{{
		format: 2,
		fills:  []tableSQL{{schemas.Handles, "SELECT id AS user_id, '@' || lower(username) AS handle FROM users"}},
		mends:  []tableSQL{{schemas.Users, "UPDATE users SET location = NULL WHERE location = 'wrong'"}},
	}}
	// This table lacks most columns, and the source lacks every other table.
	const users = "(SELECT 'wrong' AS location, 7 AS id, 'Ann' AS username, 3 AS _part)"
	const handles = "(SELECT '@kept' AS handle, 7 AS user_id, 0 AS _part)"
	for name, test := range map[string]struct {
		source          Source
		shown, migrated string
	}{
		"the old format":        {Source{1, map[string]string{"users": users}}, "@ann wrong 3", "@ann 3"},
		"an interrupted upload": {Source{1, map[string]string{"users": users, "etl.handles": handles}}, "@kept wrong 3", "@kept 3"},
	} {
		for want, read := range map[string]func(*duck.Session) error{
			test.shown: test.source.Show,
			test.migrated: func(s *duck.Session) error {
				must(s.Exec("CREATE SCHEMA etl;" + schemas.Users.DDL() + schemas.Handles.DDL() + schemas.Unpublished.DDL()))
				must(test.source.Copy(s))
				return merge.NewWriter(s, 0).Write(test.source.Upgrade)
			},
		} {
			engine, err := duck.Start(t.TempDir())
			must(err)
			must(engine.Attach(":memory:", duck.Catalog))
			must(engine.With(t.Context(), read))
			must(engine.With(t.Context(), func(s *duck.Session) error {
				got, err := duck.All[string](s, "SELECT concat_ws(' ', handle, location, missing_since, users._part) FROM users JOIN etl.handles ON id = user_id")
				if !slices.Equal(got, []string{want}) {
					t.Errorf("%s: got %q, want %q", name, got, want)
				}
				return err
			}))
			must(engine.Close())
		}
	}
}
