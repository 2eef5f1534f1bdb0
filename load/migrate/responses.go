package migrate

import (
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/archive"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// format1Shapes holds the kinds of format 1 whose answers are not always an object with a list of accounts or tweets.
var format1Shapes = map[string]transform.Shape{
	"users":         transform.Users,
	"tweets":        transform.Tweets,
	"top-followers": transform.Related(schemas.TopFollowers, "user_id", "follower_id"),
	"top-following": transform.Related(schemas.TopFollowing, "user_id", "followed_id"),
	"new-followers": transform.Related(schemas.NewFollows, "followed_id", "follower_id"),
	"new-following": transform.Related(schemas.NewFollows, "follower_id", "followed_id"),
	"about":         transform.Observation(schemas.UserAbout),
	"article":       transform.ObservationBy(schemas.Articles, "author", "user_id"),
	"space":         transform.ObservationBy(schemas.Spaces, "creator", "creator_id"),
	"check-reply":   transform.Check,
}

// eachResponse reads the archive as this program does, oldest first, and calls
// use with each response's time and rows. A damaged file counts as absent, so
// that it cannot keep a warehouse from opening; verify reports it.
func eachResponse(responses archive.Archive, use func(observed schemas.Cell, changes []schemas.Change) error) error {
	files, err := responses.Files()
	for _, file := range files {
		if err != nil {
			break
		}
		_ = file.Each(func(r archive.Response) error {
			if changes := changesOf(r); len(changes) > 0 {
				err = use(schemas.Time(r.ObservedAt), changes)
			}
			return err
		})
	}
	return err
}

func changesOf(r archive.Response) []schemas.Change {
	if !r.Accepted {
		return nil
	}
	shape, special := format1Shapes[r.Kind]
	if !special {
		shape = transform.Saved
	}
	target := targets.FromKey(r.Target, targets.Account, targets.Account)
	return transform.Read(shape, transform.Response{Kind: r.Kind, Target: target, ObservedAt: r.ObservedAt, Body: r.Body}).Changes
}
