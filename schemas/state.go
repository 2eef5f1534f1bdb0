package schemas

var sourceName = own("source", text, "The source's name in the job, or the --name of a pull.")

// Runs is the log of runs.
var Runs = declare(Table{Name: "etl.runs", Comment: "One row for each run.", KeyLen: 1, PartRows: wideRows},
	own("id", bigint, "The run's id: its start, in microseconds since 1970."),
	own("command", text, "Such as pull search, or run."),
	own("version", text, "The program's version."),
	own("started_at", timestamp, "When it started."),
	own("day_budget", bigint, "The budget for the day that bound it, if any."),
	own("month_budget", bigint, "The budget for the month that bound it, if any."),
	own("finished_at", timestamp, "When it ended. NULL while it runs, or if it was killed."),
	own("status", text, "done, partial, paused, interrupted, key_refused or failed. NULL while it runs, or if it was killed."),
	own("reason", text, "Why it did not end as done."),
	own("requests", bigint, "Requests that it paid for."),
	own("new_rows", bigint, "Rows that it added to the data tables."),
	own("updated_rows", bigint, "Rows whose content it changed."))

// Spend counts requests for the budgets.
var Spend = declare(Table{Name: "etl.spend", Comment: "One row for each UTC day with requests. A killed run's unused reservation stays counted.", KeyLen: 1},
	own("day", timestamp, "The start of the day."),
	own("requests", bigint, "Requests in that day."),
	own("minute", timestamp, "The start of the day's last minute with requests."),
	own("minute_requests", bigint, "Requests in that minute."))

// Sources holds where each source stands.
var Sources = declare(Table{Name: "etl.sources", Comment: "One row for each source, as its last run left it.", KeyLen: 2},
	sourceName, kind,
	own("first_run_at", timestamp, "When it first ran."),
	own("last_run_at", timestamp, "When it last ran."),
	own("complete_at", timestamp, "The start of the last run that left none of its targets undone or failed."),
	own("job", text, "The job that last ran it; joins etl.jobs.file. NULL for a pull's."),
	own("retired_at", timestamp, "When its job first ran without it. NULL while it is in use."),
	own("age_seconds", bigint, "Feeds: the last age that it was given as since."),
	own("since", timestamp, "The time that this age meant when the source first ran with it."),
	own("targets", bigint, "How many targets it listed."),
	own("targets_left", bigint, "How many of them were undone, failed, or cut by its limit."),
	own("paused_since", timestamp, "The start of the first of the runs that have paused since it last finished."))

// Targets joins a source to its targets.
var Targets = declare(Table{Name: "etl.targets", Comment: "One row for each target that a source has ever listed. Of a long file of ids, only those that have been tried.", KeyLen: 3},
	sourceName, kind,
	own("target", text, "The id or query; @handle until the handle is resolved."),
	own("listed", boolean, "Whether the source still lists it."),
	own("since", timestamp, "Feeds: the start of the range that the source last wanted."),
	own("until", timestamp, "Feeds: its end. NULL means now."),
	own("no_replies", boolean, "Timelines: whether the source leaves out replies to others."))

// Wanted holds the ranges that source_tweets shows.
var Wanted = declare(Table{Name: "etl.wanted", Comment: "One row for each time range that a source has ever wanted of a feed.", Merge: Ranges, KeyLen: 3},
	sourceName, kind, target,
	own("since", timestamp, "The start, inclusive."),
	own("until", timestamp, "The end, exclusive. For a source with no until, the start of its last run."))

// Handles remembers which account a handle means.
var Handles = declare(Table{Name: "etl.handles", Comment: "One row for each handle that was given as a target.", KeyLen: 1},
	own("handle", text, "The handle in lower case, with its @."),
	own("user_id", bigint, "The account that it meant; joins users.id."),
	own("resolved_at", timestamp, "When the API said so."))

// Anchors fixes the ages given as since.
var Anchors = declare(Table{Name: "etl.anchors", Comment: "One row for each feed and age given as since, with the time that the age was fixed to.", Merge: KeepFirst, KeyLen: 3},
	kind, target,
	own("age_seconds", bigint, "The age, such as 604800 for 7d."),
	own("since", timestamp, "The time that it meant when the feed first ran with it."))

// Coverage holds what each feed has read.
var Coverage = declare(Table{Name: "etl.coverage", Comment: "One row for each time range of a feed that was read to its end.", Merge: Ranges, KeyLen: 3},
	kind, target,
	own("endpoint", text, "The endpoint that read it. Of a timeline, only /user-tweets has retweets."),
	own("since", timestamp, "The start, inclusive."),
	own("until", timestamp, "The end, exclusive."))

// PartialCoverage holds the ranges of which a timeline has read one half.
var PartialCoverage = declare(Table{Name: "etl.partial_coverage", Comment: "One row for each time range of a timeline of which one half was read. Where both were, it is in etl.coverage too.", Merge: Ranges, KeyLen: 3},
	kind, target,
	own("half", text, "replies, for those to other accounts, or posts, for all the rest."),
	own("since", timestamp, "The start, inclusive."),
	own("until", timestamp, "The end, exclusive."))

// TweetCounts holds what tells a timeline whether it needs a search.
var TweetCounts = declare(Table{Name: "etl.tweet_counts", Comment: "One row for each timeline, with its account's count of tweets when it was last read.", KeyLen: 2},
	kind, target,
	own("tweets", bigint, "The count."),
	own("counted_at", timestamp, "When the API gave it."),
	own("since", timestamp, "The account's posts from here to counted_at are stored."),
	own("exact", boolean, "Whether its replies to others in that stretch are known to be stored too."))

// Shortfalls holds the targets that stayed far below their known size.
var Shortfalls = declare(Table{Name: "etl.shortfalls", Comment: "One row for each target whose list or range stayed far below its known size.", KeyLen: 2},
	kind, target,
	own("expected", bigint, "The count on the profile or tweet. NULL for the feed of a list or community, which has none."),
	own("found", bigint, "The items that the API gave."),
	own("checked_at", timestamp, "When every route had been tried. NULL while a search for the rest is unfinished."))

// Failures holds the targets that keep failing.
var Failures = declare(Table{Name: "etl.failures", Comment: "One row for each target whose last fetch failed.", KeyLen: 2},
	kind, target,
	own("reason", text, "The error."),
	own("failures", bigint, "Runs in a row in which it failed."),
	own("failed_at", timestamp, "When it last did."))

// Fetches holds when each target was last fetched in full.
var Fetches = declare(Table{Name: "etl.fetches", Comment: "One row for each kind and target that was fetched to its end.", KeyLen: 2},
	kind, target,
	own("fetched_at", timestamp, "When the last complete fetch started."),
	own("item_count", bigint, "The count that the profile or tweet showed then, if known; 0 for a feed that had no tweet at all."),
	own("timeline_floor", timestamp, "Feeds: where the endpoint ran out. What is older is searched for."),
	own("doubted_end", timestamp, "Feeds: the last tweet of a walk that ended long before the cap. If a search finds older posts, the endpoint is walked again."),
	own("found", bigint, "Lists: about how many items were stored then."))

// Cursors holds unfinished walks.
var Cursors = declare(Table{Name: "etl.cursors", Comment: "One row for each walk that is unfinished.", KeyLen: 2},
	kind, target,
	own("cursor", text, "Where it continues. NULL if it starts again from its first page."),
	own("started_at", timestamp, "When its first page was asked for."),
	own("pages", bigint, "Pages so far."),
	own("items", bigint, "Items so far."),
	own("item_count", bigint, "The count that the profile or tweet showed at the start, if known."),
	own("frontier", timestamp, "Feeds: everything from here to until has been read."),
	own("until", timestamp, "Feeds: the newest settled time when the walk started."),
	own("idle_pages", bigint, "Pages in a row that held nothing new."),
	own("restarts", bigint, "How often its cursor has expired."),
	own("stopped", text, "Why it was stopped, if it looped or was cut by a limit."),
	own("query", text, "The search that the cursor belongs to, if it is one."),
	own("new_items", bigint, "Items so far that were posted after the walk before. Timelines: retweets so far, if they are being counted."),
	own("last_id", bigint, "The last item so far."),
	own("last_posted_at", timestamp, "When that was posted."),
	own("ended_after", bigint, "The item after which one answer has said that the walk ends; 0 if it gave none. A second answer must agree."),
	own("seen_pages", text, "Fingerprints of some of its pages, to notice them coming again."))

// Walks holds the complete walks of lists.
var Walks = declare(Table{Name: "etl.walks", Comment: "One row for each complete walk of a follower, member or retweeter list.", KeyLen: 3},
	kind, target,
	own("started_at", timestamp, "When it started."),
	own("finished_at", timestamp, "When it reached the end."),
	own("size", bigint, "Accounts that it saw."),
	own("item_count", bigint, "The count that the profile or tweet showed, if known."))

// Overlooked holds the accounts that follow_changes does not count as gains.
var Overlooked = declare(Table{Name: "etl.overlooked", Comment: "One row for each account that the API left out of a list's first complete walk, and showed later.", Merge: KeepFirst, KeyLen: 3},
	kind, target,
	own("user_id", bigint, "The account; joins users.id."))

// Audits holds what each audit found.
var Audits = declare(Table{Name: "etl.audits", Comment: "One row for each audit of a source.", KeyLen: 3},
	sourceName, kind,
	own("audited_at", timestamp, "When it started."),
	own("run_id", bigint, "The run; joins etl.runs.id."),
	own("requests", bigint, "Requests that it paid for."),
	own("stored", bigint, "Tweets in the source's covered ranges before it, without retweets."),
	own("sampled", bigint, "Those of them in the slices that it read again."),
	own("missed", bigint, "Tweets that it found in those slices and that were not stored. They are now."),
	own("gone", bigint, "Sampled tweets that no longer exist."),
	own("missed_share", double, "The estimated share of the ranges' tweets that was not stored, from 0 to 1."),
	own("missed_low", double, "The lower end of its 95% interval."),
	own("missed_high", double, "The upper end; 1 if too little was read to tell."))

// Unavailable holds the targets that the API would not give.
var Unavailable = declare(Table{Name: "etl.unavailable", Comment: "One row for each target that the API would not give. A later sighting clears it.", KeyLen: 2},
	kind,
	own("target", text, "The id or query; @handle if the handle means no account."),
	own("reason", text, "What the API said."),
	own("checked_at", timestamp, "When it said so."))

// Rejects holds the items that could not be read.
var Rejects = declare(Table{Name: "etl.rejects", Comment: "One row for each item that could not be read.", Merge: KeepFirst, KeyLen: 2, PartRows: wideRows},
	own("digest", text, "A hash of the response, so that the same response counts once."),
	own("position", bigint, "The item's place in the response, from 1; 0 for the whole response."),
	own("response_id", bigint, "The response; joins responses.id."),
	kind, target,
	own("reason", text, "Why it could not be read."))

// Responses is the archive. It lives only in Parquet.
var Responses = declare(Table{Name: "responses", Comment: "One row for each paid or imported response, as it arrived. Stored only in Parquet.", KeyLen: 1, NoParts: true},
	own("id", bigint, "Grows in the order of arrival."),
	own("run_id", bigint, "The run; joins etl.runs.id."),
	own("received_at", timestamp, "When it arrived, or was imported."),
	own("observed_at", timestamp, "The time that its rows carry. NULL for an undated import, which overwrites nothing."),
	own("kind", text, "The kind that asked for it, or import."),
	own("target", text, "The id or query, or an import's --name. NULL for a batch."),
	own("endpoint", text, "The endpoint. NULL for an import."),
	own("request", text, "The query string or JSON body that was sent; for an import, the file and line."),
	own("status", bigint, "The HTTP status. NULL for an import."),
	own("accepted", boolean, "False for an error or a broken body, which gave no rows."),
	own("body", blob, "The bytes. Read them with decode(body)::JSON."))
