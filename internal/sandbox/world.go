package sandbox

import (
	"sync"
	"time"
)

// World is the data behind a [Server]. Its methods report the ground truth and
// change it, and are safe for concurrent use. They name an account by its
// current handle, in any case. Lists come newest first, and are empty for a
// target that does not exist.
type World struct {
	mu sync.RWMutex

	seed    uint64
	without Quirk
	epoch   epoch
	end     time.Time     // of the generated history
	offset  time.Duration // of the world's now from the process's clock
	vocab   *vocabulary

	cursorKey string // what comes before the cursor in an answer

	users      []account
	firstCrowd ref // named accounts come before the crowd, and added ones after it
	crowdSize  int
	userByID   map[int64]ref
	named      map[string]ref // by lower-case handle; the crowd's handles are derived
	renamed    []ref
	lastJoin   int64

	posts          []post
	sorted         bool // false while history is generated in bulk
	all            index
	topics         []topic
	byWord         map[string]*index
	written        index // posts whose text was given, not derived
	deletedReplies []ref // which their parents' reactions no longer list
	texts          map[ref]string
	reactions      map[ref]*reactions
	counts         map[ref]Counts
	blankTill      map[ref]time.Time
	strays         map[ref]ref // another author's post that a timeline shows after this one

	list             struct{ members, followers roster }
	community        struct{ members roster }
	communityPosts   index
	star             ref
	popular, article ref
}

// ref is a position in World.users or World.posts.
type ref int32

const none ref = -1

func (w *World) random(p purpose, r ref) random { return newRandom(w.seed, p, uint64(r)) }

// oneIn decides something about r once and for all.
func (w *World) oneIn(n int, p purpose, r ref) bool {
	d := w.random(p, r)
	return d.oneIn(n)
}

func (w *World) has(q Quirk) bool { return w.without&q == 0 }

// now is the server's clock, moved forward if the history would otherwise lie in the future.
func (w *World) now() time.Time { return time.Now().Add(w.offset) }

// reading runs f under the read lock.
func reading[T any](w *World, f func() T) T {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return f()
}
