package pipeline

import (
	"context"
	"errors"
	"time"

	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/pipeline/stages"
	"sorsa-etl/transform"
)

// ErrKilled ends a run whose later pages were lost, as in a kill.
var ErrKilled = errors.New("killed")

// RunIn is Run on a warehouse that stays open and is not published, which makes
// it quick enough for thousands of worlds. Only the first survive pages are loaded.
func RunIn(ctx context.Context, w *load.Warehouse, job plan.Job, env Environment, survive int) (Summary, error) {
	api, err := env.NewClient(job)
	if err != nil {
		return Summary{}, err
	}
	defer func() { _ = api.Close() }()
	s := &session{job: job, env: env, warehouse: w, summary: NewSummary(), notes: notes{log: env.Log}}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	r := newRun(s, api)
	if err := r.prepare(); err != nil {
		return s.summary, err
	}
	s.stages = stages.Start(mortal{w, survive}, w.NextID(), time.Hour, s.notes.add, s.stopFatally)
	err = r.collect()
	if loadErr := s.stages.Close(); loadErr != nil {
		err = loadErr
	}
	s.summary.Conclude(err)
	return s.summary, err
}

// Keep archives a response and loads nothing of it.
func Keep(w *load.Warehouse, response archive.Response) error {
	s := stages.Start(w, w.NextID(), 0, func(transform.Result) {}, func(error) {})
	return errors.Join(s.Send(&stages.Page{Page: load.Page{Response: &response}}), s.Close(), w.Publish())
}

type mortal struct {
	*load.Warehouse
	survive int
}

func (m mortal) Load(pages <-chan load.Page, maxWait time.Duration) error {
	passed, loaded := make(chan load.Page), make(chan error, 1)
	go func() { loaded <- m.Warehouse.Load(passed, maxWait) }()
	var killed error
	for page := range pages {
		if m.survive == 0 {
			killed = ErrKilled
			break
		}
		m.survive--
		select {
		case passed <- page:
		case err := <-loaded:
			return err
		}
	}
	close(passed)
	return errors.Join(<-loaded, killed)
}
