// Package paging has the position of a walk, which extract moves and load stores,
// and the guard that stops a walk which goes round in circles.
package paging

import "time"

// Position is how far a walk has come.
type Position struct {
	Cursor string
	// Query is the search that the cursor belongs to, if it is one.
	Query        string
	StartedAt    time.Time
	Pages, Items int64
	// NewItems counts those that were posted after the walk before, or the retweets of a walk that counts them.
	NewItems int64
	// ItemCount is the size that the profile or tweet showed at the start, if known.
	ItemCount *int64
	// A feed has been read from Frontier up to Until. Frontier is zero at first.
	Frontier, Until time.Time
	// LastID and LastPostedAt are those of the last item so far.
	LastID       int64
	LastPostedAt time.Time
	// EndedAfter is the LastID after which one answer has said that the walk ends.
	EndedAfter *int64
	IdlePages  int64
	// SeenPages holds the fingerprints of some pages, to notice them coming again.
	SeenPages string
	Restarts  int64
	// Stopped says why the walk was given up, if it was.
	Stopped string
}

// Begun reports whether there is a walk to continue.
func (p Position) Begun() bool { return p.Cursor != "" || p.EndedAfter != nil }
