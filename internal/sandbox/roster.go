package sandbox

import (
	"iter"
	"slices"
	"sort"
	"time"
)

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
