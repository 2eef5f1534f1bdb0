package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"
)

// errConflict means that an object was not as a conditional write expected.
var errConflict = errors.New("changed by another writer")

// store is what a mirror needs of an object store. Keys are relative to the
// prefix, and an absent object gives fs.ErrNotExist.
type store interface {
	// list returns the ETag of every key.
	list(ctx context.Context) (map[string]string, error)
	head(ctx context.Context, key string) (attributes, error)
	get(ctx context.Context, key string) (io.ReadCloser, attributes, error)
	// put returns the new ETag, or errConflict.
	put(ctx context.Context, w write) (string, error)
	// remove deletes key if it still has that ETag.
	remove(ctx context.Context, key, etag string) error
}

type attributes struct {
	etag  string
	label string
	// age is the least time since the object was written, by the store's clock.
	age time.Duration
}

// write is a conditional upload.
type write struct {
	key string
	// replaces is the ETag that the object must have; if empty, it must not exist.
	replaces string
	label    string
	body     io.ReadSeeker
	md5      string
	// probe marks a write that is meant to be refused.
	probe bool
}

func newWrite(key, replaces string, data []byte) write {
	sum := md5.Sum(data)
	return write{key: key, replaces: replaces, body: bytes.NewReader(data), md5: base64.StdEncoding.EncodeToString(sum[:])}
}

func putBytes(ctx context.Context, s store, key, replaces string, data []byte) (string, error) {
	return s.put(ctx, newWrite(key, replaces, data))
}

func getBytes(ctx context.Context, s store, key string) ([]byte, attributes, error) {
	body, attrs, err := s.get(ctx, key)
	if err != nil {
		return nil, attributes{}, err
	}
	defer func() { _ = body.Close() }()
	data, err := io.ReadAll(body)
	return data, attrs, err
}

// checksum returns the Content-MD5 of r, the one checksum that all stores verify.
func checksum(r io.Reader) (string, error) {
	h := md5.New()
	if _, err := io.Copy(h, r); err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(h.Sum(nil)), nil
}

// transfers is how many objects are in flight at once.
const transfers = 4

// transfer does an action on each object side by side, and returns the results in
// order. The first error ends the others.
func transfer[R any](ctx context.Context, action string, keys []string, do func(ctx context.Context, key string) (R, error)) ([]R, error) {
	results := make([]R, len(keys))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(transfers)
	for i, key := range keys {
		g.Go(func() (err error) {
			results[i], err = do(ctx, key)
			if err != nil {
				return fmt.Errorf("%s %s: %w", action, key, err)
			}
			return nil
		})
	}
	return results, g.Wait()
}
