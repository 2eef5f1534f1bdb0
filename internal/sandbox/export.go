package sandbox

import (
	"fmt"
	"io"
)

// WriteTopic generates the world of cfg and writes the search results for word
// as JSON Lines: one /search-tweets response to a line, newest first, with full
// pages and no junk. It needs about 120 bytes of memory for each tweet.
func WriteTopic(out io.Writer, cfg Config, word string) error {
	cfg.Without = AllQuirks
	w := newWorld(cfg)
	l := tweetListing(word, w.search(w.compile(lexQuery(word))))
	o := writer{newEncoder(), w}
	defer o.release()
	for at := firstPage(l, 0); ; {
		pg := w.readPage(l, at, nil)
		o.buf = o.buf[:0]
		o.page(l, pg)
		o.raw("\n")
		if _, err := out.Write(o.buf); err != nil {
			return fmt.Errorf("write page %d of %q: %w", at.Page+1, word, err)
		}
		if pg.last {
			return nil
		}
		at = pg.next
	}
}
