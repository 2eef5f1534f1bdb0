package migrate

import (
	"slices"
	"strings"
	"testing"

	"sorsa-etl/schemas"
)

const namesOfFormat1 = `articles checks community_members follower_stats follows list_followers list_members new_follows retweeters
	score_changes scores spaces top_followers top_following trends tweet_history tweet_sources tweets user_about user_history user_sources users
	etl.anchors etl.coverage etl.cursors etl.fetches etl.handles etl.meta etl.rejects etl.runs etl.sources etl.spend etl.targets etl.unavailable
	etl.unpublished etl.walks follow_changes follow_changes_daily follower_counts handle_changes interactions source_tweets tweet_cashtags
	tweet_details tweet_engagement tweet_hashtags tweet_mentions tweet_urls`

func TestEachNewNameIsInTheStepThatAddsIt(t *testing.T) {
	var objects []object
	for _, table := range slices.Concat(schemas.All, schemas.Bookkeeping) {
		objects = append(objects, object{Name: table.Name})
	}
	for _, view := range schemas.Views {
		objects = append(objects, object{Name: view.Name, IsView: true})
	}
	for _, o := range objects {
		if o.isOurs(1) != slices.Contains(strings.Fields(namesOfFormat1), o.Name) {
			t.Errorf("%s must be in a step's adds if, and only if, format 1 lacks it", o.Name)
		}
	}
}
