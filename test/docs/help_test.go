package docs_test

import (
	"context"
	"regexp"
	"strings"

	"sorsa-etl/internal/commands"
)

// commandHelp is what a command's --help says.
type commandHelp struct {
	name, arguments, summary string
	flags                    []flagHelp
}

type flagHelp struct{ name, value, meaning, byDefault string }

var (
	commandLine = regexp.MustCompile(`(?m)^   ([a-z]+)  +(.+)$`)
	usageLine   = regexp.MustCompile(`\[command options\] ?(.*)`)
	flagLine    = regexp.MustCompile(`(?m)^   --([\w-]+)(?: (\S+))?(?: \[ .*? \])?  +(.+?)(?: \(default: "?(.*?)"?\))?$`)
)

func helpText(args ...string) string {
	var out strings.Builder
	process := commands.Process{Version: "test", Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }}
	if err := process.Run(context.Background(), append(args, "--help")); err != nil {
		panic(err)
	}
	return out.String()
}

func allHelp() (all []commandHelp) {
	_, list, _ := strings.Cut(helpText(), "COMMANDS:")
	for _, line := range commandLine.FindAllStringSubmatch(list, -1) {
		text := helpText(line[1])
		command := commandHelp{name: line[1], arguments: captures(usageLine, text)[0], summary: line[2]}
		for _, flag := range flagLine.FindAllStringSubmatch(text, -1) {
			command.flags = append(command.flags, flagHelp{flag[1], flag[2], flag[3], flag[4]})
		}
		all = append(all, command)
	}
	return all
}
