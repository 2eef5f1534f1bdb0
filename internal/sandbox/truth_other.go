package sandbox

import (
	"net/url"
	"strings"
	"time"
)

// Article is the long text behind a tweet, whose counts it shares.
type Article struct {
	Tweet                        Tweet
	Text, Preview, CoverImageURL string
}

// Trend is one trending term.
type Trend struct{ Name, Query, URL string }

// Space is an audio room. The API gives its times in Unix milliseconds.
type Space struct {
	ID, Title, State, MediaKey           string
	CreatedAt, ScheduledStart, UpdatedAt time.Time
	Creator                              User
	Admins, Speakers, Listeners          []User
	LiveListeners, ReplayWatched         int64
}

// ArticleID names the only tweet that is an article.
func (w *World) ArticleID() int64 { return reading(w, func() int64 { return w.posts[w.article].id }) }

// Article returns the only article.
func (w *World) Article() Article { return reading(w, w.theArticle) }

// Space returns the only Space.
func (w *World) Space() Space { return reading(w, w.theSpace) }

// Trends returns the trends of [WOEID] in rank order.
func (w *World) Trends() []Trend {
	names := []string{"#SandboxSunday", "Imaginary Cup", "#架空のトレンド", "$FAKE"}
	for _, word := range w.vocab.plain[100:126] {
		names = append(names, "#"+word)
	}
	return convert(names, func(name string) Trend {
		query := url.QueryEscape(name)
		return Trend{Name: name, Query: query, URL: "https://x.site.example.com/search?q=" + query}
	})
}

func (w *World) theArticle() Article {
	d := w.random(forBio, ^w.article)
	paragraphs := make([]string, 8)
	for i := range paragraphs {
		words := make([]string, 30+d.below(40))
		for j := range words {
			words[j] = w.vocab.plainWord(&d)
		}
		paragraphs[i] = strings.Join(words, " ") + "."
	}
	return Article{
		Tweet: w.tweet(w.article), Text: strings.Join(paragraphs, "\n\n"), Preview: paragraphs[0],
		CoverImageURL: "https://img.site.example.com/media/cover.jpg",
	}
}

func (w *World) theSpace() Space {
	guests := make([]User, 9)
	for i := range guests {
		guests[i] = w.user(w.firstCrowd + ref(i))
	}
	start, host := w.end.Add(-3*day), w.user(w.star)
	return Space{
		ID: SpaceID, Title: "An imaginary hour about pretend ponds", State: "Ended", MediaKey: "28_1700000000000000303",
		CreatedAt: start.Add(-day), ScheduledStart: start, UpdatedAt: start.Add(time.Hour),
		Creator: host, Admins: []User{host}, Speakers: guests[:3], Listeners: guests[3:],
		LiveListeners: 214, ReplayWatched: 58,
	}
}
