package tweettext

import (
	"slices"
	"strings"
	"testing"
)

// These invented cases cover the rules of the conformance suite, for a checkout that lacks it.

type rule struct {
	name, text string
	want       string // with spaces between
}

func checkRules(t *testing.T, pick func(Entities) []string, rules []rule) {
	t.Helper()
	for _, r := range rules {
		if got := pick(Extract(r.text)); !slices.Equal(got, strings.Fields(r.want)) {
			t.Errorf("%s: %q gave %q, want %q", r.name, r.text, got, r.want)
		}
	}
}

func TestMentionRules(t *testing.T) {
	checkRules(t, func(e Entities) []string { return e.Mentions }, []rule{
		{"anywhere in the text", "@demo_a saw @demo_b and\n@demo_c", "demo_a demo_b demo_c"},
		{"only digits", "ask @808", "808"},
		{"twenty characters", "@" + strings.Repeat("d", 20), strings.Repeat("d", 20)},
		{"between words without spaces", "池で@demo_aを見た", "demo_a"},
		{"before punctuation", "(@demo_a), @demo_b's", "demo_a demo_b"},
		{"glued to RT in any case", "RT@demo_a rt@demo_b Rt:@demo_c", "demo_a demo_b demo_c"},
		{"a mailbox that ends in rt", "report@example.com a.rt@example.com", ""},
		{"followed by another sign", "@demo_a@pond @demo_b＠ @demo_c", "demo_c"},
		{"followed by an accent", "@demo_aé @demo_be\u0301", ""},
		{"a scheme is no handle", "@https://example.com @gopher://example.com", ""},
		{"masked swearing", "d!@a d@@b d#@c d$@d d%@e d&@f d*@g ＠@h", ""},
		{"a lone sign", "meet @ noon", ""},
	})
}

func TestHashtagRules(t *testing.T) {
	checkRules(t, func(e Entities) []string { return e.Hashtags }, []rule{
		{"letters with digits", "#pond7 #7ponds #a_pond", "pond7 7ponds a_pond"},
		{"no letter", "#7 #7_7 #_ #٧٧", ""},
		{"beside punctuation", "[#reed] #mud, #silt!\n#clay", "reed mud silt clay"},
		{"accented Latin", "#étang #gölcük #açude #ıslak", "étang gölcük açude ıslak"},
		{"Cyrillic, Greek, Armenian and Georgian", "#пруд #λίμνη #լճակ #ტბა", "пруд λίμνη լճակ ტბა"},
		{"Korean and Japanese", "#연못 #ため池 #カモー #ｶﾞﾁｮｳ #池々", "연못 ため池 カモー ｶﾞﾁｮｳ 池々"},
		{"right to left", "#بركة_ماء #בריכה #برکه۲", "بركة_ماء בריכה برکه۲"},
		{"scripts with marks", "#तालाब #บ่อน้ำ #குளம்", "तालाब บ่อน้ำ குளம்"},
		{"joiners inside a word", "#برکه\u200cها #ක්\u200dර #col·lector #池\u301c沼 #ཆུ་མིག", "برکه\u200cها ක්\u200dර col·lector 池\u301c沼 ཆུ་མིག"},
		{"letters beyond 16 bits", "#\U00020B9F #\U00010437\U000104A3", "\U00020B9F \U00010437\U000104A3"},
		{"wide signs and letters", "池！＃ｐｏｎｄ７。#鴨、", "ｐｏｎｄ７ 鴨"},
		{"glued to a word", "pond#reed 池#鴨", ""},
		{"after an emoji", "🦆#duck ☂\ufe0e#rain ☀\ufe0f#sun 👋🏽#hello", "duck rain sun hello"},
		{"a scheme is no tag", "#https://example.com #gopher://example.com", ""},
		{"a link's fragment", "https://example.com/pond#reed", ""},
	})
}

func TestCashtagRules(t *testing.T) {
	checkRules(t, func(e Entities) []string { return e.Cashtags }, []rule{
		{"one to six letters", "$P $pond $PUDDLE $PUDDLES", "P pond PUDDLE"},
		{"a suffix of up to two letters", "$POND.b $POND_xy $POND.xyz $POND.", "POND.b POND_xy POND POND"},
		{"digits", "$7 $POND7 $7POND", ""},
		{"glued to a word", "US$POND", ""},
		{"followed by an accent", "$CAFÉ", ""},
		{"after a mark of direction", "\u200e$POND", "POND"},
	})
}

func TestLinksThatAreTakenWhole(t *testing.T) {
	for _, link := range []string{
		"http://example.com", "https://example.com/", "https://example.com:8443/pond", "https://example.co.uk/p",
		"https://a-b.c_d.example.org", "https://étang.example.com/p", "https://пруд.example.com/утка", "https://example.рф",
		"https://" + strings.Repeat("p", 63) + ".example.com",
		"https://example.com/#", "https://example.com/#!/pond?reed=1", "https://example.com/?7",
		"https://example.com/~pond/a,b;c+d%20e", "https://example.com/Pond_(water)", "https://example.com/pond.(v=2).html",
		"https://example.com/pond-", "https://example.com/pond+", "https://example.com/1999–2001", "https://example.com/v1./",
		"https://example.com/p?a=1&b=x|y;c=/d/", "https://example.com/p?id=a-",
		"https://t.co/Pond7?amp=1", "https://t.co/Pond7?a=b#c", "https://t.co/" + strings.Repeat("p", 40),
	} {
		for _, around := range []struct{ before, after string }{
			{"", ""}, {"see\u00a0", "\nnext"}, {"(", ")"}, {"池は", "です"}, {"\u202a", "\u202c"}, {"", "..."}, {"", "!!"}, {"", ", or"},
		} {
			text := around.before + link + around.after
			if got := Extract(text).URLs; !slices.Equal(got, []string{link}) {
				t.Errorf("%q gave %q", text, got)
			}
		}
	}
}

func TestLinkRules(t *testing.T) {
	checkRules(t, func(e Entities) []string { return e.URLs }, []rule{
		{"no scheme", "example.com www.example.org/pond", ""},
		{"no top-level domain", "http://pond http://pond.q http://example.com-pond", ""},
		{"a label too long", "https://" + strings.Repeat("p", 64) + ".example.com", ""},
		{"a dash at a label's edge", "http://-a.example.com http://a-.example.com http://-example.com http://example-.com", ""},
		{"an underscore at a label's edge", "http://_a.example.com http://a_.example.com", ""},
		{"an underscore in the domain", "http://ex_ample.com", ""},
		{"after a sign", "$http://example.com #http://example.com @http://example.com", ""},
		{"a short link ends with its slug", "https://t.co/Pond7's https://t.co/Pond8-ish https://t.co/Pond9:", "https://t.co/Pond7 https://t.co/Pond8 https://t.co/Pond9"},
		{"a slug too long", "https://t.co/" + strings.Repeat("p", 41), ""},
		{"an open bracket", "https://example.com/pond(reed", "https://example.com/pond"},
		{"a repeat", "https://example.com https://example.com", "https://example.com https://example.com"},
	})
}
