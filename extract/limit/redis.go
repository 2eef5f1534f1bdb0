package limit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// redisTimeout is short because every request waits behind a booking.
const redisTimeout = time.Second

// bookScript is schedule.book in microseconds, on the server's clock so that machines need not agree.
var bookScript = redis.NewScript(`
local gap, n, slack, memory, queue = ARGV[1] + 0, ARGV[2] + 0, ARGV[3] + 0, ARGV[4] + 0, ARGV[5] + 0
local clock = redis.call('TIME')
local now = clock[1] * 1e6 + clock[2]
local state = redis.call('HMGET', KEYS[1], 'next', 'gap', 'gap_at')
local free, used, at = tonumber(state[1]) or 0, tonumber(state[2]) or 0, tonumber(state[3]) or 0
if used <= 0 or gap <= used or at > now or at < now - memory then
	used, at = gap, now
end
local start = math.max(free, now - slack)
if start - now > queue then
	start = now
end
free = start + used * n
redis.call('HSET', KEYS[1], 'next', free, 'gap', used, 'gap_at', at)
redis.call('PEXPIRE', KEYS[1], math.ceil((free - now + memory) / 1000))
return math.max(0, start - now)
`)

// silenceRedis stops the library from writing to standard error; failures become one notice.
var silenceRedis = sync.OnceFunc(logging.Disable)

// Redis shares rates between machines through a Redis or Valkey server.
type Redis struct{ client *redis.Client }

// NewRedis checks a redis://, rediss:// or unix:// URL. It does not connect.
func NewRedis(url string) (*Redis, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		// The parser's message can quote the password.
		return nil, errors.New("the limiter URL must look like redis://[user:password@]host[:port][/db]")
	}
	options.ContextTimeoutEnabled = true
	options.MaxRetries = -1
	options.DialerRetries = 1
	silenceRedis()
	return &Redis{redis.NewClient(options)}, nil
}

// Book implements [Scheduler].
func (r *Redis) Book(ctx context.Context, id string, gap time.Duration, n int) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	wait, err := bookScript.Run(ctx, r.client, []string{"sorsa-etl:rate:" + id},
		micros(gap), n, micros(slack), micros(gapMemory), maxQueue*micros(max(gap, bookingSpan))).Int64()
	if err != nil {
		return 0, r.withoutPassword(err)
	}
	return time.Duration(wait) * time.Microsecond, nil
}

// Fallback implements [Scheduler]. Other machines are likely to be sending, and cannot be counted.
func (r *Redis) Fallback() (float64, string) {
	return 0.25, fmt.Sprintf("the limiter at %s could not be used, so this run kept to a quarter of the rate while that lasted",
		r.client.Options().Addr)
}

// Close implements [Scheduler].
func (r *Redis) Close() error { return r.client.Close() }

// withoutPassword is needed because a server quotes the arguments of a command that it does not know.
func (r *Redis) withoutPassword(err error) error {
	password := r.client.Options().Password
	if password == "" {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), password, "[redacted]"))
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
