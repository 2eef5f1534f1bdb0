// Command sorsa-etl collects X (Twitter) data from the Sorsa API into DuckDB and Parquet.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"golang.org/x/term"

	"sorsa-etl/internal/commands"
	"sorsa-etl/pipeline"
)

// version is set by the Makefile.
var version string

func main() {
	limitHeap()
	ctx, stop := untilSignal()
	process := commands.Process{
		Version: currentVersion(), Getenv: os.Getenv,
		Stdin: os.Stdin, Stdout: stopWhenClosed(os.Stdout, stop), Stderr: stopWhenClosed(os.Stderr, stop),
	}
	os.Exit(exitCode(process.Run(ctx, os.Args[1:])))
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
func untilSignal() (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// nohup asks to carry on.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// The write then fails instead, and stopWhenClosed sees that.
	signal.Ignore(syscall.SIGPIPE)
	go func() {
		cancel(&pipeline.Interrupt{Signal: <-signals})
		for second := range signals {
			// A terminal that closes sends SIGHUP, and its shell sends another.
			if second != syscall.SIGHUP {
				os.Exit(exitCode(&pipeline.Interrupt{Signal: second}))
			}
		}
	}()
	return ctx, cancel
}

// stopWhenClosed makes the loss of an output's reader act as a first signal. A
// terminal sends a real one.
func stopWhenClosed(file *os.File, stop context.CancelCauseFunc) io.Writer {
	if term.IsTerminal(int(file.Fd())) {
		return file
	}
	return pipeWriter{file, stop}
}

type pipeWriter struct {
	file *os.File
	stop context.CancelCauseFunc
}

func (w pipeWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		w.stop(commands.ErrClosedPipe)
		return n, commands.ErrClosedPipe
	}
	return n, err
}

// limitHeap lets the collector rest until the heap nears its part of the memory
// that the program promises to stay within. DuckDB has a limit of its own.
func limitHeap() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetMemoryLimit(220 << 20)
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
