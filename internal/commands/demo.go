package commands

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/urfave/cli/v2"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/jobfile"
	"sorsa-etl/internal/output"
	"sorsa-etl/internal/report"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline"
)

//go:embed demo.yaml
var demoJob []byte

// demoLatency is a tenth of the real API's, so that the demo is over in seconds.
const demoLatency = 200 * time.Millisecond

// demoLieRate is the share of the sandbox's pages that end early or hold a stray tweet.
const demoLieRate = 0.03

var demoQueries = []struct{ question, sql string }{
	{"What did each source collect?",
		"SELECT source, count(*) AS tweets, count(DISTINCT user_id) AS authors FROM source_tweets GROUP BY 1 ORDER BY 2 DESC"},
	{"Which tweets were liked most?",
		"SELECT username, likes_count, left(full_text, 50) AS text FROM tweet_details ORDER BY likes_count DESC LIMIT 3"},
	{"Which hashtags come up?",
		"SELECT lower(hashtag) AS hashtag, count(*) AS tweets FROM tweet_hashtags GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"},
	{"Who are the biggest followers of @duckdb?",
		"SELECT username, followers_count FROM follows JOIN users ON id = follower_id ORDER BY 2 DESC LIMIT 3"},
}

func (in *invocation) demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Usage: "run a whole job against the built-in sandbox; needs no key",
		Description: "It never reaches the real API, and its data is invented. Run it twice to see how little the second run buys.",
		Flags:       append([]cli.Flag{&cli.StringFlag{Name: "warehouse", Usage: "keep the warehouse in the folder `DIR`", Value: "demo-warehouse"}}, copies(jsonFlag)...),
		Action:      in.demo,
	}
}

func (in *invocation) demo(c *cli.Context) error {
	job, err := jobfile.Parse("demo.yaml", demoJob)
	if err != nil {
		return err
	}
	job.Warehouse = c.String("warehouse")
	if err := applyToJob(c, &job); err != nil {
		return err
	}
	folder := load.Folder(job.Warehouse)
	config := sandbox.Realistic()
	config.Latency, config.LieRate = demoLatency, demoLieRate
	if config.Now, err = demoEpoch(c.Context, folder); err != nil {
		return err
	}
	env := in.environment("demo")
	url, stop, err := serve(sandbox.New(config), 0)
	if err != nil {
		return err
	}
	defer stop()
	env.API.BaseURL, env.API.Isolated = url, true
	if env.API.Keys, err = client.ParseKeys("sandbox-key"); err != nil {
		return err
	}
	if !c.Bool(jsonFlag.Name) {
		if err := report.WriteWrapped(in.Stdout, "Running a job against a simulated API: no key, no cost, invented data.\n\n"); err != nil {
			return err
		}
	}
	err = in.runAndReport(c, pipeline.Run, job, env)
	if err != nil || c.Bool(jsonFlag.Name) {
		return err
	}
	return in.showDemoQueries(c.Context, folder)
}

// demoEpoch returns where the sandbox's history ends, which is the same for every
// demo in one warehouse. It refuses a warehouse that holds anything else.
func demoEpoch(ctx context.Context, folder load.Folder) (time.Time, error) {
	if !folder.Exists() {
		return time.Now().Truncate(time.Hour), nil
	}
	store, err := load.OpenReadOnly(ctx, folder)
	if err != nil {
		return time.Time{}, err
	}
	first, err := state.ReadFirstRun(ctx, store, "demo")
	if err == nil && !first.OnlyThat {
		err = pipeline.Usagef("%s holds data that is not the demo's, and invented rows must not join it; give another --warehouse", folder)
	}
	return cmp.Or(first.StartedAt, time.Now()).Truncate(time.Hour), errors.Join(err, store.Close())
}

func (in *invocation) showDemoQueries(ctx context.Context, folder load.Folder) error {
	for _, q := range demoQueries {
		if err := in.showDemoQuery(ctx, folder, q.question, q.sql); err != nil {
			return err
		}
	}
	return nil
}

func (in *invocation) showDemoQuery(ctx context.Context, folder load.Folder, question, query string) error {
	if err := report.WriteWrapped(in.Stdout, "\n"+question+"\n"+query+"\n"); err != nil {
		return err
	}
	store, err := load.OpenReadOnly(ctx, folder)
	if err != nil {
		return err
	}
	return errors.Join(in.printQuery(ctx, store, query, output.Options{Format: "table"}), store.Close())
}
