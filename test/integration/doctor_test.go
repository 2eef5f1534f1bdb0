package integration

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"testing"

	"sorsa-etl/internal/doctor"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
	"sorsa-etl/test/miniotest"
)

func TestDoctorChecksTheBucketAndTheLimiter(t *testing.T) {
	begin(t)
	minio := miniotest.Start(t)
	_, valkey := startValkey(t)
	target, err := url.Parse(minio.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	// It takes every write, as a store without conditional writes does.
	careless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			w.Header().Set("ETag", `"1"`)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	defer careless.Close()

	for name, c := range map[string]struct {
		endpoint, bucket string
		code             int
		want             doctor.Result
	}{
		"sound":          {minio.Endpoint, minio.NewBucket(t), 0, doctor.Held},
		"no such bucket": {minio.Endpoint, "s3://absent/prefix", 1, doctor.Broken},
		"no conditions":  {careless.URL, minio.NewBucket(t), 1, doctor.Broken},
	} {
		program := binary.New(t, sandbox.New(sandbox.Config{})).With(miniotest.Env(c.endpoint)...)
		report := decode[doctor.Report](t, program.Must(c.code, "doctor", "--json", "--publish", c.bucket, "--limiter", "redis://"+valkey).Stdout)
		if !slices.Contains(report.Named(c.want), "bucket") || !slices.Contains(report.Named(doctor.Held), "limiter") {
			t.Errorf("%s: %+v", name, report.Checks)
		}
		t.Logf("%s: %s", name, report.Checks[4].Detail)
	}
}
