package s3

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"sync"
	"time"
)

// memory is a store with S3's rules for conditional writes.
type memory struct {
	mu      sync.Mutex
	objects map[string]stored
	// noClock hides ages, and lax ignores conditions.
	noClock, lax bool
}

type stored struct {
	attributes
	data []byte
	at   time.Time
}

func newMemory() *memory { return &memory{objects: map[string]stored{}} }

func (m *memory) list(context.Context) (map[string]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	etags := map[string]string{}
	for key, o := range m.objects {
		etags[key] = o.etag
	}
	return etags, nil
}

func (m *memory) head(ctx context.Context, key string) (attributes, error) {
	_, attrs, err := m.get(ctx, key)
	return attrs, err
}

func (m *memory) get(_ context.Context, key string) (io.ReadCloser, attributes, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	o, ok := m.objects[key]
	if !ok {
		return nil, attributes{}, fs.ErrNotExist
	}
	if !m.noClock {
		o.age = time.Since(o.at)
	}
	return io.NopCloser(bytes.NewReader(o.data)), o.attributes, nil
}

func (m *memory) put(ctx context.Context, w write) (string, error) {
	data, err := io.ReadAll(w.body)
	if err != nil {
		return "", err
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects[w.key].etag != w.replaces && !m.lax {
		return "", errConflict
	}
	m.objects[w.key] = stored{attributes{etag: w.md5, label: w.label}, data, time.Now()}
	return w.md5, nil
}

func (m *memory) remove(_ context.Context, key, etag string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects[key].etag != etag {
		return errConflict
	}
	delete(m.objects, key)
	return nil
}

// link is one worker's connection to a store. It records traffic, and its hooks
// can interfere.
type link struct {
	store
	mu         sync.Mutex
	onPut      func(context.Context, write) (string, error)
	onGet      func(key string) error
	puts, gets []string
}

func (l *link) interceptPuts(fn func(context.Context, write) (string, error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onPut = fn
}

func (l *link) put(ctx context.Context, w write) (string, error) {
	l.mu.Lock()
	hook := l.onPut
	if w.key != leaseKey {
		l.puts = append(l.puts, w.key)
	}
	l.mu.Unlock()
	if hook != nil {
		return hook(ctx, w)
	}
	return l.store.put(ctx, w)
}

func (l *link) get(ctx context.Context, key string) (io.ReadCloser, attributes, error) {
	if isParquet(key) {
		l.mu.Lock()
		l.gets = append(l.gets, key)
		l.mu.Unlock()
		if l.onGet != nil {
			if err := l.onGet(key); err != nil {
				return nil, attributes{}, err
			}
		}
	}
	return l.store.get(ctx, key)
}
