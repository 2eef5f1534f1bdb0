package pipeline

import (
	"context"

	"sorsa-etl/extract"
	"sorsa-etl/internal/targets"
)

// MaxProbeRequests is the most that a probe spends.
const MaxProbeRequests = 50

// runProbe buys what tells a job's size: profiles and tweets for their counts, and
// the first settled page of each search. The warehouse keeps all of it.
func runProbe(ctx context.Context, job Job, env Environment) (requests int64, err error) {
	sources := job.Sources
	job.Sources, job.Budget.Run = nil, min(job.Budget.Run, MaxProbeRequests)
	for _, source := range sources {
		if probe, ok := probeFor(source); ok {
			job.Sources = append(job.Sources, probe)
		}
	}
	if len(job.Sources) == 0 {
		return 0, nil
	}
	env.Log.Info("probing", "at_most_requests", job.Budget.Run)
	env.Command += " --probe"
	summary, err := Run(ctx, job, env)
	if summary.Status == Partial || summary.Reason == ReasonBudget || summary.Reason == ReasonUnsettled {
		// What it did not find out is reported as unknown.
		err = nil
	}
	return summary.Requests, err
}

func probeFor(s Source) (Source, bool) {
	probe := Source{Name: s.Name, Place: s.Place, Targets: s.Targets, File: s.File, Column: s.Column, SQL: s.SQL, AllowRoundedIDs: s.AllowRoundedIDs, probe: true}
	switch {
	case s.Kind.Endpoint == extract.SearchTweets:
		probe.Kind, probe.Since, probe.Until, probe.Settle, probe.Limit = s.Kind, s.Since, s.Until, s.Settle, 1
	case s.Kind.Count != "" && s.Kind.Takes == targets.Account:
		probe.Kind = usersKind
	case s.Kind.Count != "":
		probe.Kind, probe.Refresh = tweetsKind, new(halfDay)
	}
	return probe, probe.Kind != nil
}
