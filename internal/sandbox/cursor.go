package sandbox

import (
	"encoding/base64"
	"encoding/binary"
	"hash/fnv"
)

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
