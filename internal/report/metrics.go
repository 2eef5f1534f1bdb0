package report

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

// CheckMetricsFile refuses a path that the metrics could not be written to.
func CheckMetricsFile(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return pipeline.Usagef("--metrics-file: there is no folder %s; make it first", filepath.Dir(path))
	}
	// The rename would replace a device such as /dev/null.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return pipeline.Usagef("--metrics-file: %s is not a plain file; give a name such as sorsa.prom", path)
	}
	return nil
}

// SaveMetrics writes the file, if there is a path. It only warns of a failure, since the run itself is over.
func SaveMetrics(ctx context.Context, log *slog.Logger, path string, job plan.Job, summary pipeline.Summary) {
	if path == "" {
		return
	}
	lags, err := readLags(context.WithoutCancel(ctx), job)
	if err != nil {
		log.Warn("the metrics lack the sources' lag", "error", err)
	}
	if err := writeMetrics(path, summary, lags); err != nil {
		log.Warn("the metrics file was not written", "error", err)
	}
}

// readLags asks the warehouse and not the summary, so that a source keeps its metric
// through a run that leaves it out or never begins.
func readLags(ctx context.Context, job plan.Job) ([]state.Lag, error) {
	folder, own := load.Folder(job.Warehouse), plan.Keys(job.AllSources())
	if len(own) == 0 || !folder.Exists() {
		return nil, nil
	}
	store, err := load.OpenReadOnly(ctx, folder)
	if err != nil {
		return nil, err
	}
	lags, err := state.ReadLags(ctx, store, time.Now())
	return slices.DeleteFunc(lags, func(lag state.Lag) bool { return !slices.Contains(own, lag.SourceKey) }), errors.Join(err, store.Close())
}

// writeMetrics replaces the file by rename, so a collector never reads half of it.
func writeMetrics(path string, s pipeline.Summary, lags []state.Lag) error {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) func(value float64, labelValues ...string) {
		vec := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "sorsa_etl", Name: name, Help: help}, append(labels, "warehouse"))
		registry.MustRegister(vec)
		return func(value float64, labelValues ...string) {
			labelValues = append(labelValues, s.Warehouse)
			for i, label := range labelValues {
				labelValues[i] = strings.ToValidUTF8(label, "\uFFFD")
			}
			vec.WithLabelValues(labelValues...).Set(value)
		}
	}
	gauge("last_run_timestamp_seconds", "When the last run started.")(float64(s.StartedAt.Unix()))
	gauge("last_run_duration_seconds", "How long the last run took.")(s.Seconds)
	gauge("last_run_status", "1 for how the last run ended.", "status", "reason")(1, string(s.Status), s.Reason)
	gauge("last_run_requests", "Requests that the last run paid for.")(float64(s.Requests))
	if s.RemainingRequests != nil {
		gauge("remaining_requests", "Requests left on the keys.")(float64(*s.RemainingRequests))
	}
	rows := gauge("last_run_rows", "Rows that the last run added or changed.", "table", "change")
	for table, count := range s.Tables {
		rows(float64(count.New), table, "new")
		rows(float64(count.Updated), table, "updated")
	}
	targets := gauge("last_run_targets", "What became of each source's targets.", "source", "outcome")
	for _, source := range s.Sources {
		for outcome, n := range map[string]int64{
			"fetched": source.Fetched, "fresh": source.Fresh, "quiet": source.Quiet, "cut": source.Cut,
			"short": source.Short, "unavailable": source.Unavailable, "failed": source.Failed, "left": source.Left,
		} {
			targets(float64(n), source.Name, outcome)
		}
	}
	lag := gauge("source_lag_seconds", "The time since a run last left none of the source's targets undone.", "source")
	for _, source := range lags {
		lag(float64(source.LagSeconds), source.Source)
	}
	return prometheus.WriteToTextfile(path, registry)
}
