package output

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"sync"
)

const (
	// heldBytes is the size up to which a result is printed only once it is whole.
	heldBytes = 16 << 20
	// maxBytesInMemory is how much may wait before the rest goes to a temporary file.
	maxBytesInMemory = 32 << 20
)

// spool stands between a query and the reader of its output, so that a slow reader
// cannot keep the query, and with it the warehouse, waiting.
type spool struct {
	out io.Writer
	// early allows printing to start before the query has ended.
	early bool
	// added describes what this try of the query has given, and kept what an earlier try had.
	added, kept checksum
	file        *os.File
	fileBytes   int64
	// printed is nil until printing starts, and closed when it ends.
	printed chan struct{}

	mu            sync.Mutex
	changed       sync.Cond
	waiting       []block
	bytesInMemory int
	closed        bool
	err           error
}

// block is some output. If it has no data, that is in the file.
type block struct {
	data   []byte
	offset int64
	size   int
}

type checksum struct {
	size int64
	crc  uint32
}

func (c *checksum) add(data []byte) {
	c.size, c.crc = c.size+int64(len(data)), crc32.Update(c.crc, crc32.IEEETable, data)
}

func newSpool(out io.Writer) *spool {
	s := &spool{out: out}
	s.changed.L = &s.mu
	return s
}

// startOver prepares for a try of the query. What may have been printed is passed over when it comes again.
func (s *spool) startOver(early bool) {
	if s.printed == nil {
		s.waiting, s.bytesInMemory, s.fileBytes = nil, 0, 0
	} else if s.added.size > s.kept.size {
		s.kept = s.added
	}
	s.early, s.added = early, checksum{}
}

var errOtherRows = errors.New("the query had to start over with more memory, and gave other rows than those already printed")

// add takes over data, and never waits for the reader.
func (s *spool) add(ctx context.Context, data []byte) error {
	repeated := min(max(s.kept.size-s.added.size, 0), int64(len(data)))
	s.added.add(data[:repeated])
	if s.added.size == s.kept.size && s.added != s.kept {
		return errOtherRows
	}
	data = data[repeated:]
	s.added.add(data)
	if s.early && s.added.size > heldBytes {
		s.startPrinting(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(data) > 0 {
		s.waiting = append(s.waiting, s.store(data))
		s.changed.Signal()
	}
	return s.err
}

// store falls back on memory if there is no temporary folder, or no room in it.
func (s *spool) store(data []byte) block {
	if s.bytesInMemory+len(data) > maxBytesInMemory && s.writeToFile(data) == nil {
		s.fileBytes += int64(len(data))
		return block{offset: s.fileBytes - int64(len(data)), size: len(data)}
	}
	s.bytesInMemory += len(data)
	return block{data: data}
}

func (s *spool) writeToFile(data []byte) (err error) {
	if s.file == nil {
		s.file, err = os.CreateTemp("", "sorsa-etl-output-")
		if err != nil {
			return err
		}
		// A file without a name cannot be left behind.
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.WriteAt(data, s.fileBytes)
	return err
}

func (s *spool) startPrinting(ctx context.Context) {
	if s.printed != nil {
		return
	}
	s.printed = make(chan struct{})
	go func() {
		defer close(s.printed)
		for b, more := s.next(nil); more; {
			b, more = s.next(cmp.Or(s.print(b), context.Cause(ctx)))
		}
	}()
}

// next waits for a block, unless printing the last one has failed with err.
func (s *spool) next(err error) (b block, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
	for s.err == nil && len(s.waiting) == 0 && !s.closed {
		s.changed.Wait()
	}
	if s.err != nil || len(s.waiting) == 0 {
		return block{}, false
	}
	b, s.waiting[0] = s.waiting[0], block{}
	s.waiting, s.bytesInMemory = s.waiting[1:], s.bytesInMemory-len(b.data)
	return b, true
}

func (s *spool) print(b block) error {
	if b.data == nil {
		b.data = make([]byte, b.size)
		if _, err := s.file.ReadAt(b.data, b.offset); err != nil {
			return err
		}
	}
	_, err := s.out.Write(b.data)
	return err
}

// close prints what is left, unless the query has failed with err.
func (s *spool) close(ctx context.Context, err error) error {
	if err == nil && s.added.size < s.kept.size {
		err = errOtherRows
	}
	s.mu.Lock()
	s.closed, s.err = true, cmp.Or(err, s.err)
	s.changed.Signal()
	s.mu.Unlock()
	s.startPrinting(ctx)
	<-s.printed
	if s.file != nil {
		_ = s.file.Close()
	}
	return s.err
}
