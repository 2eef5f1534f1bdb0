package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// ErrKeyRefused is wrapped by the error that is returned once the API has refused every key.
var ErrKeyRefused = errors.New("the API key was refused")

// ErrGaveUp is wrapped by the error of a call that used up its tries while the API was up.
var ErrGaveUp = errors.New("gave up")

// ErrAborted is returned for requests that [Client.Abort] ended, and for all later ones.
// It wraps [context.Canceled].
var ErrAborted = fmt.Errorf("request aborted: %w", context.Canceled)

// ErrTooLarge is returned, without a retry, for a body over [MaxResponseBytes].
var ErrTooLarge = fmt.Errorf("the response is larger than %d MiB", MaxResponseBytes>>20)

// StatusError is an answer that concerns one target only and that a retry would not change.
type StatusError struct {
	Status  int
	Message string
}

func (e *StatusError) Error() string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	if e.Message == "" {
		return status
	}
	return status + ": " + e.Message
}

// The reasons for which a Client pauses.
const (
	ReasonQuota       = "quota"
	ReasonAPIDown     = "api_down"
	ReasonRateLimited = "rate_limited"
)

// Pause means that the whole run must stop, and that a later one can continue.
type Pause struct {
	Reason  string
	Detail  string    // one line for a person
	RetryAt time.Time // zero if unknown
}

func (p *Pause) Error() string { return p.Detail }
