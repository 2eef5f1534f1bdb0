package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sorsa-etl/load/publish"
	"sorsa-etl/test/miniotest"
)

func TestURLs(t *testing.T) {
	for url, want := range map[string]location{
		"s3://b":        {"b", ""},
		"s3://b/":       {"b", ""},
		"s3://b.c/x/y/": {"b.c", "x/y/"},
	} {
		if got, err := parseURL(url); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", url, got, err)
		}
	}
	for _, url := range []string{"", "b/x", "gs://b", "s3://", "s3:///x", "s3://id:hush@b", "s3://b:9000", "s3://b//x", "s3://b/../x", "s3://b/x?key=hush"} {
		err := CheckURL(url)
		wantError(t, err, publish.ErrBadURL)
		if strings.Contains(err.Error(), "hush") {
			t.Errorf("the error shows a secret: %v", err)
		}
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>two\nlines</Message></Error>", code)
}

func TestAcquireNamesTheRemedy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse(w, http.StatusBadRequest, strings.Trim(r.URL.Query().Get("prefix"), "/"))
	}))
	defer server.Close()
	miniotest.Setenv(t, server.URL)
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	open := func(code string) error {
		b, err := New("s3://bucket/"+code, quiet)
		must(t, err)
		return b.Acquire(t.Context(), "worker", 0)
	}
	wantMessage(t, open("NoSuchBucket"), "create the bucket")
	wantMessage(t, open("SignatureDoesNotMatch"), "AWS_SECRET_ACCESS_KEY")
	wantMessage(t, open("PermanentRedirect"), "AWS_REGION")
	wantMessage(t, open("Unheard"), "Unheard: two lines")
	server.Close()
	wantMessage(t, open("x"), "AWS_ENDPOINT_URL")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	wantMessage(t, open("x"), "no AWS credentials")
	t.Setenv("AWS_PROFILE", "absent")
	wantMessage(t, open("x"), "check AWS_PROFILE")
}

// MinIO gives neither of these answers, but S3 documents both.
func TestS3AnswersToConditionalWrites(t *testing.T) {
	var puts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodPut:
		case r.Header.Get("If-Match") != "":
			refuse(w, http.StatusNotFound, "NoSuchKey")
		case puts.Add(1) == 1:
			refuse(w, http.StatusConflict, codeOverlap)
		}
	}))
	defer server.Close()
	miniotest.Setenv(t, server.URL)
	s, err := connect(t.Context(), testLocation)
	must(t, err)
	_, err = putBytes(t.Context(), s, "key", "", nil)
	must(t, err)
	_, err = putBytes(t.Context(), s, "key", `"deleted"`, nil)
	wantError(t, err, errConflict)
}

func TestProfileGivesTheKeys(t *testing.T) {
	var signature atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		signature.Store(r.Header.Get("Authorization"))
	}))
	defer server.Close()
	miniotest.Setenv(t, server.URL)
	config := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(config, []byte("[profile lake]\naws_access_key_id = lake-id\naws_secret_access_key = x\n"), 0o600))
	t.Setenv("AWS_CONFIG_FILE", config)
	t.Setenv("AWS_PROFILE", "lake")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	_, err := connect(t.Context(), testLocation)
	must(t, err)
	if got := fmt.Sprint(signature.Load()); !strings.Contains(got, "Credential=lake-id/") {
		t.Errorf("signed as %s", got)
	}
}

func TestWorkerKilledAtEveryUpload(t *testing.T) {
	server := miniotest.Start(t)
	for cut := 1; cut <= 7; cut++ {
		url := server.NewBucket(t)
		direct := dial(t, server.Endpoint, url)
		failing := server.Proxy(t, func(n int, _ string) bool { return n < cut })
		killed := newWorker(t).run(direct, early...).start(dial(t, failing.Endpoint, url))
		killed.collect(all...)
		wantMessage(t, killed.push(), "upload")
		killed.lease.stop()
		wantSound(t, direct)

		later := server.Proxy(t, nil)
		s := dial(t, later.Endpoint, url)
		_ = wantHeld(t, newBucket(testLocation, s, quiet).Acquire(t.Context(), "next", 0), "worker")
		later.AgeLeases(leaseTerm + 2*time.Second)
		newWorker(t).run(s, reversed(all)...)

		wantWhole(t, direct, all...)
		reader := &worker{t: t, dir: publish.Dir(server.Download(t, url))}
		wantSet(t, "tweets read by another client", reader.table("tweets"), all...)
	}
}
