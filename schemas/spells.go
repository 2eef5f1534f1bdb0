package schemas

import "github.com/apache/arrow-go/v18/arrow"

func spells(name, comment string, member, owner arrow.Field) *Table {
	return declare(Table{Name: name, Comment: comment + " A return is a new row.", Merge: Spell, KeyLen: 2},
		member, owner,
		own("first_seen_at", timestamp, "When the spell was first observed; it began some time before."),
		own("last_seen_at", timestamp, "When it was last observed."),
		own("ended_at", timestamp, "When a full walk of the list showed that it had ended. NULL while it lasts."),
	)
}

var listID = own("list_id", bigint, "The list.")

// The tables of who belonged to what, and when.
var (
	Follows = spells("follows", "One row for each spell of following.",
		own("follower_id", bigint, "The account that follows; joins users.id."),
		own("followed_id", bigint, "The account that is followed; joins users.id."))
	Retweeters       = spells("retweeters", "One row for each spell of an account retweeting a tweet.", userID, tweetID)
	ListMembers      = spells("list_members", "One row for each spell of being on a list.", userID, listID)
	ListFollowers    = spells("list_followers", "One row for each spell of following a list.", userID, listID)
	CommunityMembers = spells("community_members", "One row for each spell in a community.",
		userID, own("community_id", bigint, "The community."))
)
