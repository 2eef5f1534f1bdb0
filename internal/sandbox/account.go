package sandbox

import (
	"strconv"
	"strings"
	"time"
)

// account is kept small because a world can have millions. Most of a profile is
// derived from the seed when it is needed.
type account struct {
	id                   int64
	posts                index
	relations            *relations
	mediaCount           int32
	protected, suspended bool
}

// relations is kept apart from account, because most of the crowd has none.
type relations struct {
	followers, following roster
	mentions             index
	custom               *custom
}

// custom is the part of an account that was chosen instead of derived.
type custom struct {
	handle      string
	renames     []rename
	pinned      ref
	timelineEnd int
}

type rename struct {
	from  string
	at    time.Time
	posts ref // how many posts the world had by then
}

func (w *World) relations(u ref) relations {
	if t := w.users[u].relations; t != nil {
		return *t
	}
	return relations{}
}

func (w *World) editRelations(u ref) *relations {
	if w.users[u].relations == nil {
		w.users[u].relations = &relations{}
	}
	return w.users[u].relations
}

func (w *World) custom(u ref) custom {
	if t := w.users[u].relations; t != nil && t.custom != nil {
		return *t.custom
	}
	return custom{pinned: none}
}

func (w *World) editCustom(u ref) *custom {
	t := w.editRelations(u)
	if t.custom == nil {
		t.custom = &custom{pinned: none}
	}
	return t.custom
}

func (w *World) setHandle(u ref, handle string) {
	c := w.editCustom(u)
	delete(w.named, strings.ToLower(c.handle))
	c.handle = handle
	w.named[strings.ToLower(handle)] = u
}

// open reports whether the account's tweets and lists can be read.
func (w *World) open(u ref) bool { return !w.users[u].protected && !w.users[u].suspended }

// A handle in the crowd is this prefix, three letters and the account's number.
const (
	crowdPrefix   = "sim_"
	crowdNumberAt = len(crowdPrefix) + 3
)

func (w *World) appendHandle(b []byte, u ref) []byte {
	if handle := w.custom(u).handle; handle != "" {
		return append(b, handle...)
	}
	d := w.random(forHandle, u)
	b = appendSyllable(append(b, crowdPrefix...), &d)
	b = append(b, consonants[d.below(len(consonants))])
	return strconv.AppendInt(b, int64(u-w.firstCrowd), 10)
}

func (w *World) handle(u ref) string { return string(w.appendHandle(nil, u)) }

// appendHandleIn appends the handle that u had when p was written, since a
// rename does not rewrite old tweets.
func (w *World) appendHandleIn(b []byte, u, p ref) []byte {
	for _, r := range w.custom(u).renames {
		if p < r.posts {
			return append(b, r.from...)
		}
	}
	return w.appendHandle(b, u)
}

func (w *World) byHandle(handle string) ref {
	handle = strings.ToLower(strings.TrimPrefix(handle, "@"))
	if u, ok := w.named[handle]; ok {
		return u
	}
	n, err := strconv.Atoi(handle[min(len(handle), crowdNumberAt):])
	if err != nil || n < 0 || n >= w.crowdSize || w.handle(w.firstCrowd+ref(n)) != handle {
		return none
	}
	return w.firstCrowd + ref(n)
}

func (w *World) byUserID(id int64) ref {
	if u, ok := w.userByID[id]; ok {
		return u
	}
	return none
}

func (w *World) inCrowd(u ref) bool { return u >= w.firstCrowd && int(u-w.firstCrowd) < w.crowdSize }
