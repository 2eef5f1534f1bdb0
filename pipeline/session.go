package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/publish/s3"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// session is the frame of every command that writes: it holds the warehouse,
// records the run, publishes as it goes, and sums up.
type session struct {
	job Job
	env Environment
	// ctx ends when the run must stop asking for more.
	ctx  context.Context
	stop context.CancelCauseFunc

	warehouse *load.Warehouse
	conveyor  *conveyor

	mu            sync.Mutex
	summary       Summary
	unknownFields []string
}

// inSession runs work with the warehouse locked and open.
func inSession(ctx context.Context, job Job, env Environment, work func(*session) error) (Summary, error) {
	s := &session{job: job, env: env, summary: NewSummary()}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	if job.MaxDuration > 0 {
		limit := time.AfterFunc(job.MaxDuration, func() {
			s.stop(&client.Pause{Reason: ReasonTimeLimit, Detail: "the time limit of " + job.MaxDuration.String() + " was reached"})
		})
		defer limit.Stop()
	}
	err := s.open()
	if err == nil {
		err = work(s)
	}
	// A statement that was interrupted reports that, and not why.
	if cause := context.Cause(s.ctx); cause != nil && errors.Is(err, context.Canceled) {
		err = cause
	}
	err = worst(err, s.close())
	s.summary.Conclude(err)
	return s.summary, err
}

func (s *session) open() error {
	options, err := loadOptions(s.job, s.env)
	if err != nil {
		return err
	}
	if s.job.Publish != "" {
		bucket, err := s3.New(s.job.Publish, s.env.Log)
		if err != nil {
			return err
		}
		options.Destinations = append(options.Destinations, bucket)
	}
	options.Stop = func(err error) { s.stop(&fatalError{err}) }
	s.summary.Warehouse = string(options.Folder)
	s.warehouse, err = load.Open(s.ctx, options)
	return err
}

func loadOptions(job Job, env Environment) (load.Options, error) {
	folder, err := load.FolderAt(job.Warehouse)
	return load.Options{Folder: folder, Holder: holder(env), LockWait: job.LockWait, Log: env.Log, ViewsRoot: job.ViewsRoot}, err
}

func holder(env Environment) string {
	host, _ := os.Hostname()
	return fmt.Sprintf("sorsa-etl %s (PID %d on %s, since %s)", env.Command, os.Getpid(), host, time.Now().UTC().Format(time.RFC3339))
}

func (s *session) close() error {
	if s.warehouse == nil {
		return nil
	}
	return s.warehouse.Close()
}

// recorded runs work as a run of etl.runs, with the conveyor going. However it
// ends, what was paid for is committed and published.
func (s *session) recorded(maxWait time.Duration, work func() error) error {
	s.summary.RunID = s.warehouse.NextID()
	stopPublishing, err := s.warehouse.StartPublishing()
	if err != nil {
		return err
	}
	if err := s.warehouse.Commit(s.runRow(false)); err != nil {
		stopPublishing()
		return err
	}
	s.conveyor = startConveyor(s.warehouse, maxWait, s.stamp, func(err error) { s.stop(&fatalError{err}) })
	err = work()
	if loadErr := s.conveyor.close(); loadErr != nil {
		err = loadErr
	}
	stopPublishing()

	s.countRows()
	s.summary.Conclude(err)
	if recordErr := s.warehouse.Commit(s.runRow(true)); recordErr != nil {
		return worst(err, recordErr)
	}
	publishErr := s.warehouse.Publish()
	if err = worst(err, publishErr); publishErr != nil {
		s.summary.Conclude(err)
		// What stopped the publish may stop this too, and has been reported.
		_ = s.warehouse.Commit(s.runRow(true))
	}
	return err
}

func (s *session) stamp(r *archive.Response) {
	r.ID, r.RunID = s.warehouse.NextID(), s.summary.RunID
	r.ReceivedAt = time.UnixMicro(r.ID)
	if r.Kind != importKind {
		r.ObservedAt = r.ReceivedAt
	}
}

func (s *session) countRows() {
	s.summary.Tables = s.warehouse.Loaded()
	for _, count := range s.summary.Tables {
		s.summary.NewRows += count.New
		s.summary.UpdatedRows += count.Updated
	}
}

func (s *session) runRow(finished bool) schemas.Change {
	sum := &s.summary
	cells := []schemas.Cell{schemas.Int(sum.RunID), schemas.Text(s.env.Command), schemas.Text(s.env.Version), schemas.Time(sum.StartedAt),
		{Int: s.job.Budget.Day, Known: s.job.Budget.Day > 0}, {Int: s.job.Budget.Month, Known: s.job.Budget.Month > 0}}
	if finished {
		cells = append(cells, schemas.Time(time.Now()), schemas.Text(string(sum.Status)), schemas.Text(strings.ToValidUTF8(sum.Message, "\uFFFD")),
			schemas.Int(sum.Requests), schemas.Int(sum.NewRows), schemas.Int(sum.UpdatedRows))
	}
	return schemas.Runs.Put(cells...)
}

// maxWarnings keeps the summary short; the log has them all.
const maxWarnings = 50

func (s *session) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.summary.Warnings) < maxWarnings {
		s.summary.Warnings = append(s.summary.Warnings, warning)
	} else {
		s.env.Log.Warn(warning)
	}
}

// note adds what a response held to the summary. Each unknown field is reported once.
func (s *session) note(result transform.Result) {
	if len(result.Rejects)+len(result.UnknownFields) == 0 {
		return
	}
	s.mu.Lock()
	s.summary.Rejects += int64(len(result.Rejects))
	var unreported []string
	for _, field := range result.UnknownFields {
		if len(s.unknownFields) < maxWarnings && !slices.Contains(s.unknownFields, field) {
			s.unknownFields, unreported = append(s.unknownFields, field), append(unreported, field)
		}
	}
	s.mu.Unlock()
	for _, field := range unreported {
		s.warn("the field %.80s has no column; it is kept only in parquet/responses", field)
	}
}

// showProgress reports what snapshot gives until the returned function is called.
func (s *session) showProgress(snapshot func() []Progress) (stop func()) {
	if s.env.Progress == nil {
		return func() {}
	}
	ticker := every(250*time.Millisecond, false, func() { s.env.Progress(snapshot()) })
	return func() {
		ticker.stop()
		s.env.Progress(snapshot())
	}
}
