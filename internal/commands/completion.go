package commands

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

func (in *invocation) completionCommand() *cli.Command {
	return &cli.Command{Name: "completion", Usage: "print a completion script for bash, zsh or fish", ArgsUsage: "SHELL", Action: in.completion}
}

// completion prints scripts that hold their own word lists. The cli package's
// call the program at each Tab, and after a -- that would run the command.
func (in *invocation) completion(c *cli.Context) (err error) {
	var kinds []string
	for _, kind := range plan.Kinds {
		kinds = append(kinds, kind.Name)
	}
	var script string
	switch c.Args().First() {
	case "bash":
		script = bashCompletion(c.App, kinds)
	case "zsh":
		script = "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion(c.App, kinds)
	case "fish":
		script, err = c.App.ToFishCompletion()
		script += "complete -c sorsa-etl -n '__fish_seen_subcommand_from pull' -a '" + strings.Join(kinds, " ") + "'\n"
	default:
		return pipeline.Usagef("completion takes bash, zsh or fish")
	}
	if err == nil {
		_, err = io.WriteString(in.Stdout, script)
	}
	return err
}

func bashCompletion(app *cli.App, kinds []string) string {
	var names []string
	var cases strings.Builder
	for _, command := range app.Commands {
		names = append(names, command.Name)
		flags := "--help"
		for _, flag := range command.Flags {
			flags += " --" + flag.Names()[0]
		}
		fmt.Fprintf(&cases, "    *:%s:-*) words=%q ;;\n", command.Name, flags)
	}
	return fmt.Sprintf(`_sorsa_etl() {
  local words="" current="${COMP_WORDS[COMP_CWORD]}"
  case "$COMP_CWORD:${COMP_WORDS[1]}:$current" in
    1:*) words=%q ;;
%s    2:pull:*) words=%q ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _sorsa_etl sorsa-etl
`, strings.Join(names, " "), cases.String(), strings.Join(kinds, " "))
}
