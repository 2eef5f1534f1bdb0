package sandbox

import (
	"encoding/base64"
	"encoding/binary"
	"hash/fnv"
	"slices"
)

const (
	tweetsPerPage = 20
	usersPerPage  = 200
	// reliablePages is how long a search chain can get before it skips tweets.
	reliablePages = 25
	maxEmptyRun   = 3
)

// listing is something that the API serves page by page.
type listing struct {
	scope   string // tells it from every other listing
	entries source
	size    int
	field   string // opens the response
	write   func(writer, ref)
	junk    string
	quirks  Quirk // those that apply to it
	// subject is shared by the listings that show the same thing. The default is scope.
	subject string
	// belongs tells the subject's own tweets from those that OldTweet may add. It is nil for accounts.
	belongs func(ref) bool
}

func tweetListing(scope string, entries source) listing {
	return listing{
		scope: scope, entries: entries, size: tweetsPerPage, field: `{"tweets":`, write: writer.tweet, quirks: UnevenPages,
		junk: `{"created_at":"","id":"","full_text":"","user":null,"retweeted_status":null,"quoted_status":null,"entities":[]}`,
	}
}

func userListing(scope string, entries source) listing {
	return listing{
		scope: scope, entries: entries, size: usersPerPage, field: `{"users":`, write: writer.user, quirks: UnevenPages,
		junk: `{"id":"","username":"","display_name":"","verified":false,"protected":false,"profile_image_url":""}`,
	}
}

func (l listing) with(q Quirk) listing {
	l.quirks |= q
	return l
}

func (l listing) about(subject string) listing {
	l.subject = subject
	return l
}

func (l listing) holding(belongs func(ref) bool) listing {
	l.belongs = belongs
	return l
}

func (l listing) sized(n int) listing {
	l.size = n
	return l
}

type page struct {
	items []ref // none stands for a junk item
	next  cursor
	last  bool
	end   string // the last page's cursor as JSON; empty leaves the field out
}

var endMarkers = []string{`null`, ``, `""`, `"0"`, `"0|1700000000000000404"`}

// readPage reads the page at a cursor. Its shape depends only on the cursor, so that
// a repeated walk costs the same; rng decides only what a lossy chain skips.
func (w *World) readPage(l listing, at cursor, rng *random) page {
	quirks := l.quirks &^ w.without
	d := newRandom(w.seed^at.Scope^uint64(at.Page)<<32, forPage, uint64(at.Below))
	pg := page{next: at, end: d.pick(endMarkers)}
	pg.next.Page, pg.next.Empties = at.Page+1, 0
	if at.Spent {
		pg.items = l.stale(at)
		return pg
	}
	size, junk := l.shape(quirks, at, &d)
	if quirks&LossyChains != 0 && at.Page >= reliablePages {
		l.entries = l.entries.where(func(ref) bool { return !rng.oneIn(10) })
	}
	more := pg.fill(l.entries, size)
	if len(pg.items) == 0 {
		pg.next.Empties, pg.last = at.Empties+1, !more
		return pg
	}
	if junk {
		pg.items = slices.Insert(pg.items, d.below(len(pg.items)+1), none)
	}
	if !more {
		pg.next.Spent = quirks&EndlessCursors != 0
		pg.last = !pg.next.Spent && (quirks&TrailingPage == 0 || d.oneIn(10))
	}
	return pg
}

// shape decides how many real items a page holds, and whether junk takes a place.
func (l listing) shape(quirks Quirk, at cursor, d *random) (size int, junk bool) {
	emptyOdds := 150
	if at.Empties > 0 {
		emptyOdds = 3
	}
	switch {
	case quirks&EmptyPages != 0 && at.Page > 0 && at.Empties < maxEmptyRun && d.oneIn(emptyOdds):
		return 0, false
	case quirks&ShortPages != 0 && d.oneIn(50):
		return 1 + d.below(l.size-1), false
	case quirks&JunkItems != 0 && d.oneIn(50):
		return l.size - 1, true
	}
	return l.size, false
}

// fill takes up to size entries and reports whether any are left.
func (pg *page) fill(entries source, size int) (more bool) {
	pg.items = make([]ref, 0, size+1)
	for e := range entries(pg.next.Below) {
		if len(pg.items) == size {
			return true
		}
		pg.items, pg.next.Below = append(pg.items, e.item), e.key
	}
	return false
}

// stale is what an endless listing shows after its end: for some targets
// nothing, for others the first page again.
func (l listing) stale(at cursor) []ref {
	if at.Scope%2 == 0 {
		return nil
	}
	return l.entries.first(l.size)
}

func (o writer) page(l listing, pg page) {
	o.array(l.field, len(pg.items), func(i int) {
		if pg.items[i] == none {
			o.raw(l.junk)
		} else {
			l.write(o, pg.items[i])
		}
	})
	o.finishPage(pg)
}

func (o writer) finishPage(pg page) {
	switch {
	case !pg.last:
		o.string(o.w.cursorKey, pg.next.String())
	case pg.end != "":
		o.raw(o.w.cursorKey + pg.end)
	}
	o.raw("}")
}

// cursor is a whole walk's state, so the server keeps none.
type cursor struct {
	Scope      uint64 // which listing it belongs to
	Below      int64  // the key of the last entry passed
	Generation uint32 // see Server.ExpireCursors
	Page       uint32 // how many pages came before
	Empties    uint8  // how many of those, just now, were empty
	Spent      bool   // the listing is over, but cursors keep coming
}

func firstPage(l listing, generation uint32) cursor {
	return cursor{Scope: hashOf(l.scope), Below: top, Generation: generation}
}

func (c cursor) String() string {
	raw, _ := binary.Append(nil, binary.BigEndian, c) // cannot fail: the size is fixed
	return base64.RawURLEncoding.EncodeToString(raw)
}

func parseCursor(text string) (c cursor, ok bool) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return c, false
	}
	n, err := binary.Decode(raw, binary.BigEndian, &c)
	return c, err == nil && n == len(raw)
}

func hashOf(s string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(s)) // a hash never fails
	return h.Sum64()
}
