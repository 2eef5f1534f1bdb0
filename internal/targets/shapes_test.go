package targets

import (
	"strings"
	"testing"
)

func expectLists(t *testing.T, cases []listCase) {
	t.Helper()
	for _, c := range cases {
		if got, err := c.read(); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestDigitsUnderAHandleHeaderAreAHandle(t *testing.T) {
	expectLists(t, []listCase{
		{"alone", Account, "", "handle\n1008\nada\n", "@1008|@ada"},
		{"as spreadsheets leave them", Account, "", "name,Screen Name\nA,1008.0\nB,007\nC,'12\n", "@1008|@007|@12"},
		{"beside ids", Account, "", "user_id,twitter_username\n77,1008\n88,ada\n", "@1008|@ada"},
		{"by position", Account, "2", "n,handle\n5,1008\n", "@1008"},
		{"several", Account, "", "handles\n1008; ada\n", "@1008|@ada"},
		{"evident ids", Account, "", "handle\nx.com/i/user/77\n" + longID + "\n", "77|" + longID},
		{"other headers", Account, "", "account\n1008\n", "1008"},
	})
}

func TestAHandleMayBeAsLongAsOldOnesAre(t *testing.T) {
	expectLists(t, []listCase{{"17 and 21", Account, "", "abcdefghijklmnopq\n" + strings.Repeat("a", 21), "@abcdefghijklmnopq bad:2"}})
}

func TestAHeaderMayHaveAnotherDelimiter(t *testing.T) {
	expectLists(t, []listCase{
		{"commas over tabs", Account, "", "name,handle\nByron, A\tada\nBob\tbob\n", "@ada|@bob"},
		{"first column", Tweet, "", "Export\n\ntweet_id,label\n55\tcalm\n66\tchoppy\n", "55|66"},
		{"a title is no header", Account, "", "Accounts today\nname\thandle\nA\tada\n", "@ada"},
		{"tabs over semicolons", Query, "", "query\tadded\nkiwi, ripe;2026-07-28\n", "kiwi, ripe"},
		{"a value that could be a header", Account, "", "handle,type\nada\tuser\nbob\tbrand\n", "@ada|@bob"},
		{"commas over spaces", Account, "", "handle,n\nada    1\nbob    2\n", "@ada|@bob"},
	})
}

func TestAValueThatRecursIsNoHeader(t *testing.T) {
	const list = "ada,twitter\nbob,instagram\ncy,twitter\n"
	expectLists(t, []listCase{
		{"by position", Account, "1", list, "@ada|@bob|@cy"},
		{"joined files", Account, "", "who,twitter\nA,ada\nwho,twitter\nB,bob\n", "@ada|@bob"},
	})
	if got, err := (listCase{"", Account, "", list, ""}).read(); err == nil || !strings.Contains(err.Error(), "--column") {
		t.Errorf("got %q, %v; want to be asked for the column", got, err)
	}
}

func TestColumnsMayBeAlignedBySpaces(t *testing.T) {
	expectLists(t, []listCase{
		{"a header", Account, "", "Full name   Screen name  Note\nAda Byron   ada          kind\nBob         bob          far away\n", "@ada|@bob"},
		{"gaps", Account, "", "name   handle  note\nÄdä            none\n       bob     x\nCy     cy\nDee    dee     y\n", "@bob|@cy|@dee empty:1"},
		{"a cell that fills its column", Account, "", "name      handle\nAda Byron ada\nBob       bob\n", "@ada|@bob"},
		{"aligned to the right", Tweet, "", "   tweet_id  likes\n         55      7\n       6666     12\n", "55|6666"},
		{"row numbers without a header", Account, "", "   handle   n\n0     ada  10\n1     bob  20\n", "@ada|@bob"},
		{"a rule and a title", Account, "", "Accounts to follow\n\nname  handle\n----  ------\nA B   ada\n", "@ada empty:1"},
		{"no header", Tweet, "", longID + "   calm\n" + longID + "   very choppy\n", longID + "|" + longID},
		{"queries", Query, "", "query          added\n\"a b\"          2026-07-28\n\"kiwi\" OR fig  2026-07-29\n", `"a b"|"kiwi" OR fig`},
		{"several tabs", Account, "", "name\t\thandle\nAda Byron\tada\nBob\t\tbob\n", "@ada|@bob"},
		{"short rows between tabs", Account, "", "name\thandle\tnote\nAda Byron\tada\nB\tbob\n", "@ada|@bob"},
		{"single spaces", Tweet, "", "tweet_id label\n55 calm\n66 choppy\n", "55|66"},
		{"single spaces and no header", Account, "", "@ada 1200\n@bob far away\n", "@ada|@bob"},
		{"a header of two words", Account, "", "X account handle\nada\nbob\n", "@ada|@bob"},
		{"remarks", Account, "", "ada   # kind\nbob   # far\n", "@ada|@bob"},
		{"a query typed with two spaces", Query, "", "kiwi  fruit\nfig  tree\n", "kiwi  fruit|fig  tree"},
	})
}

func TestACellMayHoldSeveralTargets(t *testing.T) {
	const other = "1911111111111111113"
	expectLists(t, []listCase{
		{"ids", Tweet, "", "topic,tweet_ids\na,\"" + longID + ", " + other + "\"\nb,1001 2002;3003\n", longID + "|" + other + "|1001|2002|3003"},
		{"a printed list", Tweet, "", "topic,tweet_ids\na,\"['1001', '2002']\"\nb,[3003]\nc,[]\n", "1001|2002|3003 empty:1"},
		{"lines in a cell", Account, "", "team,handle\na,\"ada\nbob\"\nb,@cy @dee\n", "@ada|@bob|@cy|@dee"},
		{"uneven lines", Tweet, "", "1001,2002\n3003,4004,5005\n6006\n", "1001|2002|3003|4004|5005|6006"},
		{"one line", Tweet, "", longID + " " + other, longID + "|" + other},
		{"spaces on every line", Account, "", "@ada @bob\n@cy @dee\n", "@ada|@bob|@cy|@dee"},
		{"one is damaged", Tweet, "", "id\n" + longID + " 1.9E+18\n", longID + " bad:2"},
		{"a name is not two handles", Account, "", "handle\nAda Byron\nbob\n", "@bob bad:2"},
		{"a count is not an id", Account, "", "@ada 1200\n@bob\n", "@bob bad:1"},
	})
	expectRefusal(t, Tweet, piped("1001,12000\n1002,13000\n1003\n"), "--column")
	expectRefusal(t, Tweet, piped(longID+","+other+"\n"+longID+","+other+"\n"), "--column")
}

func TestADateBesideAKeywordIsAColumn(t *testing.T) {
	expectLists(t, []listCase{
		{"spaces", Query, "", "kiwi        2026-07-28\n\"fig tree\"  2026-07-29 22:00\n#plum\n", `kiwi|"fig tree"|#plum`},
		{"a keyword that fills its column", Query, "", "kiwi fruit 2026-07-28\nfig        2026-07-29\n", "kiwi fruit|fig"},
		{"keywords of one length", Query, "", "kiwi 2026-07-28\npear 2026-07-29\n", "kiwi|pear"},
		{"keywords that overflow", Query, "", "kiwi    2026-07-28\nfig     2026-07-28\nplum    2026-07-28\n        2026-07-28\nred star fruit 2026-07-28\npear    2026-07-28\npassion fruit\n",
			"kiwi|fig|plum|red star fruit|pear|passion fruit empty:1"},
		{"a keyword with a gap of its own", Query, "", "kiwi  OR fig  2026-07-28\npear          2026-07-28\nplum          2026-07-28\n", "pear|plum bad:1"},
		{"no year", Query, "", "kiwi      July 28\n", "kiwi"},
		{"no year, and a keyword that fills its column", Query, "", "kiwi      July 28\nfig       29th Aug\nplum tree Sept. 3\nriot May 4\npear      7/28\nOctober 7\n",
			"kiwi|fig|plum tree|riot May 4|pear|October 7"},
		{"no year between tabs", Query, "", "kiwi\tJuly 28\nfig\tJuly 2026\n", "kiwi|fig"},
		{"days that are searched for", Query, "", "January 6\nOctober 7\n9/11\nriot May 4\nsuper  mario 64\n", "January 6|October 7|9/11|riot May 4|super  mario 64"},
		{"no keywords", Query, "", "\t2026-07-28\n\t2026-07-29\n", " empty:2"},
		{"only a few have one", Query, "", "kiwi    2026-07-28\nfig\nplum\n", "kiwi|fig|plum"},
		{"tabs", Query, "", "Fruit report\n\nkiwi\t28 Jul 2026\t12\nfig\t46232\t7\n", "kiwi|fig"},
		{"commas", Query, "", "kiwi,28.7.2026\n\"fig, ripe\",7/29/2026\n", "kiwi|fig, ripe"},
		{"quotes", Query, "", "\"kiwi\"\t\"2026-07-28\"\n\"fig\"\t\"2026-07-29\"\n", "kiwi|fig"},
		{"the date first", Query, "", "2026-07-28;kiwi\n2026-07-29;fig\n", "kiwi|fig"},
		{"bounds", Query, "", "kiwi  since:2026-07-28\nfig  since:2026-07-29 22:00\n", "kiwi  since:2026-07-28|fig  since:2026-07-29 22:00"},
		{"a date that is searched for", Query, "", "eclipse 2026-08-12\nkiwi\nfig \"2026-07-28\"\n", `eclipse 2026-08-12|kiwi|fig "2026-07-28"`},
	})
	expectRefusal(t, Query, piped("kiwi 2026-07-28\nfig 2026-07-29\n"), "end in a date")
	expectRefusal(t, Query, piped("kiwi\tfruit\nfig\ttree\n"), "--column")
}

func TestARowOfTotalsIsNoTarget(t *testing.T) {
	expectLists(t, []listCase{
		{"accounts", Account, "", "handle,n\nada,1\n@total,2\nTotal,3\n", "@ada|@total bad:4"},
		{"queries", Query, "", "query,added,n\nsum,2026-07-28,1\nGrand Total:,,\"1,001\"\n", "sum bad:3"},
		{"one column", Query, "", "kiwi\ntotal\n", "kiwi|total"},
	})
}
