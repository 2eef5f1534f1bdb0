package schemas_test

import "testing"

// Account 1 was renamed. Account 2 retweets it, replies to it and quotes it.
const sampleRows = `
INSERT INTO users (id, username) VALUES (1, 'Mill'), (2, 'dew');
INSERT INTO user_history (user_id, observed_at, username, followers_count) VALUES
    (1, NULL, 'pond', 1), (1, '2026-06-01', 'pond', 10), (1, '2026-06-02', 'mill', 14), (1, '2026-06-03', 'Mill', 13);
INSERT INTO tweets (id, user_id, created_at, full_text, hashtags, mentions, is_reply, in_reply_to_username, is_quote_status, quoted_tweet_id, retweeted_tweet_id) VALUES
    (10, 1, '2026-06-01', 'whole', ['reed', 'mud'], [], false, NULL, false, NULL, NULL),
    (11, 2, '2026-06-01', 'cut', ['re'], ['Mill'], false, NULL, false, NULL, 10),
    (12, 2, '2026-06-01', 'reply', [], ['mill', 'tarn', 'tarn'], true, 'MILL', false, NULL, NULL),
    (13, 2, '2026-06-01', 'quote', [], [], false, NULL, true, 10, NULL),
    (14, NULL, '2026-06-01', 'no author', [], [], false, NULL, false, NULL, NULL);
INSERT INTO tweet_history (tweet_id, observed_at, likes_count) VALUES (10, NULL, 1), (10, '2026-06-01 01:30', 5);
INSERT INTO etl.targets (source, kind, target) VALUES ('ponds', 'search', 'reed'), ('ponds', 'search', 'mud'), ('team', 'timeline', '2');
INSERT INTO tweet_sources (tweet_id, kind, target) VALUES (10, 'search', 'reed'), (10, 'search', 'mud'), (11, 'timeline', '2');
INSERT INTO etl.walks (kind, target, finished_at) VALUES ('followers', '1', '2026-06-02'), ('followers', '1', '2026-06-09');
INSERT INTO follows (follower_id, followed_id, first_seen_at, ended_at) VALUES
    (2, 1, '2026-06-01', '2026-06-08 23:59'), (3, 1, '2026-06-01', NULL), (4, 1, '2026-06-08', NULL), (5, 1, '2026-06-08', NULL),
    (1, 2, '2026-06-08', NULL);`

func TestViews(t *testing.T) {
	db := openDuckDB(t, allDDL()+"SET TimeZone = 'UTC';"+sampleRows)
	for query, want := range map[string][]string{
		"SELECT source, id FROM source_tweets": {"ponds 10", "team 11"},
		"SELECT id, type, full_text FROM tweet_details": {
			"10 tweet whole", "11 retweet whole", "12 reply reply", "13 quote quote", "14 tweet no author"},
		"SELECT link FROM tweet_details WHERE id IN (10, 14)": {"https://x.com/Mill/status/10", "https://x.com/i/web/status/14"},
		"SELECT tweet_id, hashtag FROM tweet_hashtags":        {"10 mud", "10 reed", "11 mud", "11 reed"},
		"SELECT tweet_id, type, from_username, to_username, to_user_id FROM interactions": {
			"11 retweet dew Mill 1", "12 mention dew tarn", "12 reply dew Mill 1", "13 quote dew Mill 1"},
		"SELECT followers_count, followers_gained FROM follower_counts":      {"10", "13 -1", "14 4"},
		"SELECT tweet_id, age_hours, likes_count FROM tweet_engagement":      {"10 1.5 5"},
		"SELECT user_id, old_username, new_username FROM handle_changes":     {"1 pond mill"},
		"SELECT user_id, list, other_id, change FROM follow_changes":         {"1 followers 2 loss", "1 followers 4 gain", "1 followers 5 gain"},
		"SELECT username, day, gains, losses, net FROM follow_changes_daily": {"Mill 2026-06-08 2 1 1"},
	} {
		wantRows(t, db, query+" ORDER BY ALL", want...)
	}
}
