package targets

import (
	"fmt"
	"strings"
	"testing"
)

// outcome reads a list and sums it up as "target|target empty:1 bad:3", where 3 is a line.
func outcome(typ Type, f File) (string, error) {
	var found []string
	report, err := Read(typ, f, func(target string) error {
		found = append(found, target)
		return nil
	})
	summary := strings.Join(found, "|")
	if report.Empty > 0 {
		summary += fmt.Sprintf(" empty:%d", report.Empty)
	}
	for _, p := range report.Problems {
		summary += fmt.Sprintf(" bad:%d", p.Line)
	}
	return summary, err
}

func piped(content string) File { return File{Path: "-", Stdin: strings.NewReader(content)} }

type listCase struct {
	name         string
	typ          Type
	column, text string
	want         string // an outcome, or part of an error
}

func (c listCase) read() (string, error) {
	f := piped(c.text)
	f.Column = c.column
	return outcome(c.typ, f)
}

var readable = []listCase{
	{"empty", Account, "", "", ""},
	{"only a header", Account, "", "name,handle\n", ""},
	{"plain", Account, "", "# team\nAda\n\n @bob \n#cy\n77\nada", "@ada|@bob|77|@ada"},
	{"CR", Account, "", "ada\rno good\r\rbob\r", "@ada|@bob bad:2"},
	{"first handle is kept", Account, "", "ada\n@bob\nx.com/cy\n", "@ada|@bob|@cy"},
	{"first handle above ids", Account, "", "ada\n77\n88\n", "@ada|77|88"},
	{"the site's own account", Account, "", "ada\nX\nTarget\n", "@ada|@x|@target"},
	{"header or handle on the first line", Account, "", "Target\nada\n", "@ada bad:1"},
	{"the same, named as the column", Account, "twitter", "Twitter\nada\n", "@ada"},
	{"header word", Account, "", "Username\nada\n", "@ada"},
	{"header word as an account", Account, "", "@username\nada\n", "@username|@ada"},
	{"header word further down", Account, "", "ada\nbob\nhandle\n", "@ada|@bob bad:3"},
	{"word above a header", Account, "", "ada\nid\n77\n", "77 bad:1"},
	{"title above a list", Account, "", "Accounts to follow\n\nada\n", "@ada"},
	{"mistyped first line", Account, "", "ada byron\nbob\n", "@bob bad:1"},
	{"joined files", Account, "", "handle,n\nada,1\n\ufeffhandle,n\nbob,2\n", "@ada|@bob"},
	{"one line", Account, "", "ada, bob, cy\n", "@ada|@bob|@cy"},
	{"one line of ids", Tweet, "", "1001,2002,3003", "1001|2002|3003"},
	{"one id or three", Tweet, "", "101,202,303", " bad:1"},
	{"thousands under a header", Tweet, "", "id\n101,202,303\n\"4,004\"", "101202303|4004"},
	{"only a generic header", Tweet, "", "id,text\n", ""},
	{"fenced", Account, "", "```csv\nhandle\nada\n```\n", "@ada"},
	{"NUL in another column", Account, "", "bio,handle\na\x00b,ada\n", "@ada"},
	{"unknown header above untidy numbers", Account, "", "Tili,Seuraajat\nada,$10\nbob,NaN\ncy,3 k\n", "@ada|@bob|@cy bad:1"},
	{"no header, first handle without @", Account, "", "ada,10\n@bob,20\n", "@ada|@bob"},
	{"trailing commas", Account, "", "'ada',\n'bob',\n'cy'\n", "@ada|@bob|@cy"},
	{"two on one line", Account, "", "ada\nbob,cy\ndee\n", "@ada|@dee bad:2"},
	{"empty marks", Account, "", "handle\nNA\nnull\n#N/A\n-\n\\N\n@nan\n", "@nan empty:5"},
	{"Latin-1", Account, "", "n\xe4me;handle\nJos\xe9;ada\xa0\nx;b\xf6b\n", "@ada bad:3"},
	{"sep line", Account, "", "sep=:\r\nname:handle\r\nA, B:ada\r\nC:?!\r\n", "@ada bad:4"},
	{"commas inside semicolons", Account, "", "Byron, A;ada\nNoyce, R;bob\n", "@ada|@bob"},
	{"Markdown", Account, "", "| name | handle |\n|---|---|\n| A B | ada |\n", "@ada empty:1"},
	{"titles", Account, "", "Accounts,\nExported,2026-01-02\n,\nname,Screen Name\nAda,ada\n", "@ada"},
	{"title above unknown headers", Account, "", "Accounts\nName,Tw\nA B,ada\n", "@ada"},
	{"row number header", Account, "", "#,handle\n#1,ada\n# gone,bob\n", "@ada"},
	{"commented-out row", Account, "", "handle,n\n#ada,1\nbob,2\n", "@bob"},
	{"R row names", Account, "", "\"handle\" ,\"n\"\n\"1\",\"ada\",5\n\"2\",\"bob\",6\n", "@ada|@bob"},
	{"quoted line breaks", Account, "", "bio,handle\n\"a,\r\n\"\"b\"\"\",ada\nc,no good\n", "@ada bad:4"},
	{"stray quotes", Account, "", "bio\thandle\n\"Hi\" all\tada\n\"open\tbob\nsay \"x\"\tcy\n", "@ada|@bob|@cy"},
	{"unquoted comma", Account, "", "name,handle\nByron,Ada,ada\nBob,bob\n", "@bob bad:2"},
	{"short row", Account, "", "name,handle\nAda\nBob,bob\n", "@bob empty:1"},
	{"no header", Account, "", "A B,ada,10\nC D,bob,20\n", "@ada|@bob"},
	{"no header, a header's word in the data", Account, "", "@ada,user\n@bob,user\n", "@ada|@bob"},
	{"unknown header above numbers", Account, "", "Tili,Seuraajat\nada,10\nbob,20\n", "@ada|@bob bad:1"},
	{"unknown header that is named", Account, "tili", "Tili,Seuraajat\nada,10\n", "@ada"},
	{"header or handle", Account, "", "Nimi,Tili\nA B,@ada\nC D,@bob\n", "@ada|@bob bad:1"},
	{"columns fill each other's gaps", Account, "", "handle,twitter_url\nada,\n,x.com/bob\nCy,x.com/cy\n", "@ada|@bob|@cy"},
	{"ids before handles", Account, "", "screen_name,user_id\nada,77\nbob,1500000000000000123\n", "77|1500000000000000123"},
	{"a handle where the id is missing", Account, "", "user_id,handle\n77,ada\n,bob\n88,\n", "77|@bob|88"},
	{"handles before rounded ids", Account, "", "user_id,handle\n77,ada\n1512345678901230000,bob\n", "@ada|@bob"},
	{"handles before damaged ids", Account, "", "user_id,handle\n77,ada\n1.51235E+18,bob\n", "@ada|@bob"},
	{"handles before row numbers", Account, "", "user_id,handle\n1,ada\n2,bob\n", "@ada|@bob"},
	{"exact ids beside rounded ones", Account, "", "user_id,user_id_str,handle\n1512345678901230000,1512345678901234567,ada\n", "1512345678901234567"},
	{"the site's ids before other names", Account, "", "username,twitter_id\nada,77\n", "77"},
	{"own column before a qualified one", Account, "", "id,in_reply_to_user_id,author_id\n5,66,77\n", "77"},
	{"column by name", Account, "second one", "First,Second_One\nada,bob\n", "@bob"},
	{"column by position", Account, "2", "ada,bob\ncy,dee\n", "@bob|@dee"},
	{"column by position under a header", Account, "1", "user_id,handle\n77,ada\n", "77"},
	{"row numbers", Tweet, "", "id,link\n1,x.com/a/status/55\n2,x.com/a/status/66\n", "55|66"},
	{"id before other ids", Tweet, "", "quoted_tweet_id,id,tweet\n1911111111111111113," + longID + ",hi\n", longID},
	{"labels", Tweet, "", longID + "\t0\n" + longID + "\t1\n", longID + "|" + longID},
	{"armour", Tweet, "", "id,n\n=\"55\",a\n\"=\"\"66\"\"\",b\n'77,c\n88.0,d\n", "55|66|77|88"},
	{"decimal comma", Tweet, "", "1,81111E+18\n1,91111E+18\n", " bad:1 bad:2"},
	{"unknown header above ids", Tweet, "", "twiitit\n55\n", "55"},
	{"spaces", Space, "", "space_id\n1AbCdEfGhIjKl\n", "1AbCdEfGhIjKl"},
	{"queries", Query, "", "# topics\n#go, rust\n\"a b\"\nnull\na;b\n", `#go, rust|"a b"|null|a;b`},
	{"a quote spans no queries", Query, "", "\"a\nb\"\n", `"a|b"`},
	{"queries under a header", Query, "", "query\n\"a b\"\nc, d\n", `"a b"|c, d`},
	{"one CSV column of queries", Query, "", "Query\n\"\"\"a b\"\" c\"\n\"c, d\"\n", `"a b" c|c, d`},
	{"CSV of queries", Query, "", "name,query\nx,\"a, b\"\ny,#go\nz,NA\n", "a, b|#go empty:1"},
	{"queries by column", Query, "topic", "topic;n\n#go;1\n", "#go"},
	{"query that mentions queries", Query, "", "sql, query\ncats\ndogs\n", "sql, query|cats|dogs"},
}

func TestReadableLists(t *testing.T) {
	for _, c := range readable {
		if got, err := c.read(); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

var refused = []listCase{
	{"two candidates", Account, "", "name,Old,New\nA B,ada,ada\nC D,bob,cy\n", `"Old", "New" could each be meant, and differ on line 3: choose one with --column`},
	{"two without a header", Account, "", "ada,bob\ncy,dee\n", "columns 1, 2"},
	{"a gap that only an id fills", Account, "", "user_id,twitter_handle\n77,ada\n88,\n", "--column"},
	{"no candidate", Account, "", "name,member_id\nAda,5001\nBob,5002\n", "no column seems to hold"},
	{"unknown column", Account, "handel", "name,handle\nA B,ada\n", `no column "handel": give --column one of "name", "handle"`},
	{"position past the end", Account, "3", "ada,bob\n", "no column"},
	{"JSON", Account, "", `[{"handle": "ada"}]`, "this is JSON"},
	{"UTF-16 without its mark", Account, "", "a\x00d\x00a\x00", "save it as UTF-8"},
	{"old Excel", Account, "", "\xd0\xcf\x11\xe0", "save it as .xlsx"},
	{"broken zip", Account, "", "PK\x03\x04", "not a readable .xlsx"},
	{"broken gzip", Account, "", "\x1f\x8b\x08", "cut short"},
}

func TestRefusedLists(t *testing.T) {
	for _, c := range refused {
		if got, err := c.read(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %q, %v; want an error with %q", c.name, got, err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range append(readable, refused...) {
		f.Add(uint8(c.typ), c.column, c.text)
	}
	f.Fuzz(func(t *testing.T, n uint8, column, text string) {
		typ, calls := Type(int(n)%len(descriptions)), 0
		report, err := Read(typ, File{Path: "-", Column: column, Stdin: strings.NewReader(text)}, func(target string) error {
			calls++
			if again, err := Parse(typ, target); again != target {
				t.Errorf("%q is not canonical: %q, %v", target, again, err)
			}
			return nil
		})
		if err != nil && !isOneSafeLine(err.Error()) || report.Targets != calls {
			t.Errorf("%d calls gave %+v, %q", calls, report, err)
		}
		for _, p := range report.Problems {
			if p.Line < 1 || !isOneSafeLine(p.Reason) {
				t.Errorf("problem %#v", p)
			}
		}
	})
}
