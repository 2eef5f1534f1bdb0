package commands

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"sorsa-etl/pipeline"
)

func checkMetricsFile(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return pipeline.Usagef("--metrics-file: there is no folder %s; make it first", filepath.Dir(path))
	}
	// The rename would replace a device such as /dev/null.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return pipeline.Usagef("--metrics-file: %s is not a plain file; give a name such as sorsa.prom", path)
	}
	return nil
}

// writeMetrics replaces the file by rename, so a collector never reads half of it.
func writeMetrics(path string, s pipeline.Summary) error {
	if path == "" {
		return nil
	}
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
			"unavailable": source.Unavailable, "failed": source.Failed, "left": source.Left,
		} {
			targets(float64(n), source.Name, outcome)
		}
	}
	return prometheus.WriteToTextfile(path, registry)
}
