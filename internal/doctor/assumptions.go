package doctor

// Assumption is one thing that the program believes of the API.
type Assumption struct {
	// Name is that of its check, and of the sandbox's way to break it.
	Name, Says, IfWrong string
	// test is nil for what a few requests cannot show.
	test func(*exam) Check
}

// Testable reports whether the doctor has a check for it.
func (a Assumption) Testable() bool { return a.test != nil }

// Assumptions is the table of docs/api-assumptions.md. The checks run in this order:
// some go by the results of those above them, and the last by all that was seen.
var Assumptions = []Assumption{
	{"search-order", "`latest` is newest first, apart from a few old tweets on a page.",
		"Searches can miss tweets unnoticed.", (*exam).searchOrder},
	{"cursors", "A page has a `next_cursor`, and sending it back gives the next page.",
		"Searches cost more, and lists and timelines fail after their first page.", (*exam).cursors},
	{"since", "`since:` includes its second, and nothing older.",
		"Tweets on a boundary can be missed, or pages bought twice.", (*exam).since},
	{"until", "`until:` leaves out its second, and nothing older.",
		"Tweets on a boundary can be missed, or a search gets no further.", (*exam).until},
	{"ends", "A walk ends with no cursor, `\"0\"` or one that starts `0|`, after at most five empty pages.",
		"Walks pay for empty pages, and then fail as loops.", (*exam).ends},
	{"old-cursors", "A cursor that is no longer valid answers 400, and the walk can start over.",
		"A walk that is continued much later fails until `--refetch`.", (*exam).oldCursors},
	{"faces", "`:(` is a term when a space follows it, as in `(happy OR :( ) since:…`.",
		"A query with such a face fails.", (*exam).faces},
	{"missing-targets", "They answer 404 or 403 with a JSON message, or are left out of a batch.",
		"They count as failed and not as unavailable, and can fail the rest of their batch.", (*exam).missingTargets},
	{"timeline-order", "Timelines run newest first, apart from a pinned tweet, threads and other authors' tweets.",
		"A timeline can stop too soon, unnoticed.", (*exam).timelineOrder},
	{"from", "`from:` finds an account's tweets, and no others.",
		"Timelines are short: they lack replies, and all but the newest 850 tweets.", (*exam).from},
	{"replies", "`filter:replies` finds an account's replies, and `to:` those in its own threads.",
		"A long backfill of a timeline lacks replies.", (*exam).replies},
	{"indexing", "A tweet is searchable within 10 minutes.",
		"Late ones are missed; raise `settle`.", (*exam).indexing},
	{"mentions", "`/mentions` and a search for `@handle` find the same tweets.",
		"The mentions that you get depend on which of the two read a range.", (*exam).mentions},
	{"mentions-bounds", "`/mentions` gives all from the day after `since_date` up to the start of `until_date`, in UTC.",
		"Mentions near the ends of a range can be missed unnoticed.", (*exam).mentionsBounds},
	{"conversation", "`conversation_id:` finds the replies below a tweet.",
		"Replies past the cap of `/comments` are missing, and the target is short.", (*exam).conversation},
	{"quotes", "`quoted_tweet_id:` finds the quotes of a tweet.",
		"Quotes past the cap of `/quotes` are missing, and the target is short.", (*exam).quotes},
	{"page-sizes", "A full page has 20 tweets or 200 accounts.",
		"Runs cost more or less than their estimates say.", (*exam).pageSizes},
	{"fields", "Tweets and accounts have the fields of our tables, in types that can be read. New ones can appear.",
		"Those columns are NULL. The answers are kept, and a fixed version can replay them.", (*exam).fields},
	{"dates", "They look like `Sun Aug 02 13:30:00 +0000 2026`, or are ISO 8601, and agree with a tweet's id.",
		"An unreadable time is taken from a tweet's id, and NULL for an account. A wrong one makes searches miss tweets.", (*exam).dates},
	{"escaping", "Only `&`, `<` and `>` arrive escaped in a text, and at most once.",
		"`full_text` and `urls` keep codes such as `&amp;`.", (*exam).escaping},
	{"links", "Links in a text arrive expanded.",
		"`urls` holds `t.co` links.", (*exam).links},
	{"latency", "A page takes about 2 s, and not over 10.",
		"Runs take longer than their estimates say.", (*exam).latency},
	{"clock", "The API's `Date` header is within a minute of this machine's clock.",
		"Ages such as `7d` are off by as much. Coverage goes by the API's clock; set this one with NTP.", (*exam).clock},
	{"billing", "Each call costs one request, failed ones too. `/key-usage-info` is free.",
		"Budgets and dollars differ from the bill.", (*exam).billing},

	{"pace", "A key allows 20 requests a second.", "The pace adapts; time estimates are off.", nil},
	{"quota", "It ends in a 403 that says `request limit exceeded`.", "Targets fail, or the key counts as refused, instead of the run pausing.", nil},
	{"false-ends", "A false end is not told twice in one place.", "The rest is missed; unnoticed, unless a count makes the target short or `audit` finds it.", nil},
	{"endless-lists", "On `/quotes` and `/retweeters`, pages with nothing new mean the end, even with a new cursor.", "Those lists come out short.", nil},
	{"long-searches", "A chain of cursors skips nothing in its first 25 pages. It is restarted after about 20.", "Tweets can be missed; `audit` measures how many.", nil},
	{"groups", "`list:` finds a list's tweets, and a community's search takes `since:` and `until:`.", "An old range of a list is short, and one of a community fails.", nil},
	{"old-handles", "A search for `@handle` finds the tweets that name the handle, whoever held it then.", "An account can get the mentions of whoever took its handle.", nil},
	{"follower-order", "Followers run newest first.", "An account that the first walk left out can show as a gain.", nil},
	{"tweets-count", "It counts posts, replies and retweets, and no deletion falls between the same two runs as a new reply.", "That reply is missed; `audit` and `--refetch` find it.", nil},
	{"withheld-tweets", "The notice for a withheld, deleted or unavailable tweet is in X's usual English words.", "One in other words stays as the text, if it comes first.", nil},
}
