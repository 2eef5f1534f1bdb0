package commands

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/jobfile"
	"sorsa-etl/internal/report"
	"sorsa-etl/internal/settings"
	"sorsa-etl/load"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

var (
	keyFileFlag   = &cli.StringFlag{Name: "api-key-file", Usage: "read the key, or several, from `FILE` instead of SORSA_API_KEY"}
	baseURLFlag   = &cli.StringFlag{Name: "base-url", Usage: "the API's `URL`; also SORSA_BASE_URL", DefaultText: client.DefaultBaseURL}
	jobFileFlag   = &cli.StringFlag{Name: "job", Usage: "take the warehouse, its destinations and the other settings from `JOB.yaml`"}
	dryRunFlag    = switchFlag("dry-run", "print the work with its requests, dollars and time, and spend nothing")
	probeFlag     = switchFlag("probe", "with --dry-run: spend up to 50 requests to learn sizes, and keep what they return")
	jsonFlag      = switchFlag("json", "print the result as one line of JSON")
	logFormatFlag = &cli.StringFlag{Name: "log-format", Usage: "write logs in the `FORMAT` text or json", DefaultText: "text"}
	metricsFlag   = &cli.StringFlag{Name: "metrics-file", Usage: "write the run's figures to `FILE` for Prometheus's textfile collector"}
)

func switchFlag(name, usage string) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// copies returns flags that one command may keep its state in.
func copies(flags ...cli.Flag) []cli.Flag {
	for i, flag := range flags {
		switch flag := flag.(type) {
		case *cli.StringFlag:
			flags[i] = new(*flag)
		case *cli.BoolFlag:
			flags[i] = new(*flag)
		}
	}
	return flags
}

func reportFlags() []cli.Flag { return copies(jsonFlag, logFormatFlag, metricsFlag) }

func collectFlags() []cli.Flag {
	return slices.Concat(copies(dryRunFlag, probeFlag), jobFlags(), copies(keyFileFlag, baseURLFlag), reportFlags())
}

// jobFlags returns the flags of the job's settings that are named, or of all.
func jobFlags(names ...string) []cli.Flag {
	return flagsOf(settings.Job, func(s settings.Setting[plan.Job]) bool { return names == nil || slices.Contains(names, s.Flag) })
}

func flagsOf[T any](all []settings.Setting[T], wanted func(settings.Setting[T]) bool) (flags []cli.Flag) {
	for _, s := range all {
		switch {
		case !wanted(s):
		case s.IsSwitch():
			flags = append(flags, switchFlag(s.Flag, s.Usage))
		default:
			flags = append(flags, &cli.StringFlag{Name: s.Flag, Usage: s.Usage, DefaultText: s.Default})
		}
	}
	return flags
}

// apply sets what the command line gives of these settings.
func apply[T any](c *cli.Context, all []settings.Setting[T], into *T) error {
	for _, s := range all {
		if c.IsSet(s.Flag) {
			if err := s.Set(into, c.String(s.Flag)); err != nil {
				return pipeline.Usagef("--%s: %w", s.Flag, err)
			}
		}
	}
	return nil
}

// jobFrom returns a job without sources, from the defaults or --job, and the flags.
func jobFrom(c *cli.Context) (job plan.Job, err error) {
	job = plan.NewJob()
	if c.IsSet(jobFileFlag.Name) {
		job, err = jobfile.Read(c.String(jobFileFlag.Name))
		job.Sources = nil
	}
	if err != nil {
		return job, &pipeline.UsageError{Err: err}
	}
	err = applyToJob(c, &job)
	return job, err
}

// applyToJob applies the flags, and makes the warehouse's path absolute.
func applyToJob(c *cli.Context, job *plan.Job) error {
	if err := apply(c, settings.Job, job); err != nil {
		return err
	}
	folder, err := load.FolderAt(job.Warehouse)
	if err != nil {
		return err
	}
	job.Warehouse = string(folder)
	return checkWarehouse(job.Warehouse)
}

func checkWarehouse(path string) error {
	switch info, err := os.Stat(path); {
	case err == nil && !info.IsDir(), errors.Is(err, syscall.ENOTDIR):
		return pipeline.Usagef("the warehouse %s is not a folder; give the folder that holds sorsa.duckdb, or a new one", path)
	case strings.Contains(path, "?"):
		// It takes the rest for a URL's query, and puts its log in a folder that is not there.
		return pipeline.Usagef("DuckDB cannot write in %s; give a warehouse path without a question mark", path)
	case strings.Contains(path, `\`):
		// It takes one for a slash when it looks for Parquet files.
		return pipeline.Usagef("DuckDB cannot read Parquet in %s; give a warehouse path without a backslash", path)
	default:
		return nil
	}
}

// withStore opens the warehouse that the flags name, and says so if it can
// only read its Parquet.
func (in *invocation) withStore(c *cli.Context, read func(*load.Store) error) error {
	job, err := jobFrom(c)
	if err != nil {
		return err
	}
	store, err := load.OpenReadOnly(c.Context, load.Folder(job.Warehouse))
	if err != nil {
		return err
	}
	err = read(store)
	if fallback := store.FromParquet; fallback != nil {
		in.log.Info("answered from Parquet", "published", report.Age(fallback.PublishedAt), "because", fallback.Reason)
	}
	return errors.Join(err, store.Close())
}

// environment is what a run needs that no job file holds.
func (in *invocation) environment(command string) pipeline.Environment {
	return pipeline.Environment{
		Command: command, Version: in.Version, Log: in.log, Stdin: func() io.Reader { return in.Stdin },
		API: client.Options{UserAgent: "sorsa-etl/" + in.Version, Transport: in.Transport, Isolated: in.Transport != nil},
	}
}

var errNoKey = pipeline.Usagef("no API key: set SORSA_API_KEY, or use --api-key-file; `sorsa-etl demo` needs none")

// withAPI is environment with the server and the keys, of which there may be none.
func (in *invocation) withAPI(c *cli.Context, command string) (env pipeline.Environment, err error) {
	env = in.environment(command)
	env.API.BaseURL, err = in.baseURL(c)
	if err == nil {
		env.API.Keys, err = in.keys(c)
	}
	return env, err
}

// withKeys is withAPI for a command that cannot do without a key.
func (in *invocation) withKeys(c *cli.Context, command string) (pipeline.Environment, error) {
	env, err := in.withAPI(c, command)
	if err == nil && len(env.API.Keys) == 0 {
		return env, errNoKey
	}
	return env, err
}

// maxKeyFileBytes is room for hundreds of keys.
const maxKeyFileBytes = 64 << 10

func (in *invocation) keys(c *cli.Context) ([]client.Key, error) {
	text, from := in.Getenv("SORSA_API_KEY"), "SORSA_API_KEY"
	if c.IsSet(keyFileFlag.Name) {
		content, err := readAtMost(c.String(keyFileFlag.Name), maxKeyFileBytes)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			// The path is left out, in case the key itself was given as one.
			return nil, pipeline.Usagef("--api-key-file takes the path of a file that holds the key: %w", failure.Err)
		}
		text, from = string(content), "--api-key-file"
	} else if text == "" {
		return nil, nil
	}
	keys, err := client.ParseKeys(text)
	if err != nil {
		return nil, pipeline.Usagef("%s: %w", from, err)
	}
	return keys, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}

func (in *invocation) baseURL(c *cli.Context) (string, error) {
	if c.IsSet(baseURLFlag.Name) && c.String(baseURLFlag.Name) == "" {
		// An unset variable must not send a test run to the paid API.
		return "", pipeline.Usagef("--base-url is empty")
	}
	return cmp.Or(c.String(baseURLFlag.Name), in.Getenv("SORSA_BASE_URL")), nil
}
