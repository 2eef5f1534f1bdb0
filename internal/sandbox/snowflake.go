package sandbox

import "time"

// epoch converts between times and ids; its value is the Unix millisecond at
// which snowflakes begin. Ids rise with time, also before that, so the world
// stores no times and finds a time range by binary search on ids.
type epoch int64

const (
	twitterEpoch epoch = 1288834974657

	sequenceBits = 22
	// Older ids count down from firstSnowflake in a way that no client can decode.
	firstSnowflake  = 29_700_000_000
	oldIDsPerSecond = 20
)

// epochFor leaves room for years of history before now, even under a fake clock.
func epochFor(now time.Time) epoch {
	if now.Year() < 2021 {
		return epoch(now.Add(-15 * year).UnixMilli())
	}
	return twitterEpoch
}

func (e epoch) start() time.Time { return time.UnixMilli(int64(e)).UTC() }

// changeover is the first Unix second whose snowflakes are all above firstSnowflake.
func (e epoch) changeover() int64 { return int64(e)/1000 + 10 }

// id returns an id for time t; serial tells apart those made at the same moment.
func (e epoch) id(t time.Time, serial int) int64 {
	if t.Unix() < e.changeover() {
		return e.floor(t) + int64(serial%oldIDsPerSecond)
	}
	const scatter = 0x2f0b47 // odd, so that distinct serials stay distinct
	return e.floor(t) | int64(serial)*scatter&(1<<sequenceBits-1)
}

// floor returns the lowest id of time t or later.
func (e epoch) floor(t time.Time) int64 {
	if age := e.changeover() - t.Unix(); age > 0 {
		return max(1, firstSnowflake-age*oldIDsPerSecond)
	}
	const latest = 1<<(63-sequenceBits) - 1
	return min(t.UnixMilli()-int64(e), latest) << sequenceBits
}

// time returns the second in which id was made.
func (e epoch) time(id int64) time.Time {
	if id < firstSnowflake {
		age := (firstSnowflake - id + oldIDsPerSecond - 1) / oldIDsPerSecond
		return time.Unix(e.changeover()-age, 0).UTC()
	}
	return time.Unix((id>>sequenceBits+int64(e))/1000, 0).UTC()
}
