package tweettext

import "testing"

func TestATweetReplacesTheNoticeThatStoodForIt(t *testing.T) {
	for _, text := range []string{
		"This Post is from a suspended account", "This Post is from a suspended account. Learn more", "This Post is unavailable.",
		"This Tweet was deleted by the Tweet author. {learnmore}", "This post is from an account that no longer exists.",
		"You’re unable to view this Post because this account owner limits who can view their Posts. Learn more",
		"This Post violated the X Rules.", "This Tweet is no longer available because it violated the Twitter Rules. Learn more.",
		"RT @demo_a: This Tweet is unavailable", "This Post from @demo_a has been withheld in Narnia.",
		"Age-restricted adult content. This content might not be appropriate for people under 18 years old. To view this media, you’ll need to log in to X. Learn more",
	} {
		if !IsMoreWhole("Kiwi", text) || IsMoreWhole(text, "Kiwi") {
			t.Errorf("%q is taken for a tweet", text)
		}
	}
	for _, text := range []string{"This post is unavailable to me, #why?", "This Post is unavailable. Again! #fail", "I see: This Post is unavailable."} {
		if IsNotice(text) {
			t.Errorf("%q is taken for a notice", text)
		}
	}
}

func TestALinkAfterTheEllipsisLeavesARetweetCut(t *testing.T) {
	got := OfTweet("RT @a: #kiwi #harv… https://t.co/x", true, "")
	if len(got.Hashtags) != 1 || len(got.URLs) != 1 || got.URLs[0] != "https://t.co/x" {
		t.Errorf("got %+v", got)
	}
	if got := OfTweet("RT @a: #kiwi… https://t.co/x", true, "#kiwi… https://t.co/x"); len(got.Hashtags) != 1 {
		t.Errorf("with the author's own ellipsis, got %+v", got)
	}
}
