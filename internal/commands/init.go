package commands

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/report"
	"sorsa-etl/pipeline"
)

//go:embed job.yaml
var starterJob string

func (in *invocation) initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "write a commented job file", ArgsUsage: "[JOB.yaml]",
		Description: "The default name is job.yaml, and - is standard output. It never overwrites a file.",
		Action:      in.init,
	}
}

func (in *invocation) init(c *cli.Context) error {
	if c.NArg() > 1 {
		return pipeline.Usagef("init takes one file name")
	}
	path := cmp.Or(c.Args().First(), "job.yaml")
	if path == "-" {
		_, err := io.WriteString(in.Stdout, starterJob)
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return pipeline.Usagef("%s already exists; give another name", path)
	}
	if err != nil {
		return &pipeline.UsageError{Err: err}
	}
	_, err = file.WriteString(starterJob)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.Stdout, "Wrote %s. Edit its sources, then see what it would cost:\n  sorsa-etl run %s --dry-run\n", path, report.ShellWord(path))
	return err
}
