// Package pipeline runs a plan. It joins the three stages with bounded channels,
// so that extract goroutines feed transformers, which feed one loader, and it
// sums up what happened.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/load"
	"sorsa-etl/load/publish"
	"sorsa-etl/load/publish/s3"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/budget"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/pipeline/stages"
)

// Environment is what a run needs from the process around it.
type Environment struct {
	// Command and Version go into etl.runs.
	Command, Version string
	// API lacks the job's rate and limiter.
	API client.Options
	Log *slog.Logger
	// Stdin returns standard input. A probe reads it twice.
	Stdin func() io.Reader
	// Progress, if set, is called a few times a second.
	Progress func([]Progress)
}

// NewClient returns a client at the job's pace.
func (env Environment) NewClient(job plan.Job) (*client.Client, error) {
	options := env.API
	options.Rate, options.Limiter, options.Log = job.Rate, job.Limiter, env.Log
	api, err := client.New(options)
	if err != nil {
		return nil, &UsageError{err}
	}
	return api, nil
}

// LoadOptions says how to open a job's warehouse for writing, without its destinations.
func (env Environment) LoadOptions(job plan.Job) load.Options {
	host, _ := os.Hostname()
	return load.Options{
		Folder: load.Folder(job.Warehouse), LockWait: job.LockWait, Log: env.Log, ViewsRoot: job.ViewsRoot, BackupAt: s3.New,
		Holder: fmt.Sprintf("sorsa-etl %s (PID %d on %s, since %s)", env.Command, os.Getpid(), host, time.Now().UTC().Format(time.RFC3339)),
	}
}

// session is the frame of every command that loads: it holds the warehouse,
// records the run, publishes as it goes, and sums up.
type session struct {
	job plan.Job
	env Environment
	// ctx ends when the run must stop asking for more.
	ctx  context.Context
	stop context.CancelCauseFunc

	warehouse *load.Warehouse
	// bucket is nil unless the job publishes to one.
	bucket  *s3.Bucket
	stages  *stages.Stages
	notes   notes
	summary Summary
}

// inSession runs work with the warehouse locked and open.
func inSession(ctx context.Context, job plan.Job, env Environment, work func(*session) error) (Summary, error) {
	s := &session{job: job, env: env, summary: NewSummary(), notes: notes{log: env.Log}}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	if job.MaxDuration > 0 {
		limit := time.AfterFunc(job.MaxDuration, func() {
			s.stop(&client.Pause{Reason: ReasonTimeLimit, Detail: "the time limit of " + job.MaxDuration.String() + " was reached"})
		})
		defer limit.Stop()
	}
	var closeErr error
	err := s.open()
	if err == nil {
		err, closeErr = work(s), s.warehouse.Close()
	}
	// A statement that was interrupted reports that, and not why.
	if cause := context.Cause(s.ctx); cause != nil && errors.Is(err, context.Canceled) {
		err = cause
	}
	err = worst(err, closeErr)
	s.summary.Rejects, s.summary.Warnings = s.notes.rejects, append(s.summary.Warnings, s.notes.warnings...)
	s.summary.Conclude(err)
	return s.summary, err
}

func (s *session) open() (err error) {
	options := s.env.LoadOptions(s.job)
	options.Stop, s.summary.Warehouse = s.stopFatally, s.job.Warehouse
	if s.job.Publish != "" {
		bucket, err := s3.New(s.job.Publish, s.env.Log)
		if err != nil {
			return err
		}
		s.bucket, options.Destinations = bucket.(*s3.Bucket), []publish.Destination{bucket}
	}
	s.warehouse, err = load.Open(s.ctx, options)
	return err
}

func (s *session) stopFatally(err error) { s.stop(&fatalError{err}) }

// recorded runs work as a run of etl.runs, with the stages going. However it
// ends, what was paid for is committed and published.
func (s *session) recorded(maxWait time.Duration, work func() error) error {
	s.summary.RunID = s.warehouse.NextID()
	stopPublishing, err := s.warehouse.StartPublishing()
	if err != nil {
		return err
	}
	run := state.Run{
		ID: s.summary.RunID, Command: s.env.Command, Version: s.env.Version, StartedAt: s.summary.StartedAt,
		DayBudget: budget.IfSet(s.job.Budget.Day), MonthBudget: budget.IfSet(s.job.Budget.Month),
	}
	if err := s.warehouse.Commit(state.Put(run)); err != nil {
		stopPublishing()
		return err
	}
	s.stages = stages.Start(s.warehouse, run.ID, maxWait, s.notes.add, s.stopFatally)
	err = work()
	if loadErr := s.stages.Close(); loadErr != nil {
		err = loadErr
	}
	stopPublishing()

	s.summary.Tables = s.warehouse.Loaded()
	for _, count := range s.summary.Tables {
		s.summary.NewRows += count.New
		s.summary.UpdatedRows += count.Updated
	}
	if recordErr := s.recordEnd(run, err); recordErr != nil {
		return worst(err, recordErr)
	}
	if publishErr := s.warehouse.Publish(); publishErr != nil {
		err = worst(err, publishErr)
		// What stopped the publish may stop this too, and has been reported.
		_ = s.recordEnd(run, err)
	}
	return err
}

func (s *session) recordEnd(run state.Run, err error) error {
	sum := &s.summary
	sum.Conclude(err)
	run.FinishedAt, run.Status, run.Reason = time.Now(), string(sum.Status), validText(sum.Message)
	run.Requests, run.NewRows, run.UpdatedRows = &sum.Requests, &sum.NewRows, &sum.UpdatedRows
	return s.warehouse.Commit(state.Put(run))
}

// validText mends text from outside, which DuckDB would store as NULL if it is not UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// showProgress reports what snapshot gives until the returned function is called.
func (s *session) showProgress(snapshot func() []Progress) (stop func()) {
	if s.env.Progress == nil {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for last := false; !last; s.env.Progress(snapshot()) {
			select {
			case <-stopping:
				last = true
			case <-time.After(250 * time.Millisecond):
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}
