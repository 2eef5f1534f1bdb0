package migrate

import (
	"slices"

	"sorsa-etl/load/archive"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// entityBatch is how many tweets are looked at in one query.
const entityBatch = 10_000

// findEntitiesAgain corrects the tags, mentions and links of stored tweets from their stored text.
func findEntitiesAgain(tx *merge.Tx, _ archive.Archive) error {
	tweets := schemas.Tweets
	lists := tweets.Columns[tweets.Index("hashtags") : tweets.Index("urls")+1]
	corrected := append([]schemas.Column{tweets.Columns[0]}, lists...)
	// The rules have changed only for links, lists, cut texts and notices.
	candidates, err := tx.Number(`CREATE TEMP TABLE texts AS
		SELECT row_number() OVER () AS position, t.id, t.full_text, t.retweeted_tweet_id, o.original, ` + duck.AsCells(lists) + `
		FROM (FROM tweets WHERE regexp_matches(full_text, '/|…|\.\.\.|withheld|unavailable')) t
		LEFT JOIN (SELECT id, left(full_text, 400) AS original FROM tweets WHERE id IN (SELECT retweeted_tweet_id FROM tweets)) o
			ON o.id = t.retweeted_tweet_id;
		CREATE TEMP TABLE corrected (` + schemas.Definitions(corrected) + `);
		SELECT count(*) FROM texts`)
	if err != nil {
		return err
	}
	text, retweeted, firstList := tweets.Index("full_text"), tweets.Index("retweeted_tweet_id"), tweets.Index("hashtags")
	tweet := tweets.NewRow()
	for done := int64(0); done < candidates; done += entityBatch {
		var rows []schemas.Row
		err := tx.EachRow("SELECT * EXCLUDE (position) FROM texts WHERE position > $1 AND position <= $2", func(stored schemas.Row) {
			tweet[text], tweet[retweeted] = stored[1], stored[2]
			transform.FindEntities(tweet, stored[3].Text)
			if found := tweet[firstList : firstList+len(lists)]; !slices.Equal(found, stored[4:]) {
				rows = append(rows, append(schemas.Row{stored[0]}, found...))
			}
		}, done, done+entityBatch)
		if err == nil {
			err = tx.Insert("corrected", corrected, slices.Values(rows))
		}
		if err != nil {
			return err
		}
	}
	_, err = tx.Change(tweets, `UPDATE tweets SET hashtags = c.hashtags, cashtags = c.cashtags, mentions = c.mentions, urls = c.urls
		FROM corrected c WHERE c.id = tweets.id`)
	if err != nil {
		return err
	}
	return tx.Exec("DROP TABLE texts; DROP TABLE corrected")
}
