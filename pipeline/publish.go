package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sorsa-etl/internal/mirror"
)

// publishInterval is how far Parquet can fall behind during a run.
const publishInterval = 2 * time.Minute

// syncWithBucket takes the bucket's lease, and restores the folder from it if
// another worker has gone further.
func (s *session) syncWithBucket() error {
	bucket, err := mirror.Open(s.ctx, s.job.Publish, s.env.Log)
	if err != nil {
		return err
	}
	if err := bucket.Acquire(s.ctx, holder(s.env), s.job.LockWait); err != nil {
		return err
	}
	s.bucket = bucket
	go func() {
		select {
		case <-bucket.Lost():
			s.stop(mirror.ErrLeaseLost)
		case <-s.ctx.Done():
		}
	}()
	if err := s.lock.PublishWhatIsLeft(s.ctx, s.loadOptions()); err != nil {
		return err
	}
	parquet := s.lock.Folder.Parquet()
	if behind, err := bucket.Behind(s.ctx, parquet); err != nil || !behind {
		return err
	}
	s.env.Log.Info("restoring the warehouse from the bucket", "bucket", s.job.Publish)
	if err := s.lock.MarkOutdated(); err != nil {
		return err
	}
	return bucket.Restore(s.ctx, parquet)
}

// startPublisher keeps Parquet close behind the tables. It begins with what a
// killed run left unpublished. With a bucket, that goes up before anything is
// spent, which proves that the bucket can be written.
func (s *session) startPublisher() (*ticker, error) {
	behind, err := s.warehouse.Unpublished()
	if err == nil && s.bucket != nil {
		behind, err = false, s.publish()
	}
	if err != nil {
		return nil, err
	}
	return every(publishInterval, behind, func() {
		switch err := s.publish(); {
		case errors.Is(err, errUpload) && !errors.Is(err, mirror.ErrLeaseLost):
			s.env.Log.Warn("will upload again later", "error", err)
		case err != nil:
			s.stop(&fatalError{err})
		}
	}), nil
}

var errUpload = errors.New("nothing is lost, and the next run uploads it again")

func (s *session) publish() error {
	if err := s.warehouse.Publish(); err != nil || s.bucket == nil {
		return err
	}
	if err := s.bucket.Push(context.WithoutCancel(s.ctx), s.lock.Folder.Parquet()); err != nil {
		return fmt.Errorf("%w; %w", err, errUpload)
	}
	return nil
}
