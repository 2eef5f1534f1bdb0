// Package failpoint lets the crash tests kill the real binary at an exact step.
// With SORSA_ETL_KILL_AT=step:n, the process dies the nth time that it gets there.
package failpoint

import (
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// Variable is the environment variable that arms a step.
const Variable = "SORSA_ETL_KILL_AT"

// Step is a moment between two writes whose order matters.
type Step string

// The steps of a commit, a publish and a rebuild, in order.
const (
	BeforeSpool      Step = "before-spool"
	AfterSpool       Step = "after-spool"
	AfterInbox       Step = "after-inbox"
	AfterTable       Step = "after-table"
	BeforeCommit     Step = "before-commit"
	AfterCommit      Step = "after-commit"
	AfterRoll        Step = "after-roll"
	AfterStagedFile  Step = "after-staged-file"
	AfterStaging     Step = "after-staging"
	AfterMovedFile   Step = "after-moved-file"
	AfterManifest    Step = "after-manifest"
	BeforeReplacedDB Step = "before-replaced-db"
)

// The steps that only a migration's tests stop at.
const (
	AfterCopiedTable Step = "after-copied-table"
	AfterReplacedDB  Step = "after-replaced-db"
)

// Steps lists the steps of a commit, a publish and a rebuild.
var Steps = []Step{
	BeforeSpool, AfterSpool, AfterInbox, AfterTable, BeforeCommit, AfterCommit,
	AfterRoll, AfterStagedFile, AfterStaging, AfterMovedFile, AfterManifest, BeforeReplacedDB,
}

var (
	armed, count, _ = strings.Cut(os.Getenv(Variable), ":")
	reached         atomic.Int64
)

// Reach marks that the process has come to a step.
func Reach(step Step) {
	if string(step) == armed && strconv.FormatInt(reached.Add(1), 10) == count {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
