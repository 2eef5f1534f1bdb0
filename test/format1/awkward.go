package format1

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

const awkwardArchive = "awkward.tar.zst"

// UnpackAwkward is [Unpack] for the warehouse that a format 1 program made with [AwkwardCommands].
func UnpackAwkward(t testing.TB, dir string) {
	t.Helper()
	if err := unpack(awkwardArchive, dir); err != nil {
		t.Fatalf("unpack the format 1 warehouse: %v", err)
	}
}

// account is a full profile whose bio, place and banner have one JSON value.
func account(id int, handle string, followers int, texts string) string {
	return fmt.Sprintf(`{"id":"%d","username":%q,"followers_count":%d,"favourites_count":1,`+
		`"description":%[4]s,"location":%[4]s,"profile_background_image_url":%[4]s}`, id, handle, followers, texts)
}

// bareAccount has a handle, and zeros for the profile that it lacks.
func bareAccount(id int, handle string) string {
	return fmt.Sprintf(`{"id":"%d","username":%q,"followers_count":0,"tweets_count":0,"favourites_count":0,"description":""}`, id, handle)
}

func tweet(id int, text string, likes int, more string) string {
	return fmt.Sprintf(`{"id":"%d","full_text":%q,"likes_count":%d,"is_reply":%t%s}`, id, text, likes, likes > 0, more)
}

func quoteOfStub(id int) string {
	return tweet(100+id, "look", 1, `,"quoted_status":`+tweet(id, "", 0, ""))
}

const (
	photo, noMedia = `,"entities":[{"type":"photo"}]`, `,"entities":[]`
	withheld       = "This Tweet from @mill has been withheld in Mockland based on local law(s). Learn more."
)

// awkwardImports holds the lines of a file for each day; the first is undated.
var awkwardImports = [][]string{{
	tweet(1, "undated", 40, noMedia), quoteOfStub(1), tweet(2, "whole #harvest", 4, photo), tweet(2, "whole #harv…", 4, noMedia),
}, {
	tweet(3, "whole #harvest", 40, photo), tweet(4, "whole #harvest", 40, photo), tweet(5, "liked", 40, noMedia), tweet(6, "liked", 40, noMedia),
	tweet(7, "RT @mill: #a #harv…", 0, `,"retweeted_status":`+tweet(8, "#a #harvest", 2, "")),
	tweet(9, "RT @mill: #a…", 0, `,"retweeted_status":`+tweet(8, "#a #harvest", 2, "")),
	tweet(10, "http://pond.yu/a @mill/ponds", 1, noMedia), tweet(11, "trails off…", 1, noMedia), quoteOfStub(12), tweet(13, "unliked", 1, noMedia),
	account(1, "mill", 9, `"x"`), account(2, "dew", 9, `"x"`), account(3, "tarn", 9, `"x"`), account(4, "mere", 9, `"x"`),
	account(6, "fen", 9, `"x"`),
}, {
	tweet(3, withheld, 0, noMedia), tweet(4, "whole #harv…", 41, noMedia), quoteOfStub(5), quoteOfStub(6), tweet(11, "trails off…", 2, noMedia),
	tweet(13, "unliked", 0, noMedia), account(1, "mill", 9, "null"), account(2, "dew", 9, "null"), bareAccount(6, "fen"), bareAccount(7, "bog"),
}, {
	tweet(6, "liked", 40, noMedia), account(1, "mill", 10, "null"), account(2, "dew", 9, `"x"`),
}}

// AwkwardCommands returns commands that meet every value that format 1 stored wrongly. They need [AwkwardAPI].
func AwkwardCommands(t testing.TB) (commands [][]string) {
	t.Helper()
	for day, lines := range awkwardImports {
		file := filepath.Join(t.TempDir(), "saved.jsonl")
		if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		command := []string{"import", file}
		if day > 0 {
			command = append(command, "--observed-at", fmt.Sprintf("2026-06-%02d", day))
		}
		commands = append(commands, command)
	}
	return append(commands, []string{"pull", "new-followers", "77"}, []string{"pull", "users", "4"}, []string{"pull", "about", "77"})
}

// AwkwardAPI answers [AwkwardCommands], and leaves other requests to api.
func AwkwardAPI(api http.Handler) http.Handler {
	stale := func(id int) string {
		return `{"follower_date":"2026-06-01",` + account(id, fmt.Sprint("old_", id), 5, `"y"`)[1:]
	}
	bodies := map[string]string{
		"new-followers-7d": `{"users":[` + stale(3) + "," + stale(4) + "," + stale(5) + "]}",
		"info-batch":       `{"users":[` + account(4, "mere", 9, `"x"`) + "]}",
		"about":            `{"country":"Mockland","is_blue_verified":true,"source":"Web"}`,
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := bodies[path.Base(r.URL.Path)]; ok {
			_, _ = w.Write([]byte(body))
		} else {
			api.ServeHTTP(w, r)
		}
	})
}
