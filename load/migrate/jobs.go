package migrate

import "sorsa-etl/schemas"

// wantedOfFormat1 gives each source the range of all that its feeds had returned,
// since format 1 showed all of that and kept only the last range.
var wantedOfFormat1 = tableSQL{schemas.Wanted, `
SELECT source, kind, target,
       to_timestamp(floor(epoch(min(created_at)))) AS since, to_timestamp(floor(epoch(max(created_at))) + 1) AS until
FROM etl.targets JOIN tweet_sources USING (kind, target) JOIN tweets ON id = tweet_id
WHERE kind IN ('search', 'timeline', 'mentions', 'list-tweets', 'community-tweets', 'community-search') AND created_at IS NOT NULL
GROUP BY source, kind, target`}

// originOfFormat1 knows the sandbox by the host of its profile pictures. A warehouse
// that has collected from both kinds of server counts as real.
var originOfFormat1 = tableSQL{schemas.Origin, `
SELECT if(bool_and(profile_image_url LIKE 'https://img.site.example.com/%'), 'sandbox', 'real') AS server
FROM users
WHERE profile_image_url IS NOT NULL AND (
    id::VARCHAR IN (SELECT target FROM etl.fetches WHERE kind = 'users')
    OR id IN (SELECT user_id FROM tweets JOIN tweet_sources ON id = tweet_id WHERE kind <> 'import')
    OR NOT EXISTS (FROM etl.runs WHERE command = 'import'))
HAVING count(*) > 0`}

// Format 1 did not record which job a run belonged to. Its runs of job files count
// as one job with no file, which the first job to run takes over.
var (
	jobOfFormat1 = tableSQL{schemas.Jobs, `
SELECT ` + schemas.Literal(schemas.UnknownJob) + ` AS file, day_budget, month_budget FROM etl.runs WHERE command = 'run' ORDER BY id DESC LIMIT 1`}

	// A source's time is taken just before its run is given an id.
	sourcesOfFormat1Job = tableSQL{schemas.Sources, `
UPDATE etl.sources SET job = ` + schemas.Literal(schemas.UnknownJob) + `
WHERE job IS NULL AND (SELECT arg_min(command, id) FROM etl.runs WHERE id >= epoch_us(last_run_at)) = 'run'`}
)
