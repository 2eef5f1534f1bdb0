package limit

import (
	"errors"
	"fmt"
	"time"
)

// LongWait is the longest that a run waits when a server asks it to. Beyond that it pauses.
const LongWait = 2 * time.Minute

// ErrNoKeys means that every key that could have served a request was dropped.
var ErrNoKeys = errors.New("no key is left")

// BlockedError means that no key can send within LongWait.
type BlockedError struct {
	Quota   string    // the server's name for the limit, if it gave one
	Until   time.Time // when the first key may send again
	Stalled bool      // the server answers only 429, and Until is a guess
}

func (e *BlockedError) Error() string {
	until := e.Until.UTC().Format(time.RFC3339)
	switch {
	case e.Stalled:
		return "the API answers only 429 (too many requests); another program may be using the key"
	case e.Quota == "":
		return "the API refuses requests until " + until
	default:
		return fmt.Sprintf("the %s quota is used up until %s", e.Quota, until)
	}
}
