package plan

import (
	"testing"
	"time"
)

func TestAQueryForEngagementSettlesLater(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"kiwi min_faves:10":              2 * day,
		"kiwi (MIN_RETWEETS:5 OR pear)":  2 * day,
		"-(a OR b) min_replies:1":        2 * day,
		"kiwi":                           DefaultSettle,
		"kiwi -min_faves:10":             DefaultSettle,
		"kiwi -(a OR (b min_faves:10))":  DefaultSettle,
		`kiwi "use min_faves:10 for it"`: DefaultSettle,
	} {
		target := &Target{Given: text}
		target.Text = text
		if got := now.Sub(time.Unix(policy("search", Source{}).Feed(target).Settled, 0)); got != want {
			t.Errorf("%s: settles after %s, want %s", text, got, want)
		}
		if got := policy("search", Source{Settle: new(time.Duration)}).Feed(target).Settle; got != 0 {
			t.Errorf("%s: a settle of 0 became %d seconds", text, got)
		}
	}
}
