// Package targets reads what a user asks for (accounts, tweets, queries and so on) from arguments and from
// lists as people save them. Every target costs money, so what is doubtful is reported instead of guessed.
package targets

// Type is what a target refers to.
type Type int

// The types of target.
const (
	Account Type = iota
	Tweet
	Query
	List
	Community
	Place // a WOEID
	Space
)

var descriptions = [...]struct{ noun, help string }{
	Account:   {"account", "a handle, a profile link or an id"},
	Tweet:     {"tweet", "a tweet id or a status link"},
	Query:     {"query", "a search query"},
	List:      {"list", "a list id or link"},
	Community: {"community", "a community id or link"},
	Place:     {"place", "a WOEID, such as 1 for the world"},
	Space:     {"space", "a Space id or link"},
}

// String returns the type's noun.
func (t Type) String() string { return descriptions[t].noun }

// Help returns a short phrase that names the accepted forms.
func (t Type) Help() string { return descriptions[t].help }
