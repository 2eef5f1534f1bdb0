package main

import (
	"fmt"
	"time"

	"sorsa-etl/internal/sandbox"
)

// commands times every command and every family of kinds at three sizes, against
// an unthrottled sandbox, each on the warehouse that those before it have filled.
func (b *bench) commands() {
	var names []string
	cells := make(map[string][]string)
	for _, n := range []int{1000, 10_000, 100_000} {
		b.commandsAtSize(n, func(name string, u usage) {
			if cells[name] == nil {
				names = append(names, name)
			}
			cells[name] = append(cells[name], fmt.Sprintf("%s, %s CPU, %s", seconds(u.Wall), seconds(u.CPU), megabytes(u.PeakBytes)))
		})
	}
	heading("Command", "n = 1,000", "n = 10,000", "n = 100,000")
	for _, name := range names {
		row(append([]string{name}, cells[name]...)...)
	}
}

func (b *bench) commandsAtSize(n int, report func(string, usage)) {
	config := b.world(n)
	config.Users, config.Watchlist, config.Topics[0].Discussed = n, n/50, n/100
	config.Accounts = []sandbox.Account{{Handle: "big", Followers: n}}
	a, dir := b.serve(config), b.folder()
	defer a.server.Close()
	watchlist := make([]sandbox.User, config.Watchlist)
	for i := range watchlist {
		watchlist[i], _ = a.User(sandbox.WatchlistHandle(i + 1))
	}
	accounts := idList(b, watchlist, userID)
	job := b.write("warehouse: " + dir + "/warehouse\nsources:\n  - {kind: search, targets: [" + topic + "], since: 8d}\n  - {kind: followers, targets: [big]}\n")

	report("`pull search`, n tweets", a.collect(dir, searchAll...))
	report("`pull tweets`, n ids", a.collect(dir, "pull", "tweets", "--file", idList(b, a.Search(topic, time.Time{}, time.Time{}), tweetID)))
	report("`pull users`, n ids", a.collect(dir, "pull", "users", "--file", idList(b, a.Crowd(n), userID)))
	report("`pull followers`, n followers", a.collect(dir, "pull", "followers", "big"))
	report("`pull timeline`, n/50 accounts", a.collect(dir, "pull", "timeline", "--file", accounts))
	report("`pull replies`, n/100 tweets", a.collect(dir, "pull", "replies", "--sql", "SELECT id FROM tweets WHERE reply_count >= 10"))
	report("`pull about`, n/50 accounts", a.collect(dir, "pull", "about", "--file", accounts))
	report("`pull check-follow`, n/50 accounts", a.collect(dir, "pull", "check-follow", "--subject", "big", "--file", accounts))
	report("`run`, nearly all fresh", a.collect(dir, "run", job))
	report("`run --dry-run`", a.collect(dir, "run", job, "--dry-run"))
	b.timeReaders(dir, report)
	report("`rebuild --replay`", b.command(dir, "rebuild", "--replay"))
}

// timeReaders times the commands that need no API.
func (b *bench) timeReaders(dir string, report func(string, usage)) {
	report("`status`", b.command(dir, "status"))
	report("`sql`, top hashtags", b.command(dir, "sql", "SELECT hashtag, count(*) FROM tweet_hashtags GROUP BY 1 ORDER BY 2 DESC LIMIT 10"))
	report("`sql`, every tweet as CSV", b.command(dir, "sql", "FROM tweets", "--format", "csv"))
	report("`verify`", b.command(dir, "verify"))
	report("`rebuild`", b.command(dir, "rebuild"))
}
