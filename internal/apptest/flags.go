package apptest

import (
	"flag"

	"github.com/urfave/cli/v2"
)

// The library has one --help and one --version for the whole process, and parsing
// writes to them. Commands that run side by side in a test would race on that.
func init() {
	cli.HelpFlag, cli.VersionFlag = copiedFlag{cli.HelpFlag.(*cli.BoolFlag)}, copiedFlag{cli.VersionFlag.(*cli.BoolFlag)}
}

// copiedFlag gives each parse a copy of itself.
type copiedFlag struct{ *cli.BoolFlag }

func (f copiedFlag) Apply(set *flag.FlagSet) error { return new(*f.BoolFlag).Apply(set) }
