package schemas_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sorsa-etl/schemas"
)

var everyTable = append(slices.Clone(schemas.All), schemas.Responses)

func TestEverythingHasAPlainNameOfItsOwnAndAComment(t *testing.T) {
	// Names of tables and views go into SQL and into paths without quoting.
	plain := regexp.MustCompile(`^(etl\.)?[a-z_][a-z0-9_]*$`)
	seen := map[string]bool{}
	check := func(owner, name, comment string) {
		if !plain.MatchString(name) || seen[owner+name] || !strings.HasSuffix(comment, ".") {
			t.Errorf("%s%s (declared before: %v) has the comment %q", owner, name, seen[owner+name], comment)
		}
		seen[owner+name] = true
	}
	for _, table := range everyTable {
		check("", table.Name, table.Comment)
		for _, column := range table.Stored() {
			check(table.Name+".", column.Name, column.Comment)
		}
	}
	for _, view := range schemas.Views {
		check("", view.Name, view.Comment)
	}
}

// A key is a run of leading columns, so moving a column can change it unnoticed.
func TestKeys(t *testing.T) {
	for table, want := range map[*schemas.Table]string{
		schemas.Users:            "id",
		schemas.Tweets:           "id",
		schemas.UserHistory:      "user_id observed_at",
		schemas.TweetHistory:     "tweet_id observed_at",
		schemas.Follows:          "follower_id followed_id first_seen_at",
		schemas.Retweeters:       "user_id tweet_id first_seen_at",
		schemas.ListMembers:      "user_id list_id first_seen_at",
		schemas.ListFollowers:    "user_id list_id first_seen_at",
		schemas.CommunityMembers: "user_id community_id first_seen_at",
		schemas.Checks:           "kind user_id subject_id observed_at",
		schemas.Scores:           "user_id observed_at",
		schemas.Runs:             "id",
		schemas.Spend:            "day",
	} {
		if got := strings.Join(table.Unique(), " "); got != want {
			t.Errorf("%s is unique by %q, want %q", table.Name, got, want)
		}
	}
	for _, table := range everyTable {
		if table.KeyLen < 1 || table.UniqueLen() > len(table.Columns) || table.PartRows < 1 {
			t.Errorf("%s has a key of %d columns, and %d rows to a file", table.Name, table.KeyLen, table.PartRows)
		}
	}
}

func TestAHistoryRepeatsColumnsOfItsEntity(t *testing.T) {
	for _, table := range schemas.All {
		if (table.Merge == schemas.Entity) != (table.History != nil) {
			t.Fatalf("%s must have a history if and only if it is an entity", table.Name)
		}
		if table.History == nil {
			continue
		}
		for _, tracked := range table.History.Columns[table.History.UniqueLen():] {
			if own := table.Columns[table.Index(tracked.Name)]; schemas.SQLType(own.Type) != schemas.SQLType(tracked.Type) {
				t.Errorf("%s.%s has another type in %s", table.Name, own.Name, table.History.Name)
			}
		}
	}
}

func TestTablesArePublishedAfterWhatTheyDependOn(t *testing.T) {
	for _, c := range []struct{ first, then *schemas.Table }{
		{schemas.Users, schemas.UserHistory},
		{schemas.Users, schemas.Tweets},
		{schemas.Users, schemas.Follows},
		{schemas.Tweets, schemas.TweetHistory},
		{schemas.Tweets, schemas.TweetSources},
		{schemas.TweetSources, schemas.Coverage},
		{schemas.Coverage, schemas.Cursors},
		{schemas.Fetches, schemas.Cursors},
		{schemas.Walks, schemas.Cursors},
	} {
		if first := slices.Index(schemas.All, c.first); first < 0 || first > slices.Index(schemas.All, c.then) {
			t.Errorf("%s must come before %s", c.first.Name, c.then.Name)
		}
	}
}

func TestIndexPanicsAtAnUnknownColumn(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("there was no panic")
		}
	}()
	schemas.Users.Index("no_such_column")
}

func TestPandasIsToldOfEveryIntegerColumn(t *testing.T) {
	for _, table := range everyTable {
		var metadata struct {
			Columns []struct {
				Name string
				Type string `json:"numpy_type"`
			}
		}
		if err := json.Unmarshal([]byte(table.PandasMetadata()), &metadata); err != nil {
			t.Fatalf("%s: %v", table.Name, err)
		}
		var got, want []string
		for _, column := range metadata.Columns {
			got = append(got, column.Name+" "+column.Type)
		}
		for _, column := range table.Stored() {
			if schemas.SQLType(column.Type) == "BIGINT" {
				want = append(want, column.Name+" Int64")
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", table.Name, got, want)
		}
	}
}
