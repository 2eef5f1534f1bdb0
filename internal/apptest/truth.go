package apptest

import (
	"encoding/json"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"sorsa-etl/internal/sandbox"
)

// TweetIDs returns the ids of tweets.
func TweetIDs(tweets []sandbox.Tweet) (ids []int64) {
	for _, t := range tweets {
		ids = append(ids, t.ID)
	}
	return ids
}

// UserIDs returns the ids of accounts.
func UserIDs(users []sandbox.User) (ids []int64) {
	for _, u := range users {
		ids = append(ids, u.ID)
	}
	return ids
}

// Without returns the ids of a that b lacks.
func Without(a, b []int64) []int64 {
	b = slices.Sorted(slices.Values(b))
	return slices.DeleteFunc(slices.Clone(a), func(id int64) bool {
		_, found := slices.BinarySearch(b, id)
		return found
	})
}

// WantIDs fails the test unless a query gives each of these ids once, and no other.
func (r *Rig) WantIDs(query string, want []int64) {
	r.T.Helper()
	got, want := r.Ints(query), slices.Compact(slices.Sorted(slices.Values(want)))
	missing, extra := Without(want, got), Without(got, want)
	if len(got) != len(want) || len(missing) > 0 {
		r.T.Errorf("%s: gave %d rows, want %d; %d missing %v, %d extra %v", query, len(got), len(want),
			len(missing), missing[:min(5, len(missing))], len(extra), extra[:min(5, len(extra))])
	}
}

// Structs reads each row of a query into the fields that its columns are named
// after. Unlike with Decode, ids stay numbers.
func Structs[Row any](r *Rig, query string) []Row {
	r.T.Helper()
	texts := Decode[struct{ Text string }](r, "SELECT to_json(q)::VARCHAR AS text FROM ("+query+"\n) q")
	rows := make([]Row, len(texts))
	for i, row := range texts {
		if err := json.Unmarshal([]byte(row.Text), &rows[i]); err != nil {
			r.T.Fatalf("%s: %v", query, err)
		}
	}
	return rows
}

const createdAt = `strftime(make_timestamp(epoch_us(created_at)), '%Y-%m-%dT%H:%M:%SZ') AS CreatedAt`

// WantTrueUsers compares the users that a condition selects, of which there must
// be some, with the sandbox's own, field by field.
func (r *Rig) WantTrueUsers(where string) {
	r.T.Helper()
	users := Structs[sandbox.User](r, `SELECT id, username, display_name AS DisplayName, description, location, `+createdAt+`,
		followers_count AS Followers, followings_count AS Following, tweets_count AS Tweets, favourites_count AS Favourites,
		media_count AS Media, verified, protected, can_dm AS CanDM, possibly_sensitive AS PossiblySensitive,
		profile_image_url AS ProfileImageURL, profile_background_image_url AS BannerURL, bio_urls AS BioURLs,
		pinned_tweet_ids AS PinnedTweetIDs FROM users WHERE `+where)
	wantTrue(r, users, func(got sandbox.User) sandbox.User {
		want, _ := r.API.UserByID(got.ID)
		return want
	})
}

// WantTrueTweets compares every tweet that a source returned, of which there must
// be some, with the sandbox's own, field by field.
func (r *Rig) WantTrueTweets() {
	r.T.Helper()
	tweets := Structs[sandbox.Tweet](r, `SELECT id, user_id AS UserID, `+createdAt+`, full_text AS Text, lang,
		conversation_id AS ConversationID, in_reply_to_tweet_id AS InReplyToID, quoted_tweet_id AS QuotedID,
		retweeted_tweet_id AS RetweetedID, in_reply_to_username AS InReplyToUsername, likes_count AS Likes,
		reply_count AS Replies, retweet_count AS Retweets, quote_count AS Quotes, view_count AS Views, bookmark_count AS Bookmarks,
		hashtags, cashtags, mentions, urls, media, is_replies_limited AS RepliesLimited, made_with_ai AS MadeWithAI,
		paid_partnership AS PaidPartnership FROM tweets WHERE id IN (SELECT tweet_id FROM tweet_sources)`)
	wantTrue(r, tweets, func(got sandbox.Tweet) sandbox.Tweet {
		want, _ := r.API.Tweet(got.ID)
		if want.RetweetedID != 0 {
			// These are on the original.
			want.Likes, want.Replies, want.Quotes, want.Bookmarks = 0, 0, 0, nil
		}
		if want.Views != nil && *want.Views == 0 {
			want.Views = nil
		}
		return want
	})
}

func wantTrue[Row any](r *Rig, rows []Row, truth func(Row) Row) {
	r.T.Helper()
	if len(rows) == 0 {
		r.T.Error("there is no row to compare with the truth")
	}
	for _, row := range rows {
		if diff := cmp.Diff(truth(row), row, cmpopts.EquateEmpty()); diff != "" {
			r.T.Fatalf("%+v differs from the truth (-want +got):\n%s", row, diff)
		}
	}
}
