package commands

import (
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/settings"
	"sorsa-etl/pipeline"
)

// A query or SQL that starts with a dash has a space or a colon before any =.
var (
	looksLikeFlag = regexp.MustCompile(`^--?([\w-]+)(=|$)`)
	longDash      = regexp.MustCompile(`^[–—−]-?[a-z][\w-]+(=|$)`)
)

// flagsFirst puts a command line in the order that the cli package needs: the
// command, its flags, and then its arguments. That package stops at the first
// argument, and a flag that was taken for a target would be paid for.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	var flags, names, arguments []string
	for i := 0; i < len(args); i++ {
		match := looksLikeFlag.FindStringSubmatch(args[i])
		switch {
		case args[i] == "--":
			arguments, i = append(arguments, args[i+1:]...), len(args)
		case longDash.MatchString(args[i]):
			return nil, pipeline.Usagef("%s starts with a typographic dash; type two hyphens", args[i])
		case match == nil:
			arguments = append(arguments, args[i])
		case match[2] == "=" || !takesValue(app, match[1]):
			flags, names = append(flags, args[i]), append(names, match[1])
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--") && looksLikeFlag.MatchString(args[i+1]):
			return nil, pipeline.Usagef("--%s needs a value", match[1])
		default:
			flags, names, i = append(flags, args[i]+"="+args[i+1]), append(names, match[1]), i+1
		}
	}
	if len(arguments) > 0 && arguments[0] == "help" {
		arguments, flags, names = arguments[1:], []string{"--help"}, nil
	}
	if len(arguments) == 0 {
		return flags, nil
	}
	command, err := commandNamed(app, arguments[0])
	if err != nil {
		return nil, err
	}
	if slices.Contains(flags, "--help") || slices.Contains(flags, "-h") {
		return []string{command.Name, "--help"}, nil
	}
	return slices.Concat([]string{command.Name}, flags, []string{"--"}, arguments[1:]), checkFlags(command, names)
}

func takesValue(app *cli.App, name string) bool {
	return slices.ContainsFunc(app.Commands, func(c *cli.Command) bool {
		flag, ok := flagNamed(c, name).(cli.DocGenerationFlag)
		return ok && flag.TakesValue()
	})
}

func flagNamed(command *cli.Command, name string) cli.Flag {
	if i := slices.IndexFunc(command.Flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) }); i >= 0 {
		return command.Flags[i]
	}
	return nil
}

func commandNamed(app *cli.App, name string) (*cli.Command, error) {
	if command := app.Command(name); command != nil {
		return command, nil
	}
	if pipeline.KindNamed(name) != nil {
		return nil, pipeline.Usagef("%s is a kind; did you mean `sorsa-etl pull %[1]s`?", name)
	}
	var names []string
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	return nil, pipeline.Usagef("unknown command %.20q; did you mean %s? `sorsa-etl --help` lists them", name, settings.Nearest(name, names))
}

func checkFlags(command *cli.Command, given []string) error {
	known := []string{"help"}
	for _, flag := range command.Flags {
		known = append(known, flag.Names()...)
	}
	for i, name := range given {
		_, repeatable := flagNamed(command, name).(*cli.StringSliceFlag)
		switch {
		case name == "api-key" || name == "key":
			return pipeline.Usagef("the key is never a flag, since other users can see those; set SORSA_API_KEY, or use --api-key-file")
		case !slices.Contains(known, name):
			return pipeline.Usagef("%s has no flag --%.30s; did you mean --%s? (An argument that starts with a dash goes after --.)",
				command.Name, name, settings.Nearest(name, known))
		case !repeatable && slices.Contains(given[:i], name):
			return pipeline.Usagef("--%s is given twice, and only one could count", name)
		}
	}
	return nil
}
