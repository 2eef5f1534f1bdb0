package targets

import (
	"strconv"
	"strings"
)

// Target is what one walk or look-up asks the API about.
type Target struct {
	// ID is an account, tweet, list, community or place.
	ID int64
	// Handle, with its @, stands for an account whose id is not known yet.
	Handle string
	// Subject is what a check asks about the account.
	Subject int64
	// Text is a query, a Space's id or an import's name. Beside an ID, it is the
	// query that a community is searched for.
	Text string
}

// IsHandle reports whether a canonical target is a handle.
func IsHandle(canonical string) bool { return strings.HasPrefix(canonical, "@") }

// Key is the text that a target's state and rows are stored under. It is empty
// for the zero Target.
func (t Target) Key() string {
	if t.ID == 0 {
		return t.Handle + t.Text
	}
	return strconv.FormatInt(t.ID, 10) + t.Suffix()
}

// Suffix is what follows the id in a key.
func (t Target) Suffix() string {
	switch {
	case t.Subject != 0:
		return " " + strconv.FormatInt(t.Subject, 10)
	case t.Text != "":
		return " " + t.Text
	default:
		return ""
	}
}

// FromKey reverses Key, given the type of the target and that of what may follow its id.
func FromKey(key string, first, second Type) Target {
	if first == Query || first == Space {
		return Target{Text: key}
	}
	if IsHandle(key) {
		return Target{Handle: key}
	}
	var t Target
	id, rest, _ := strings.Cut(key, " ")
	t.ID, _ = strconv.ParseInt(id, 10, 64)
	if second == Query {
		t.Text = rest
	} else if rest != "" {
		t.Subject, _ = strconv.ParseInt(rest, 10, 64)
	}
	return t
}
