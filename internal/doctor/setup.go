package doctor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"sorsa-etl/extract/client"
	"sorsa-etl/extract/limit"
	"sorsa-etl/load"
	"sorsa-etl/load/publish/s3"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/origin"
	"sorsa-etl/pipeline/plan"
)

// checkSetUp makes only free requests.
func (e *exam) checkSetUp(job plan.Job, env pipeline.Environment) (checks []Check) {
	add := func(name string, check Check, consequence string) {
		check.Name = name
		if check.Result == Broken {
			check.Consequence = consequence
		}
		checks = append(checks, check)
	}
	add("keys", e.keys(), "A run cannot use such a key. Check it, its plan, and the base URL.")
	add("folder", e.folder(load.Folder(job.Warehouse)), "A run stops before its first request.")
	add("disk", disk(job.Warehouse), "A run stops when the disk is full, and continues once there is room.")
	add("limiter", limiter(e.ctx, job.Limiter), "Runs that share a key cannot share its rate, and go slower or meet 429s.")
	if job.Publish != "" {
		add("bucket", bucket(e.ctx, job, env), "A run with this --publish stops before its first request.")
	}
	return checks
}

// usage reads the keys' counter, and tries again after a fault.
func (e *exam) usage() (usage client.Usage, err error) {
	for range 4 {
		usage, err = e.api.Usage(e.ctx)
		if pipeline.StatusOf(err) != pipeline.Failed {
			break
		}
	}
	return usage, err
}

func (e *exam) keys() Check {
	usage, err := e.usage()
	switch dropped := e.api.Dropped(); {
	case e.ctx.Err() != nil:
		e.stopped = context.Cause(e.ctx)
		return untested("%s", e.stopped)
	case err != nil:
		e.stopped = err
		return broken("%s: %s", e.api.Host(), err)
	case usage.Remaining == 0:
		e.stopped = errors.New("no requests are left")
		return broken("%s on the plan", e.stopped)
	case len(dropped) > 0:
		return broken("%s", strings.Join(dropped, "; "))
	case usage.ValidUntil.IsZero():
		return held("%s requests are left", humanize.Comma(usage.Remaining))
	default:
		return held("%s requests are left, until %s", humanize.Comma(usage.Remaining), usage.ValidUntil.Format(time.DateOnly))
	}
}

// nearestExisting returns the folder itself, or the one in which it would be made.
func nearestExisting(path string) string {
	for {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

func (e *exam) folder(folder load.Folder) Check {
	const writeOK = 2
	within := nearestExisting(string(folder))
	if err := syscall.Access(within, writeOK); err != nil {
		return broken("%s cannot be written to: %s", within, err)
	}
	if !folder.Exists() {
		return held("a warehouse can be made in %s", folder)
	}
	if err := folder.CheckWritable(); err != nil {
		return broken("%s", err)
	}
	store, err := load.OpenReadOnly(e.ctx, folder)
	if err != nil {
		return broken("%s", err)
	}
	stored, err := state.ReadOrigin(e.ctx, store)
	if err := cmp.Or(err, store.Close(), origin.Check(stored, e.api)); err != nil {
		return broken("%s", err)
	}
	return held("the warehouse in %s can be read and written", folder)
}

// leastDisk is room for a run's log, its temporary files and the Parquet that it stages.
const leastDisk = 500 << 20

func disk(folder string) Check {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(nearestExisting(folder), &stat); err != nil {
		return untested("%s", err)
	}
	free := stat.Bavail * uint64(stat.Bsize)
	if free < leastDisk {
		return broken("only %s are free, and a run may need %s", humanize.IBytes(free), humanize.IBytes(leastDisk))
	}
	return held("%s are free", humanize.IBytes(free))
}

// limiter books a turn under a name that no key has.
func limiter(ctx context.Context, url string) Check {
	var scheduler limit.Scheduler = limit.NewMachine(limit.MachineDir())
	sharedBy := "this machine's processes"
	if url != "" {
		redis, err := limit.NewRedis(url)
		if err != nil {
			return broken("%s", err)
		}
		scheduler, sharedBy = redis, "machines, through the limiter"
	}
	_, err := scheduler.Book(ctx, "doctor", time.Millisecond, 1)
	if err := cmp.Or(err, scheduler.Close()); err != nil {
		return broken("%s", err)
	}
	return held("the rate can be shared between %s", sharedBy)
}

// bucket takes the lease for a moment, as a run does, which tests conditional writes.
func bucket(ctx context.Context, job plan.Job, env pipeline.Environment) Check {
	destination, err := s3.New(job.Publish, env.Log)
	if err == nil {
		err = destination.Acquire(ctx, env.LoadOptions(job).Holder, 0)
	}
	if err == nil {
		err = destination.Release(context.WithoutCancel(ctx))
	}
	switch {
	case load.IsHeld(err):
		return untested("a run is using %s, so it was only read", destination)
	case err != nil:
		return broken("%s", err)
	default:
		return held("%s can be written to, and obeys conditional writes", destination)
	}
}
