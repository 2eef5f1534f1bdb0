package plan

import "sorsa-etl/internal/targets"

// MaxProbeRequests is the most that a probe spends.
const MaxProbeRequests = 50

// Probe returns the job that buys what tells this one's size: profiles and tweets
// for their counts, and the first settled page of each search.
func (job Job) Probe() Job {
	sources := job.Sources
	job.Sources, job.Budget.Run = nil, min(job.Budget.Run, MaxProbeRequests)
	for _, s := range sources {
		probe := Source{Name: s.Name, Place: s.Place, Shared: s.Shared, Targets: s.Targets, File: s.File, Column: s.Column, SQL: s.SQL, AllowRoundedIDs: s.AllowRoundedIDs, Probe: true}
		switch {
		case s.Kind.isSearch():
			probe.Kind, probe.Since, probe.Until, probe.Settle, probe.Limit = s.Kind, s.Since, s.Until, s.Settle, 1
		case s.Kind.Count == "":
			continue
		case s.Kind.Takes == targets.Account:
			probe.Kind = Users
		default:
			probe.Kind, probe.Refresh = Tweets, new(halfDay)
		}
		job.Sources = append(job.Sources, probe)
	}
	return job
}

// RetweetersSource returns the source that walks a tweet's retweeters for a
// check, as often as that is refreshed.
func (p Policy) RetweetersSource(tweet string) *Source {
	return &Source{Name: p.Name, Kind: Retweeters, Targets: []string{tweet}, Refresh: new(p.refresh()), Refetch: p.Refetch, Probe: true}
}
