package commands_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/pipeline"
)

type object = map[string]any

// asStored turns an item, as encoding/json reads it, into the row that sql should print.
func asStored(t *testing.T, item object) object {
	row := object{}
	for name, value := range item {
		switch text, _ := value.(string); {
		case name == "created_at":
			at, err := time.Parse(time.RubyDate, text)
			if err != nil {
				t.Fatal(err)
			}
			row[name] = at.UTC().Format(time.RFC3339)
		case name == "user":
			row["user_id"] = value.(object)["id"]
		case name == "quoted_status" || name == "retweeted_status":
			inner, _ := value.(object)
			row[strings.Replace(name, "status", "tweet_id", 1)] = inner["id"]
		case name == "conversation_id_str":
			row["conversation_id"] = value
		case name == "entities":
			row["media"] = mediaAsStored(t, value.([]any))
		case value == nil && (name == "bio_urls" || name == "pinned_tweet_ids"):
			row[name] = []any{}
		case value == "":
			row[name] = nil
		case name == "full_text":
			row[name] = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(text)
		default:
			row[name] = value
		}
	}
	return row
}

func mediaAsStored(t *testing.T, entities []any) []any {
	media := []any{}
	for _, entity := range entities {
		media = append(media, asStored(t, entity.(object)))
	}
	return media
}

func checkPageImport(t *testing.T, path string, tweets, users int) {
	var page struct{ Tweets []object }
	if err := json.Unmarshal([]byte(contentOf(t, path)), &page); err != nil {
		t.Fatal(err)
	}
	want := map[string]map[any]object{"tweets": {}, "users": {}}
	for _, tweet := range page.Tweets {
		user := tweet["user"].(object)
		want["tweets"][tweet["id"]], want["users"][user["id"]] = asStored(t, tweet), asStored(t, user)
	}
	simulate(t, func(r *apptest.Rig) {
		summary := r.Collect(pipeline.Done, "import", path)
		if len(want["tweets"]) != tweets || len(want["users"]) != users || summary.Rejects > 0 || len(summary.Warnings) > 0 {
			r.T.Errorf("%d tweets, %d users, %+v", len(want["tweets"]), len(want["users"]), summary)
		}
		derived := []string{"hashtags", "cashtags", "mentions", "urls", "missing_since", "first_seen_at", "last_seen_at", "_part"}
		for table, rows := range want {
			got := map[any]object{}
			for _, row := range apptest.Decode[object](r, "FROM "+table) {
				got[row["id"]] = row
			}
			if diff := gocmp.Diff(rows, got, cmpopts.IgnoreMapEntries(func(name string, _ any) bool { return slices.Contains(derived, name) })); diff != "" {
				r.T.Errorf("%s: %s", table, diff)
			}
		}
	})
}

func TestImportOfARealPage(t *testing.T) {
	checkPageImport(t, apptest.Shared(t, "sorsa/search-tweets.json"), 20, 5)
}

func TestImportOfAnInventedPage(t *testing.T) { checkPageImport(t, samplePage, 4, 3) }

func TestImportOfOddContent(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		summary := importOn(r, 1,
			post(1, "RT @demo_b: start…", `"retweeted_status":`+post(2, "start and end #tag")),
			post(3, "R&amp;D &amp;lt; ?a=1&copy=2"),
			`{"tweets":[{"id":"4","full_text":"a\u0000b #t"},{"id":"5","full_text":"cut\ud83d"},{"id":"6","full_text":"a`+"\xff"+`b"}]}`,
			`{"tweets":[`+post(7, "odd", `"user":null,"entities":{},"likes_count":"12","reply_count":[],"mood":1`)+`,{"id":"","full_text":"junk"},`+post(8, "next", `"mood":2`)+`]}`,
			`{"id":9007199254740993,"full_text":"big","view_count":3000000000,"mood":3}`,
			post(9, "=1+1"), `{"id":"10","full_text":"one\ntwo \u001b[2J"}`)

		expectRows(r, "SELECT id, full_text FROM tweets", "1 RT @demo_b: start…", "2 start and end #tag", "3 R&D &lt; ?a=1&copy=2",
			"4 a\x00b #t", "5 cut\uFFFD", "6 a\uFFFDb", "7 odd", "8 next", "9007199254740993 big", "9 =1+1", "10 one\ntwo \x1b[2J")
		expectRows(r, "SELECT retweeted_tweet_id, full_text, hashtags FROM tweet_details WHERE id = 1", "2 start and end #tag [tag]")
		expectRows(r, "SELECT id FROM tweets EXCEPT SELECT id FROM source_tweets", "2")
		expectRows(r, "SELECT user_id, media, likes_count, reply_count FROM tweets WHERE id = 7", "NULL [] 12 NULL")
		expectRows(r, "SELECT j.position, j.reason, parse_filename(r.request) FROM etl.rejects j JOIN responses r ON r.id = response_id", "2 no usable id saved.jsonl line 4")
		if summary.Rejects != 1 || len(summary.Warnings) != 1 || !strings.Contains(summary.Warnings[0], "tweets.mood") {
			r.T.Errorf("%d rejects, warnings %q", summary.Rejects, summary.Warnings)
		}

		const query = "SELECT id, full_text, view_count FROM tweets WHERE id >= 9 ORDER BY id"
		for format, want := range map[string][]string{
			"csv":   {"9,'=1+1,\n", "\"one\ntwo \\x1b[2J\"", "9007199254740993,big,3000000000"},
			"table": {`one\ntwo \x1b[2J`, "9007199254740993"},
			"json":  {`"id":"9","full_text":"=1+1"`, `"one\ntwo \u001b[2J"`, `"id":"9007199254740993","full_text":"big","view_count":3000000000`},
		} {
			expectText(r.T, r.Must(pipeline.Done, "sql", query, "--format", format).Stdout, want...)
		}
	})
}

func TestImportReportsBadLinesAndArchivesEveryLine(t *testing.T) {
	lines := []struct{ text, reason string }{
		{`{ "id" : "1", "full_text": "caf\u00e9 ` + "\xff" + `" }`, ""},
		{`{"tweets":[{"id":"2","full_text":"cut`, "cut off"},
		{`{'id': '3', 'full_text': 'a', 'is_reply': False}`, "json.dumps"},
		{`{"data":[{"id":"4","text":"a","edit_history_tweet_ids":["4"]}],"meta":{"result_count":1}}`, "not a Sorsa response"},
		{`{"message":"request limit exceeded"}`, "error message"},
		{`{"id":"","full_text":"a"}`, "no usable id"},
		{`{"tweets":[{"id":"5","full_text":"a"}`, "JSON"},
		{post(6, "after the damage"), ""},
		{`{"id":"7","full_te`, "cut off"},
	}
	simulate(t, func(r *apptest.Rig) {
		var archived []string
		reasons := make(map[string]string)
		for i, line := range lines {
			r.Stdin += line.text + "\r\n"
			archived = append(archived, fmt.Sprintf("- line %d %s", i+1, base64.StdEncoding.EncodeToString([]byte(line.text))))
		}
		r.Stdin = strings.TrimSpace(r.Stdin)
		source := r.Collect(pipeline.Partial, "import", "-").Sources[0]
		for _, problem := range source.Problems {
			reasons[problem.Target] = problem.Reason
		}
		for i, line := range lines {
			if got := reasons[fmt.Sprintf("- line %d", i+1)]; !strings.Contains(cmp.Or(got, "loaded"), cmp.Or(line.reason, "loaded")) {
				r.T.Errorf("line %d: got %q, want %q", i+1, got, line.reason)
			}
		}
		expectRows(r, "SELECT id FROM tweets", "1", "6")
		expectRows(r, "SELECT request, base64(body) FROM responses", archived...)

		expectText(r.T, r.Must(pipeline.Partial, "import", "-").Stdout, "2 items, 7 invalid lines", "line 3: a Python dict")
		expectRows(r, "SELECT count(*) FROM etl.rejects", "7")
	})
}

func TestImportGoesOnAfterAFileThatCannotBeRead(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		summary := r.Collect(pipeline.Partial, "import", r.Write("cut.json.gz", "\x1f\x8b\x08"), r.Write("empty.json", ""), samplePage, "--name", "old", "--observed-at", "now")
		expectText(r.T, fmt.Sprint(summary.Sources[0].Problems, summary.Warnings), "gzip file is cut off", "empty.json holds nothing")
		expectRows(r, "SELECT source, count(last_seen_at) FROM source_tweets GROUP BY 1", "old 4")
	})
}

func TestImportsKeepTheirNamesApart(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		for id, name := range []string{"one", "two"} {
			r.Stdin = fmt.Sprintf(`{"id":"%d","full_text":"a"}`, id+1)
			r.Must(pipeline.Done, "import", "-", "--name", name)
		}
		expectRows(r, "SELECT source, id FROM source_tweets", "one 1", "two 2")
	})
}
