package state

import (
	"cmp"
	"context"
	"time"

	"sorsa-etl/load/duck"
)

// Past is what earlier runs have settled about a source's feeds. The zero Past is
// that of a first run.
type Past struct {
	// Anchors holds the times that the source's age was fixed to, by target and by handle.
	Anchors map[string]time.Time
	// FirstAnchor is the earliest for the source itself, or any target that it has listed.
	FirstAnchor time.Time
	// HasRun holds the targets of the kind that any source has listed.
	HasRun map[string]bool
}

// ReadPast reads the past of a source whose since is this age, or 0 for a date.
func ReadPast(ctx context.Context, store Store, source SourceKey, age time.Duration) (past Past, err error) {
	const anchors = "(FROM etl.anchors WHERE kind = $1 AND age_seconds = $2)"
	type anchor struct {
		Target string
		Since  time.Time
	}
	seconds := int64(age.Seconds())
	err = store.Read(ctx, func(s *duck.Session) (err error) {
		past = Past{Anchors: make(map[string]time.Time), HasRun: make(map[string]bool)}
		past.FirstAnchor, err = duck.One[time.Time](s, `SELECT least(
			(SELECT min(a.since) FROM `+anchors+` a JOIN etl.targets USING (kind, target) WHERE source = $3),
			(SELECT min(since) FROM etl.sources WHERE kind = $1 AND age_seconds = $2 AND source = $3))`, source.Kind, seconds, source.Source)
		return cmp.Or(err,
			duck.Each(s, "SELECT target, since FROM "+anchors+" UNION ALL SELECT handle, since FROM "+anchors+" JOIN etl.handles ON target = user_id::VARCHAR",
				func(a anchor) { past.Anchors[a.Target] = a.Since }, source.Kind, seconds),
			duck.Each(s, "SELECT DISTINCT target FROM etl.targets WHERE kind = $1", func(target string) { past.HasRun[target] = true }, source.Kind))
	})
	return past, err
}
