package tweettext

import "testing"

func TestALinkWithASchemeNeedsNoKnownDomain(t *testing.T) {
	checkRules(t, func(e Entities) []string { return e.URLs }, []rule{
		{"retired", "http://pond.yu/a#b HTTP://POND.TP.", "http://pond.yu/a#b HTTP://POND.TP"},
		{"unknown", "(https://birds.example) https://a.notatld:81/x https://a.notatldです", "https://birds.example https://a.notatld:81/x https://a.notatld"},
		{"after a known one", "http://pond.co.yu/a", "http://pond.co.yu/a"},
		{"a glued sentence", "https://example.com.Then more", "https://example.com"},
	})
}

func TestAListIsNoMention(t *testing.T) {
	checkRules(t, func(e Entities) []string { return e.Mentions }, []rule{
		{"a list", "@demo_a/pond-life and @demo_b", "demo_b"},
		{"no list", "@demo_a/7up @demo_b/ @demo_c/@demo_d @demo_e/https://example.com", "demo_a demo_b demo_c demo_d demo_e"},
	})
}
