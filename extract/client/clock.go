package client

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// maxClockError is well beyond the Date header's precision of a second.
const maxClockError = time.Minute

// date is zero if the header is missing or malformed.
func (x exchange) date() time.Time {
	at, _ := http.ParseTime(x.Header.Get("Date"))
	return at
}

// checkClock gives one notice if an answer is dated far outside the time that its request took.
func (c *Client) checkClock(x exchange, sent time.Time) {
	date := x.date()
	if date.IsZero() {
		return
	}
	gap, direction := sent.Sub(date), "ahead of"
	if gap < 0 {
		gap, direction = time.Until(date), "behind"
	}
	if gap > maxClockError && c.clockNamed.CompareAndSwap(false, true) {
		minutes := strings.TrimSuffix(gap.Round(time.Minute).String(), "0s")
		c.notice(fmt.Sprintf("this machine's clock is %s %s the API's; set it right, for example with NTP", minutes, direction))
	}
}
