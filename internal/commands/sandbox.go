package commands

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/report"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/internal/settings"
	"sorsa-etl/pipeline"
)

func (in *invocation) sandboxCommand() *cli.Command {
	live := sandbox.Realistic()
	return &cli.Command{
		Name: "sandbox", Usage: "serve the simulated API on loopback",
		Description: "It takes any key, and has the real API's quirks and pace. Its data is invented.",
		Flags: []cli.Flag{
			&cli.UintFlag{Name: "port", Usage: "listen on `PORT`; 0 picks a free one", Value: 8787},
			&cli.Uint64Flag{Name: "seed", Usage: "the `N` that picks the world"},
			&cli.DurationFlag{Name: "latency", Usage: "the median time `D` of an answer", Value: live.Latency},
			&cli.IntFlag{Name: "rate", Usage: "`N` requests a second for each key; 0 is no limit", Value: live.Limit.Rate},
			switchFlag("rate-headers", "limit by a token bucket that is announced in headers, not by a fixed window"),
			&cli.IntFlag{Name: "quota", Usage: "refuse each key after `N` requests", DefaultText: "none"},
			&cli.Float64Flag{Name: "fault-rate", Usage: "the `SHARE` of requests that fail, from 0 to 1"},
			&cli.Float64Flag{Name: "lie-rate", Usage: "the `SHARE` of pages that end too early or hold a stray old tweet, from 0 to 1"},
			&cli.Float64Flag{Name: "drop-rate", Usage: "the `SHARE` of its matches that a search silently leaves out, from 0 to 1"},
			&cli.IntFlag{Name: "drop-clump", Usage: "leave them out `N` in a row", Value: 1},
			&cli.StringFlag{Name: "break", Usage: "break the assumption that doctor checks as `NAME`"},
			&cli.IntFlag{Name: "max-in-flight", Usage: "answer 429 past `N` requests at once", DefaultText: "none"},
			&cli.StringSliceFlag{Name: "topic", Usage: "add a `WORD=N` with N matches in the last week, half of them in bursts"},
			&cli.StringSliceFlag{Name: "account", Usage: "add a `HANDLE=N` with N followers and N/10 tweets"},
			&cli.IntFlag{Name: "watchlist", Usage: "add `N` accounts, from demo_0001"},
		},
		Action: in.sandbox,
	}
}

func (in *invocation) sandbox(c *cli.Context) error {
	config, err := sandboxConfig(c)
	if err != nil {
		return err
	}
	api := sandbox.New(config)
	url, stop, err := serve(api, c.Uint("port"))
	if err != nil {
		return pipeline.Usagef("%w; choose another --port", err)
	}
	defer stop()
	_, err = fmt.Fprint(in.Stdout, report.Render(func(p *report.Page) {
		p.Line("export SORSA_BASE_URL=%s SORSA_API_KEY=sandbox-key", url)
		p.Row("# searches", "duckdb, ducklake")
		p.Row("# accounts", "duckdb, demo_a to demo_f, "+sandbox.StarHandle+", "+sandbox.ProtectedHandle+", "+sandbox.SuspendedHandle)
		p.Row("# tweets", fmt.Sprintf("%d (popular), %d (an article)", api.PopularTweetID(), api.ArticleID()))
		p.Row("# others", fmt.Sprintf("list %d, community %d, space %s, place %d", sandbox.ListID, sandbox.CommunityID, sandbox.SpaceID, sandbox.WOEID))
	}))
	if err != nil {
		return err
	}
	<-c.Done()
	stats := api.Stats()
	in.log.Info("sandbox stopped", "billed", stats.Billed, "refused", stats.Refused, "bought_twice", stats.Repeated, "lies", stats.Lies)
	return nil
}

func sandboxConfig(c *cli.Context) (sandbox.Config, error) {
	config := sandbox.Realistic()
	config.Seed, config.Latency, config.Limit.Rate = c.Uint64("seed"), c.Duration("latency"), c.Int("rate")
	config.Quota, config.FaultRate, config.Watchlist = c.Int("quota"), c.Float64("fault-rate"), c.Int("watchlist")
	config.LieRate, config.MaxInFlight = c.Float64("lie-rate"), c.Int("max-in-flight")
	config.DropRate, config.DropClump = c.Float64("drop-rate"), c.Int("drop-clump")
	config.Jitter = min(config.Jitter, config.Latency/10)
	if c.Bool("rate-headers") {
		config.Limit.Scheme = sandbox.TokenBucket
	}
	if min(config.Quota, config.Watchlist, config.Limit.Rate, config.MaxInFlight, config.DropClump, int(config.Latency)) < 0 {
		return config, pipeline.Usagef("no figure can be negative")
	}
	config.Breach = c.String("break")
	if c.IsSet("break") && !slices.Contains(sandbox.Breaches(), config.Breach) {
		return config, pipeline.Usagef("--break takes one of: %s", strings.Join(sandbox.Breaches(), ", "))
	}
	if !isShare(config.FaultRate) || !isShare(config.LieRate) || !isShare(config.DropRate) {
		return config, pipeline.Usagef("--fault-rate, --lie-rate and --drop-rate take a share of at least 0 and at most 1, such as 0.03")
	}
	err := errors.Join(
		eachSized(c, "topic", func(word string, n int) {
			config.Topics = append(config.Topics, sandbox.Topic{Word: word, Tweets: n, BurstShare: 0.5})
		}),
		eachSized(c, "account", func(handle string, n int) {
			config.Accounts = append(config.Accounts, sandbox.Account{Handle: handle, Followers: n, Tweets: n / 10})
		}))
	return config, err
}

func isShare(x float64) bool { return 0 <= x && x <= 1 }

// maxSandboxSize keeps a slip of the finger from using all memory.
const maxSandboxSize = 20_000_000

func eachSized(c *cli.Context, flag string, add func(name string, n int)) error {
	for _, value := range c.StringSlice(flag) {
		name, size, _ := strings.Cut(value, "=")
		n, err := settings.Count(size)
		if err != nil || name == "" || n > maxSandboxSize {
			return pipeline.Usagef("--%s takes a name and a number up to %d, as in launch=5000", flag, maxSandboxSize)
		}
		add(name, int(n))
	}
	return nil
}

// serve serves the API on loopback until stop is called.
func serve(api http.Handler, port uint) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: api, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String() + "/v3", func() { _ = server.Close() }, nil
}
