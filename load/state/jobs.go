package state

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

// Job is a job file as it was at its last run.
type Job struct {
	File, RelativeFile     string
	Host                   string
	DayBudget, MonthBudget *int64
}

func (Job) table() *schemas.Table { return schemas.Jobs }

// SourceKey names one source.
type SourceKey struct{ Source, Kind string }

func (s Source) key() SourceKey { return SourceKey{Source: s.Source, Kind: s.Kind} }

// Roster is the stored jobs and sources, as one command sees them.
type Roster struct {
	// Others are the jobs besides the command's own.
	Others []Job
	// Dropped are the jobs that the command's own finds to have been deleted.
	Dropped []Job

	job      Job
	declared []SourceKey
	// earlier holds the records that the command's job replaces: its own, and the dropped.
	earlier []Job
	sources []Source
}

// ReadRoster reads the roster for a job that declares these sources. A pull has the zero Job.
func ReadRoster(ctx context.Context, store Store, job Job, declared []SourceKey) (*Roster, error) {
	jobs, err := query[Job](ctx, store, records[Job]()+" ORDER BY file")
	sources, sourcesErr := query[Source](ctx, store, records[Source]())
	r := &Roster{job: job, declared: declared, sources: sources}
	for _, stored := range jobs {
		switch {
		case r.isOwn(stored):
			r.earlier = append(r.earlier, stored)
		case r.isDeleted(stored):
			r.earlier, r.Dropped = append(r.earlier, stored), append(r.Dropped, stored)
		default:
			r.Others = append(r.Others, stored)
		}
	}
	return r, cmp.Or(err, sourcesErr)
}

// isOwn knows a job by its path, also after it has moved with its warehouse. One
// that was renamed or moved alone is known by a source that it still has.
func (r *Roster) isOwn(stored Job) bool {
	switch {
	case r.job.File == "":
		return false
	case stored.File == r.job.File, stored.RelativeFile == r.job.RelativeFile, stored.File == schemas.UnknownJob:
		return true
	}
	old, err := os.Stat(stored.File)
	if errors.Is(err, fs.ErrNotExist) {
		return slices.ContainsFunc(r.sources, func(s Source) bool { return s.Job == stored.File && slices.Contains(r.declared, s.key()) })
	}
	own, ownErr := os.Stat(r.job.File)
	return err == nil && ownErr == nil && os.SameFile(old, own)
}

// isDeleted trusts a missing file only beside the command's own job, on the machine
// that ran it. Any other may be on a disk that this process cannot see.
func (r *Roster) isDeleted(stored Job) bool {
	if r.job.Host == "" || stored.Host != r.job.Host || filepath.Dir(stored.File) != filepath.Dir(r.job.File) {
		return false
	}
	_, err := os.Lstat(stored.File)
	return errors.Is(err, fs.ErrNotExist)
}

// Update returns the work that stores the command's job, retires the sources that
// have left it, and gives a record to each that is about to run. running holds
// those, each with the age that its since is given as, or 0.
func (r *Roster) Update(running map[SourceKey]time.Duration, now time.Time) func(*merge.Tx) error {
	var changes []schemas.Change
	for _, job := range r.earlier {
		changes = append(changes, Remove(job))
	}
	if r.job.File != "" {
		changes = append(changes, Put(r.job))
	}
	sources := slices.Clone(r.sources)
	for key := range running {
		if !slices.ContainsFunc(sources, func(s Source) bool { return s.key() == key }) {
			sources = append(sources, Source{Source: key.Source, Kind: key.Kind, FirstRunAt: now, LastRunAt: now})
		}
	}
	retires := false
	for _, s := range sources {
		age, runs := running[s.key()]
		if age > 0 && s.AgeSeconds != int64(age.Seconds()) {
			s.AgeSeconds, s.Since = int64(age.Seconds()), now.Add(-age).Truncate(time.Second)
		}
		s = r.updated(s, runs, now)
		changes, retires = append(changes, Put(s)), retires || s.RetiredAt.Equal(now)
	}
	return func(tx *merge.Tx) error {
		if err := tx.Merge(changes...); err != nil || !retires {
			return err
		}
		_, err := tx.Change(schemas.Targets, `UPDATE etl.targets t SET listed = false
			WHERE listed AND EXISTS (FROM etl.sources s WHERE s.retired_at = $1 AND s.source = t.source AND s.kind = t.kind)`, now)
		return err
	}
}

func (r *Roster) updated(s Source, runs bool, now time.Time) Source {
	retired := !s.RetiredAt.IsZero()
	switch {
	// A pull under the name of a job's source leaves it the job's.
	case runs && (r.job.File != "" || retired):
		s.Job, s.RetiredAt = r.job.File, time.Time{}
	case !slices.ContainsFunc(r.earlier, func(job Job) bool { return job.File == s.Job }):
	case retired || slices.Contains(r.declared, s.key()):
		s.Job = r.job.File
	default:
		s.Job, s.RetiredAt = r.job.File, now
	}
	return s
}
