package targets

import (
	"strconv"
	"strings"
	"testing"
	"unicode"
)

const longID = "1811111111111111113"

func TestParseAccepts(t *testing.T) {
	for _, c := range []struct {
		typ   Type
		want  string
		texts []string
	}{
		{Account, "@ada_1", []string{
			"Ada_1", "@ADA_1", "＠ada_1", "\u00a0ada_1\u200b", "\u202a@ada\u00ad_1\u202c", "'@ada_1", "“ada_1”", "- ada_1", "ada_1 # a note",
			"x.com/ada_1", "HTTPS://WWW.Twitter.com/Ada_1/?lang=fi", "https://twitter.com/#!/ada_1", "https://x.com/@ada_1/media",
			"<https://mobile.x.com/ada_1>", "https://x.com/intent/follow?screen_name=ada_1",
		}},
		{Account, "@77", []string{"@77", "x.com/77"}},
		{Account, "@12e3", []string{"12E3"}},
		{Account, "7700", []string{"7700", `="7700"`, "'7700", "7700.0", "7 700", "x.com/i/user/7700", "x.com/intent/user?user_id=7700"}},
		{Tweet, longID, []string{
			longID, longID + ".0", "https://x.com/ada/status/" + longID + "?s=20", "twitter.com/ada/statuses/" + longID + "/video/1",
			"x.com/i/web/status/" + longID, "x.com/i/status/" + longID + ".", "https://fxtwitter.com/ada/status/" + longID,
			"x.com/ada/article/" + longID, "x.com/intent/like?tweet_id=" + longID,
		}},
		{Tweet, "9223372036854775807", []string{"9223372036854775807"}},
		{List, "55", []string{"55", "https://x.com/i/lists/55/members"}},
		{Community, "66", []string{"66", "https://x.com/i/communities/66"}},
		{Place, "1", []string{" 1 "}},
		{Space, "1AbCdEfGhIjKl", []string{"1AbCdEfGhIjKl", "https://x.com/i/spaces/1AbCdEfGhIjKl/peek?s=20"}},
		{Query, `"a b", #c`, []string{` "a b", #c `, "https://x.com/search?q=%22a+b%22%2C%20%23c&f=live"}},
		{Query, "#go", []string{"#go", "x.com/hashtag/go?src=hash"}},
		{Query, "example.com/a", []string{"example.com/a"}},
	} {
		for _, text := range c.texts {
			if got, err := Parse(c.typ, text); got != c.want || err != nil {
				t.Errorf("Parse(%s, %q) = %q, %v; want %q", c.typ, text, got, err, c.want)
			}
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for _, c := range []struct {
		typ         Type
		text, cause string
	}{
		{Account, " ", "is empty"},
		{Account, "Ada Byron", "not a handle"},
		{Account, "a\x1b[2J\nb", "not a handle"},
		{Account, "@", "not a handle"},
		{Account, strings.Repeat("a", 500), "longer than"},
		{Account, "https://example.org/ada", "not an X link"},
		{Account, "https://x.com.example.org/ada", "not an X link"},
		{Account, "https://x.com@example.org/ada", "not an X link"},
		{Account, "https://t.co/abc", "short link"},
		{Account, "https://x.com/home", "names no account"},
		{Account, "https://x.com/", "names no account"},
		{Account, "x.com/ada/status/5", "the tweet's link"},
		{Tweet, "x.com/ada", "the account's link"},
		{Tweet, "1.81111E+18", "damaged by a spreadsheet"},
		{Tweet, "1,81111E+18", "damaged by a spreadsheet"},
		{Account, "2e+08", "damaged by a spreadsheet"},
		{Tweet, "1811111111111111168.0", "damaged by a spreadsheet"},
		{Tweet, "101,202", "one id or several"},
		{Tweet, "1,811,111,111,111,110,000", "damaged by a spreadsheet"},
		{Tweet, "9223372036854775808", "too large"},
		{Tweet, "0", "never starts with 0"},
		{Tweet, "-5", "not a tweet id"},
		{Tweet, "5.5", "not a tweet id"},
		{Place, "Helsinki", "not a WOEID"},
		{Space, "a b", "not a Space id"},
		{Query, "caf\xe9", "UTF-8"},
		{Query, "a\x1bb", "control character"},
	} {
		_, err := Parse(c.typ, c.text)
		if err == nil || !strings.Contains(err.Error(), c.cause) || !isOneSafeLine(err.Error()) || len(err.Error()) > 200 {
			t.Errorf("Parse(%s, %q): error = %v; want %q", c.typ, c.text, err, c.cause)
		}
	}
}

func isOneSafeLine(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// longIDs returns n different ids, each as spoil leaves it.
func longIDs(n int, spoil func(int64) string) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = spoil(1811111111111111113 + int64(i)*987654321)
	}
	return ids
}

func intact(id int64) string       { return strconv.FormatInt(id, 10) }
func throughFloat(id int64) string { return intact(int64(float64(id))) }

func TestRoundingCheck(t *testing.T) {
	for name, c := range map[string]struct {
		ids     []string
		rounded bool
	}{
		"intact":         {longIDs(500, intact), false},
		"floats":         {append(longIDs(50, throughFloat), "@ada", "21"), true},
		"printed floats": {longIDs(50, func(id int64) string { return strconv.FormatFloat(float64(id), 'f', -1, 64) }), true},
		"spreadsheet":    {longIDs(50, func(id int64) string { return intact(id - id%10000) }), true},
		"too few":        {longIDs(49, throughFloat), false},
		"one intact":     {append(longIDs(500, throughFloat), longID), false},
		"one repeated":   {longIDs(500, func(int64) string { return throughFloat(1 << 60) }), false},
		"short ids":      {longIDs(500, func(id int64) string { return intact(id >> 12) }), false},
	} {
		var check RoundingCheck
		for _, id := range c.ids {
			check.Add(id)
		}
		if err := check.Err(); (err != nil) != c.rounded {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}
