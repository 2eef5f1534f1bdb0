package sandbox

import (
	"iter"
	"slices"
	"sort"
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
	hiddenFromSearch     bool
	dropped              bool // see Server.SetDropped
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

// roster lists accounts in the order that they joined: followers, members and the like.
type roster []member

type member struct {
	serial int64
	joined int64 // Unix seconds
	user   ref
}

func (r roster) has(u ref) bool {
	return slices.ContainsFunc(r, func(m member) bool { return m.user == u })
}

func (r *roster) drop(u ref) {
	*r = slices.DeleteFunc(*r, func(m member) bool { return m.user == u })
}

func (r roster) newestFirst() source {
	return func(below int64) iter.Seq[entry] {
		return func(yield func(entry) bool) {
			n := sort.Search(len(r), func(i int) bool { return r[i].serial >= below })
			for _, m := range slices.Backward(r[:n]) {
				if !yield(entry{m.serial, m.user}) {
					return
				}
			}
		}
	}
}

func (w *World) join(r *roster, u ref, at time.Time) {
	w.lastJoin++
	*r = append(*r, member{serial: w.lastJoin, joined: at.Unix(), user: u})
}

func (w *World) follow(follower, followed ref, at time.Time) {
	w.join(&w.editRelations(followed).followers, follower, at)
	w.join(&w.editRelations(follower).following, followed, at)
}

func (w *World) unfollow(follower, followed ref) {
	w.editRelations(followed).followers.drop(follower)
	w.editRelations(follower).following.drop(followed)
}
