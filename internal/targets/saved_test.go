package targets

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// These invented files have the shapes of the sample lists, for a checkout that lacks them.
func TestListsAsPeopleSaveThem(t *testing.T) {
	saved := func(content, column string) File {
		path := filepath.Join(t.TempDir(), "list")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return File{Path: path, Column: column}
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		"Ponds, by size\t\t\r\n\t\t\r\nPond\tX Handle\tDepth\r\nMill Pond\t@mill\t\r\nDew Pond\t@dew\tshallow\r\n")
	if err != nil {
		t.Fatal(err)
	}
	const twoCandidates = "Name,Type,Before,After\nMill Pond,Dug,mill,mill\nDew Pond,Fed,dew,tarn\n"

	for _, c := range []listCase{
		{"every way to write an account", Account, "",
			"# ponds\n@Mill\n\tdew \n\nhttps://x.com/tarn?lang=en\nhttp://www.twitter.com/Mere/\nx.com/@lochan\n\"pool\"\n@808\nmill\n",
			"@mill|@dew|@tarn|@mere|@lochan|@pool|@808|@mill"},
		{"semicolons, a byte order mark, and ids that are not X's", Account, "",
			"\ufeffsurvey_id;twitter_handle;kind\r\n52000100;mill;dug\r\n52000101;NA;fed\r\n52000102;dew;fed\r\n;;\r\n", "@mill|@dew empty:1"},
		{"UTF-16 with a title row", Account, "", utf16, "@mill|@dew"},
		{"Latin-1 with links and handles that agree", Account, "",
			"POND,TWITTER_URL,SCREEN_NAME\r\n\xc9tang Bleu,https://twitter.com/mill,@mill\r\n\xc9tang Sec,,\r\n\xc9tang Vert,http://x.com/dew,@dew\r\n",
			"@mill|@dew empty:1"},
		{"one of two candidates", Account, "after", twoCandidates, "@mill|@tarn"},
		{"links to other sites", Account, "social",
			"\"page\",\"social\"\n\"https://example.com/1\",NA\n\"https://example.com/2\",\"https://x.com/mill\"\n\"https://example.com/3\",\"https://ponds.example/dew\"\n",
			"@mill empty:1 bad:4"},
		{"an id that a spreadsheet damaged", Tweet, "",
			"n,tweet_id,mood\n1,1.82222E+18,calm\n2,1822222222222222223,calm\n3,1822222222222222227,choppy\n",
			"1822222222222222223|1822222222222222227 bad:2"},
		{"status links", Tweet, "",
			"https://x.com/i/web/status/1822222222222222223\nhttps://mobile.twitter.com/dew/status/1822222222222222227/video/2\nhttps://x.com/mill/status/1822222222222222229?s=46\n",
			"1822222222222222223|1822222222222222227|1822222222222222229"},
	} {
		t.Run(c.name, func(t *testing.T) { expectOutcome(t, c.typ, saved(c.text, c.column), c.want) })
	}
	expectRefusal(t, Account, saved(twoCandidates, ""), `"Before", "After"`)
}
