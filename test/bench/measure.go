package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// usage is what a command took.
type usage struct {
	Wall, CPU time.Duration
	PeakBytes int64
	Exit      int
	stdout    string
}

func (u usage) cells() []string {
	return []string{seconds(u.Wall), seconds(u.CPU), megabytes(u.PeakBytes)}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
func megabytes(n int64) string       { return fmt.Sprintf("%.0f MB", float64(n)/1e6) }

// measureChild runs a command and reports on it through file descriptor 3. The
// kernel counts a parent's memory into its child's peak, so this small process
// stands between the command and the sandbox.
func measureChild(args []string) {
	child := exec.Command(args[0], args[1:]...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	if err := child.Run(); child.ProcessState == nil {
		check(err)
	}
	state := child.ProcessState
	u := usage{Wall: time.Since(start), CPU: state.UserTime() + state.SystemTime(), Exit: state.ExitCode(), PeakBytes: state.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" {
		u.PeakBytes *= 1024
	}
	check(json.NewEncoder(os.NewFile(3, "report")).Encode(u))
}

// firstBytes keeps the start of a long output.
type firstBytes struct{ bytes.Buffer }

func (f *firstBytes) Write(p []byte) (int, error) {
	f.Buffer.Write(p[:min(len(p), max(0, 1<<16-f.Len()))])
	return len(p), nil
}

// measure runs a program in a folder. It may end as done or as paused.
func measure(dir string, env []string, args ...string) (u usage) {
	report, reportTo, err := os.Pipe()
	check(err)
	var stdout, stderr firstBytes
	cmd := exec.Command(must(os.Executable()), append([]string{"measure"}, args...)...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = dir, append([]string{"TMPDIR=" + os.TempDir(), "HOME=" + dir}, env...), []*os.File{reportTo}
	cmd.Stdout, cmd.Stderr = struct{ io.Writer }{&stdout}, struct{ io.Writer }{&stderr}
	check(cmd.Run())
	check(json.NewDecoder(report).Decode(&u))
	check(report.Close())
	check(reportTo.Close())
	u.stdout = stdout.String()
	if !slices.Contains([]int{0, 75}, u.Exit) {
		log.Fatalf("%s: exit %d\n%s%s", strings.Join(args, " "), u.Exit, u.stdout, stderr.String())
	}
	return u
}

// command runs a command that needs no API on the warehouse in dir.
func (b *bench) command(dir string, args ...string) usage {
	return measure(dir, nil, append([]string{b.binary}, args...)...)
}

// count returns the one number that a query on the warehouse in dir gives.
func (b *bench) count(dir, query string) int {
	_, value, _ := strings.Cut(strings.TrimSpace(b.command(dir, "sql", query, "--format", "csv").stdout), "\n")
	return must(strconv.Atoi(value))
}

// expect ends the program if a timed command did not do its work.
func (b *bench) expect(dir, query string, want int) {
	if got := b.count(dir, query); got != want {
		log.Fatalf("%s: %d, want %d", query, got, want)
	}
}

func median[T time.Duration | int](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func medianBy(runs []usage, figure func(usage) time.Duration) usage {
	return slices.SortedFunc(slices.Values(runs), func(a, b usage) int { return cmp.Compare(figure(a), figure(b)) })[len(runs)/2]
}

func medianUsage(runs []usage) usage {
	return medianBy(runs, func(u usage) time.Duration { return u.Wall })
}
