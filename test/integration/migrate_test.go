package integration

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/load/publish"
	"sorsa-etl/load/publish/s3"
	"sorsa-etl/schemas"
	"sorsa-etl/test/binary"
	"sorsa-etl/test/format1"
	"sorsa-etl/test/miniotest"
)

func TestBucketOfAnOldFormatIsMigrated(t *testing.T) {
	// By then users has gone up in the new format, and tweets has not.
	for name, killAt := range map[string]string{"undisturbed": "", "after a kill during the upload": "/tweets/"} {
		t.Run(name, func(t *testing.T) {
			api := sandbox.New(format1.Config)
			format1.Change(t, api)
			f := &fleet{t: t, api: api, minio: miniotest.Start(t), program: binary.New(t, api)}
			f.bucket = f.minio.NewBucket(t)
			old := f.uploadFormat1()
			f.job = write(t, filepath.Join(t.TempDir(), "job.yaml"), "publish: "+f.bucket+"\nsources: [{name: followers, kind: followers, targets: [demo_a]}]\n")
			if killAt != "" {
				f.killAtUpload(f.worker(f.minio.Endpoint), 10, func(path string) bool { return strings.Contains(path, killAt) })
			}

			worker := f.worker(f.afterTheLease())
			worker.Must(0, append(slices.Clone(format1.PausedSearch), "--publish", f.bucket)...)
			f.finish(f.worker(f.minio.Endpoint))
			if got, want := api.Stats().ByEndpoint, (map[string]int{"/followers": 2, "/search-tweets": 6}); !maps.Equal(got, want) {
				t.Errorf("continuing bought %v, want %v", got, want)
			}

			root := f.minio.Download(t, f.bucket)
			if m, err := publish.ReadManifest(publish.Dir(root)); err != nil || m.Format != schemas.FormatVersion {
				t.Errorf("the bucket has format %d: %v", m.Format, err)
			}
			for _, table := range []string{"users", "tweets"} {
				if n := ids(t, "SELECT count(missing_since) AS id FROM "+parquetTable(root, table)); n[0] != 0 {
					t.Errorf("%d %s are missing", n[0], table)
				}
			}
			// Continuing only adds to these.
			for _, table := range []string{"user_history", "tweet_history", "tweet_sources", "follows", "checks", "etl.walks", "etl.rejects"} {
				if n := ids(t, fmt.Sprintf("SELECT count(*) AS id FROM (FROM %s EXCEPT FROM %s)", parquetTable(old, table), parquetTable(root, table))); n[0] != 0 {
					t.Errorf("%d rows of %s were lost or changed", n[0], table)
				}
			}
			checkFollowers(t, api, root, "demo_a")
		})
	}
}

// uploadFormat1 puts the old warehouse in the bucket as it is, and returns its Parquet folder.
func (f *fleet) uploadFormat1() string {
	f.t.Helper()
	folder, ctx := f.t.TempDir(), f.t.Context()
	format1.Unpack(f.t, folder)
	miniotest.Setenv(f.t, f.minio.Endpoint)
	bucket, err := s3.New(f.bucket, slog.New(slog.DiscardHandler))
	if err != nil {
		f.t.Fatal(err)
	}
	parquet := filepath.Join(folder, "parquet")
	if err := errors.Join(bucket.Acquire(ctx, "format 1", 0), bucket.Push(ctx, publish.Dir(parquet)), bucket.Release(ctx)); err != nil {
		f.t.Fatal(err)
	}
	return parquet
}
