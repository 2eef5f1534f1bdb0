package tweettext

import (
	"slices"
	"strings"
	"testing"
)

func TestUnescape(t *testing.T) {
	for text, want := range map[string]string{
		"plain":                      "plain",
		"Q&amp;A: 1 &lt; 2 &gt; 0":   "Q&A: 1 < 2 > 0",
		"&amp;gt; &amp;amp;":         "&gt; &amp;",
		"?x=1&reg=2 &quot; &#38; &a": "?x=1&reg=2 &quot; &#38; &a",
	} {
		if got := Unescape(text); got != want {
			t.Errorf("Unescape(%q) = %q, want %q", text, got, want)
		}
	}
}

// signed lists entities with their signs, kind by kind.
func signed(e Entities) []string {
	var all []string
	for i, names := range [][]string{e.Hashtags, e.Cashtags, e.Mentions, e.URLs} {
		for _, name := range names {
			all = append(all, []string{"#", "$", "@", ""}[i]+name)
		}
	}
	return all
}

var examples = map[string]string{
	"@Demo_A buys $ACME.de for #Fun #Fun https://example.com/a": "#Fun #Fun $ACME.de @Demo_A https://example.com/a",

	"＠demo_a ＃夏":                         "#夏 @demo_a",
	"write to pat@example.com, it is $5": "",
	"#2026 &#x41; C#sharp #one#two":      "",
	"#\ufe0f\u20e3 is a key":             "",
	"\xff#cut\xff @demo\x00":             "#cut @demo",
	"@" + strings.Repeat("a", 21):        "",
	"and/or #both? @demo_a/@demo_b":      "#both @demo_a @demo_b",
	"#rock.it/#roll":                     "#rock #roll",

	"https://example.com/@demo_a/#top?q=$ABC #real": "#real https://example.com/@demo_a/#top?q=$ABC",
	"example.com/@demo_a example.org?#top @real":    "@real",

	"(until May.)https://example.com/a":                "https://example.com/a",
	"read morehttps://example.com/a":                   "https://example.com/a",
	"#newshttps://example.com/a":                       "#news https://example.com/a",
	"@demo_ahttp://example.com":                        "@demo_a http://example.com",
	"$ABChttps://example.com":                          "$ABC https://example.com",
	"https://example.com/ahttps://example.org/b.jpg":   "https://example.com/a https://example.org/b.jpg",
	"https://example.comhttps://example.org":           "https://example.com https://example.org",
	"https://t.co/Ab1https://t.co/Cd2":                 "https://t.co/Ab1 https://t.co/Cd2",
	"https://example.org/2020/https://example.com/a":   "https://example.org/2020/https://example.com/a",
	"https://example.org/?to=https://example.com/a":    "https://example.org/?to=https://example.com/a",
	"(see https://example.com/a_(b)), or not":          "https://example.com/a_(b)",
	"seen https://example.com/a? HTTP://EXAMPLE.COM.":  "https://example.com/a HTTP://EXAMPLE.COM",
	"https://example.com🚀 https://demo.github.io:81/x": "https://example.com https://demo.github.io:81/x",
	"https://example.com#top https://example.co.za…":   "https://example.com#top https://example.co.za",
	"ftp://example.com https:// https://example.n0tld": "",
}

func TestExtract(t *testing.T) {
	for text, want := range examples {
		if got := signed(Extract(text)); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("Extract(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzExtract(f *testing.F) {
	for text := range examples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e := Extract(text)
		for _, found := range slices.Concat(e.Hashtags, e.Cashtags, e.Mentions, e.URLs) {
			if found == "" || !strings.Contains(text, found) || strings.ContainsAny(found, " \n") {
				t.Errorf("Extract(%q) found %q", text, found)
			}
		}
	})
}

func BenchmarkExtract(b *testing.B) {
	const text = "Our probe has sent back its first pictures of the outer moons, and they are better than anyone " +
		"had hoped. Thanks to @demo_a for the camera! #space https://www.example.com/news/first-pictures"
	b.ReportAllocs()
	for b.Loop() {
		Extract(text)
	}
}
