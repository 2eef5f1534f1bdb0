package state

import (
	"context"
	"regexp"
	"strings"

	"sorsa-etl/schemas"
)

// Origin is the kind of server that a warehouse's rows came from, and its last host.
type Origin struct{ Server, Host string }

func (Origin) table() *schemas.Table { return schemas.Origin }

// ReadOrigin returns the zero Origin if nothing has been collected, and nothing real imported.
func ReadOrigin(ctx context.Context, store Store) (Origin, error) {
	origin, err := queryOne[Origin](ctx, store, records[Origin]())
	if err != nil || origin.Server != "" {
		return origin, err
	}
	return queryOne[Origin](ctx, store, `SELECT 'real' AS server FROM users
		WHERE profile_image_url LIKE 'http%' AND NOT regexp_matches(profile_image_url, $1) LIMIT 1`, inventedPicture.String())
}

// An import has no server to ask. Every real profile has a picture, and invented
// ones have theirs under a domain that is reserved for examples.
var inventedPicture = regexp.MustCompile(`^https?://([^/]*\.)?example(\.com|\.net|\.org)?/`)

// IsRealPicture reports whether the link to a profile's picture shows that the account is real.
func IsRealPicture(link string) bool {
	return strings.HasPrefix(link, "http") && !inventedPicture.MatchString(link)
}
