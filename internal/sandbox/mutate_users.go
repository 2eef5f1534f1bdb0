package sandbox

import (
	"fmt"
	"slices"
	"time"
)

// AddAccount creates an account with no tweets or followers, for example to take
// a handle that a rename has freed.
func (w *World) AddAccount(handle string) (User, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.checkFree(handle, none); err != nil {
		return User{}, err
	}
	u := w.addUser(false)
	w.setHandle(u, handle)
	return w.user(u), nil
}

// Rename changes an account's handle and frees the old one.
func (w *World) Rename(handle, to string) error {
	return w.editAccount(handle, func(u ref) error {
		if err := w.checkFree(to, u); err != nil {
			return err
		}
		c := w.editCustom(u)
		c.renames = append(c.renames, rename{w.handle(u), w.now().Truncate(time.Second).UTC(), ref(len(w.posts))})
		w.renamed = append(w.renamed, u)
		w.setHandle(u, to)
		return nil
	})
}

// Follow makes one account follow another, unless it already does.
func (w *World) Follow(follower, followed string) error {
	return w.editPair(follower, followed, func(a, b ref) {
		if !w.relations(a).following.has(b) {
			w.follow(a, b, w.now())
		}
	})
}

// Unfollow makes one account stop following another.
func (w *World) Unfollow(follower, followed string) error {
	return w.editPair(follower, followed, w.unfollow)
}

// SetProtected hides or shows an account's tweets and lists.
func (w *World) SetProtected(handle string, protected bool) error {
	return w.editAccount(handle, func(u ref) error {
		w.users[u].protected = protected
		return nil
	})
}

// Suspend makes an account vanish from the API, and from every list that it was on.
func (w *World) Suspend(handle string) error {
	return w.editAccount(handle, func(u ref) error {
		w.users[u].suspended = true
		t := w.editRelations(u)
		for _, m := range t.followers {
			w.editRelations(m.user).following.drop(u)
		}
		for _, m := range t.following {
			w.editRelations(m.user).followers.drop(u)
		}
		t.followers, t.following = nil, nil
		for _, r := range []*roster{&w.list.members, &w.list.followers, &w.community.members} {
			r.drop(u)
		}
		return nil
	})
}

// SetListMember adds an account to the list or takes it off.
func (w *World) SetListMember(handle string, in bool) error {
	return w.setMember(&w.list.members, handle, in)
}

// SetListFollower makes an account follow the list or stop.
func (w *World) SetListFollower(handle string, in bool) error {
	return w.setMember(&w.list.followers, handle, in)
}

// SetCommunityMember makes an account join the community or leave.
func (w *World) SetCommunityMember(handle string, in bool) error {
	return w.setMember(&w.community.members, handle, in)
}

func (w *World) setMember(r *roster, handle string, in bool) error {
	return w.editAccount(handle, func(u ref) error {
		if !in {
			r.drop(u)
		} else if !r.has(u) {
			w.join(r, u, w.now())
		}
		return nil
	})
}

func (w *World) editPair(first, second string, edit func(a, b ref)) error {
	return w.editAccount(first, func(a ref) error {
		b, err := w.needAccount(second)
		if err == nil {
			edit(a, b)
		}
		return err
	})
}

func (w *World) editAccount(handle string, edit func(ref) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	u, err := w.needAccount(handle)
	if err != nil {
		return err
	}
	return edit(u)
}

func (w *World) needAccount(handle string) (ref, error) {
	if u := w.byHandle(handle); u != none {
		return u, nil
	}
	return none, fmt.Errorf("no account has the handle %q", handle)
}

// checkFree fails unless handle is well formed and held by nobody but owner.
func (w *World) checkFree(handle string, owner ref) error {
	if handle == "" || slices.ContainsFunc([]rune(handle), outsideWord) {
		return fmt.Errorf("%q is not a handle", handle)
	}
	if holder := w.byHandle(handle); holder != none && holder != owner {
		return fmt.Errorf("the handle %q is taken", handle)
	}
	return nil
}
