// Command sorsa-etl collects X (Twitter) data from the Sorsa API into DuckDB and Parquet.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"sorsa-etl/internal/commands"
	"sorsa-etl/pipeline"
)

// version is set by the Makefile.
var version string

func main() {
	limitHeap()
	process := commands.Process{Version: currentVersion(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}
	os.Exit(exitCode(process.Run(untilSignal(), os.Args[1:])))
}

func exitCode(err error) int {
	switch pipeline.StatusOf(err) {
	case pipeline.Done:
		return 0
	case pipeline.Invalid:
		return 2
	case pipeline.Partial:
		return 3
	case pipeline.Paused:
		return 75
	case pipeline.KeyRefused:
		return 77
	case pipeline.Interrupted:
		interrupt, _ := errors.AsType[*pipeline.Interrupt](err)
		return 128 + int(interrupt.Signal.(syscall.Signal))
	default:
		return 1
	}
}

// untilSignal returns a context that the first signal cancels. A second ends the
// process at once, which loses no more than a kill would.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		cancel(&pipeline.Interrupt{Signal: <-signals})
		os.Exit(exitCode(&pipeline.Interrupt{Signal: <-signals}))
	}()
	return ctx
}

// limitHeap lets the collector rest until the heap nears its part of the memory
// that the program promises to stay within. DuckDB has a limit of its own.
func limitHeap() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetMemoryLimit(170 << 20)
		debug.SetGCPercent(400)
	}
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	if version == "" {
		return "dev"
	}
	return version
}
