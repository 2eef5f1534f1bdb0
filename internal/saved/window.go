package saved

import (
	"bytes"
	"io"
)

// window is the part of a stream that is in memory, and its place in the stream.
type window struct {
	source io.Reader
	// err is why source has no more.
	err error
	// unread is the end of buffer that is still to be split.
	buffer, unread []byte
	line, column   int
}

const minWindowBytes = 1 << 20

// fill reads more, unless the source has ended or the window is full.
func (w *window) fill() bool {
	if w.err != nil || w.full() {
		return false
	}
	if size := max(minWindowBytes, 2*len(w.unread)); len(w.buffer) < size {
		w.buffer = make([]byte, size)
	}
	kept := copy(w.buffer, w.unread)
	n := kept
	for n < len(w.buffer) && w.err == nil {
		var read int
		read, w.err = w.source.Read(w.buffer[n:])
		n += read
	}
	w.unread = w.buffer[:n]
	return n > kept
}

func (w *window) full() bool { return len(w.unread) > MaxObjectBytes }

func (w *window) more() bool { return len(w.unread) > 0 || w.fill() }

func (w *window) skip(n int) {
	skipped := w.unread[:n]
	if breaks := bytes.Count(skipped, []byte{'\n'}); breaks > 0 {
		w.line, w.column = w.line+breaks, n-bytes.LastIndexByte(skipped, '\n')-1
	} else {
		w.column += n
	}
	w.unread = w.unread[n:]
}

// skipWord passes over a word, if that comes next.
func (w *window) skipWord(word string) bool {
	if len(w.unread) < len(word) {
		w.fill()
	}
	found := bytes.HasPrefix(w.unread, []byte(word))
	if found {
		w.skip(len(word))
	}
	return found
}

// restOfLine returns the text up to the next line break, or as much of it as fits.
func (w *window) restOfLine() []byte {
	for {
		if end := bytes.IndexByte(w.unread, '\n'); end >= 0 {
			return w.unread[:end]
		}
		if !w.fill() {
			return w.unread
		}
	}
}
