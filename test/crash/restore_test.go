package crash

import (
	"crypto/md5"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"sorsa-etl/test/miniotest"
)

// bucket is as much of S3 as a publish and a restore use.
type bucket struct {
	mu      sync.Mutex
	objects map[string]bucketObject
	// refused is the start of the keys that cannot be downloaded, if any.
	refused string
}

type bucketObject struct {
	etag, label string
	body        []byte
}

func (b *bucket) refuse(keys string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refused = keys
}

func (b *bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.mu.Lock()
	defer b.mu.Unlock()
	fail := func(status int, code string) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
	}
	const labelHeader = "X-Amz-Meta-Sorsa-Etl"
	key := strings.TrimPrefix(r.URL.Path, "/bucket/")
	switch object, exists := b.objects[key]; {
	case r.URL.Query().Has("list-type"):
		var list strings.Builder
		for key, object := range b.objects {
			fmt.Fprintf(&list, "<Contents><Key>%s</Key><ETag>%s</ETag></Contents>", key, object.etag)
		}
		_, _ = fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", &list)
	case r.Method == http.MethodPut && r.Header.Get("If-Match") != object.etag:
		fail(http.StatusPreconditionFailed, "PreconditionFailed")
	case r.Method == http.MethodPut:
		b.objects[key] = bucketObject{fmt.Sprintf(`"%x"`, md5.Sum(body)), r.Header.Get(labelHeader), body}
		w.Header().Set("ETag", b.objects[key].etag)
	case r.Method == http.MethodDelete:
		delete(b.objects, key)
	case !exists:
		fail(http.StatusNotFound, "NoSuchKey")
	case b.refused != "" && strings.HasPrefix(key, b.refused):
		fail(http.StatusForbidden, "AccessDenied")
	default:
		w.Header().Set("ETag", object.etag)
		w.Header().Set(labelHeader, object.label)
		_, _ = w.Write(object.body)
	}
}

func TestAnInterruptedRestoreIsFinishedFirst(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		startsEmpty bool
		next        []string
	}{
		"rebuild":                {next: []string{"rebuild"}},
		"pull":                   {next: pullFollowers()},
		"rebuild, from an empty": {next: []string{"rebuild"}, startsEmpty: true},
	} {
		t.Run(name, func(t *testing.T) {
			r, store := newFollowersRig(t), &bucket{objects: map[string]bucketObject{}}
			server := httptest.NewServer(store)
			defer server.Close()
			p := r.With(miniotest.Env(server.URL)...)
			if !c.startsEmpty {
				p.Must(75, pullFollowers("--publish", "s3://bucket", "--max-requests", "3")...)
			}
			p.Must(0, pullFollowers("--publish", "s3://bucket", "--warehouse", "other")...)
			paid := r.billed()

			store.refuse("follows/")
			p.Must(1, pullFollowers("--publish", "s3://bucket")...)
			wantText(t, p.Must(1, c.next...).Stderr, "restore must be finished")
			wantText(t, p.Must(1, "verify").Stdout, "restore from the bucket is unfinished")

			store.refuse("")
			p.Must(0, c.next...)
			r.wantAllFollowers()
			p.Must(0, "verify")
			if r.billed() != paid {
				t.Errorf("%d requests were bought again", r.billed()-paid)
			}
		})
	}
}
