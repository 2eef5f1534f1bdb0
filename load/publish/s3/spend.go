package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"
)

const (
	spendKey = "spend.json"
	// spendKept is long enough to hold the present month.
	spendKept = 32 * 24 * time.Hour
)

// Spend is the bucket's count of requests. It is written ahead of them, because the
// tables arrive only minutes later, and never from a killed worker with no disk.
// It can be used beside a Push, but its own calls must not overlap.
type Spend struct {
	// Days holds the requests of each recent UTC day, by its date.
	Days map[string]int64

	bucket *Bucket
	lease  *lease
	etag   string
}

// OpenSpend reads the count, which can then be written until Release.
func (b *Bucket) OpenSpend(ctx context.Context) (*Spend, error) {
	if b.lease == nil {
		return nil, fmt.Errorf("read the spend in %s: %w", b, errNoLease)
	}
	s := &Spend{Days: make(map[string]int64), bucket: b, lease: b.lease}
	data, attrs, err := getBytes(ctx, b.store, spendKey)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s, nil
	case err != nil:
		return nil, fmt.Errorf("read the spend in %s: %w", b, err)
	}
	s.etag = attrs.etag
	if err := json.Unmarshal(data, &s.Days); err != nil || s.Days == nil {
		return nil, fmt.Errorf("%s in %s is damaged; remove it while no worker runs", spendKey, b)
	}
	return s, nil
}

// Record stores a day's requests. It outlasts any outage that the lease does.
func (s *Spend) Record(day time.Time, requests int64) error {
	ctx, cancel := context.WithTimeout(s.bucket.alive, leaseTrust)
	defer cancel()
	oldest := day.UTC().Add(-spendKept).Format(time.DateOnly)
	maps.DeleteFunc(s.Days, func(date string, _ int64) bool { return date < oldest })
	s.Days[day.UTC().Format(time.DateOnly)] = requests
	for {
		err := s.write(ctx)
		if err == nil {
			return nil
		}
		if errors.Is(err, errTaken) {
			s.bucket.lose(err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("write %s to %s: %w", spendKey, s.bucket, cmp.Or(context.Cause(s.bucket.alive), err))
		case <-time.After(pollEvery):
		}
	}
}

func (s *Spend) swap(ctx context.Context) error {
	data, err := json.Marshal(s.Days)
	if err != nil {
		return err
	}
	etag, err := putBytes(ctx, s.bucket.store, spendKey, s.etag, data)
	if err == nil {
		s.etag = etag
	}
	return err
}

// write also replaces a count whose answer never came, or that an earlier holder
// delivered late. Confirming the lease after the look proves that it is no successor's.
func (s *Spend) write(ctx context.Context) error {
	if err := s.swap(ctx); !errors.Is(err, errConflict) {
		return err
	}
	attrs, err := s.bucket.store.head(ctx, spendKey)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := s.lease.confirm(ctx); err != nil {
		return err
	}
	s.etag = attrs.etag
	return s.swap(ctx)
}
