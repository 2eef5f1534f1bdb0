// Package cmdline sorts and checks the words of a command line before the cli package sees them.
package cmdline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"sorsa-etl/internal/settings"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

var (
	// A query or SQL that starts with a dash has a space or a colon before any =.
	looksLikeFlag = regexp.MustCompile(`^--?([\w-]+)(=|$)`)
	longDash      = regexp.MustCompile(`^-?[–—−]-?[a-z][\w-]+(=|$)`)
	// gluedFlag is a flag that shares its argument with its value, or with a space.
	gluedFlag = regexp.MustCompile(`^[\s\pZ]*--([\w-]+)([\pZ\t\r:].*)?$`)
	keyFlag   = regexp.MustCompile(`(?i)^(sorsa[-_])?(api[-_]?)?(key|token)$`)
)

// Line is the words of a command line, sorted. The cli package stops at
// the first argument, and a flag that was taken for a target would be paid for.
type Line struct {
	// flags holds each as name or name=value.
	flags     []string
	arguments []string
}

// Read reads past the first mistake, since a later flag can say how to report it.
func Read(app *cli.App, args []string) (line Line, mistake error) {
	for i := 0; i < len(args); i++ {
		match := looksLikeFlag.FindStringSubmatch(args[i])
		mistake = cmp.Or(mistake, checkWord(app, args[i]))
		switch {
		case args[i] == "--":
			line.arguments, i = append(line.arguments, args[i+1:]...), len(args)
		case match == nil:
			line.arguments = append(line.arguments, args[i])
		case match[2] == "=" || !takesValue(app, match[1]):
			line.flags = append(line.flags, match[1]+strings.TrimPrefix(args[i], strings.TrimSuffix(match[0], "=")))
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--") && looksLikeFlag.MatchString(args[i+1]):
			mistake = cmp.Or(mistake, pipeline.Usagef("--%s needs a value", match[1]))
		default:
			line.flags, i = append(line.flags, match[1]+"="+args[i+1]), i+1
		}
	}
	return line, mistake
}

// checkWord refuses what was meant for a flag, but would pass for an argument or show the key.
func checkWord(app *cli.App, word string) error {
	flag, glued := looksLikeFlag.FindStringSubmatch(word), gluedFlag.FindStringSubmatch(word)
	switch {
	case flag != nil && keyFlag.MatchString(flag[1]), glued != nil && keyFlag.MatchString(glued[1]):
		return pipeline.Usagef("the key is never a flag, since other users can see those; set SORSA_API_KEY, or use --api-key-file")
	case longDash.MatchString(word):
		return pipeline.Usagef("%s starts with a typographic dash; type two hyphens", longDash.FindString(word))
	case flag == nil && glued != nil && anyFlag(app, glued[1]) != nil:
		return pipeline.Usagef("--%s is joined to other text in %.40q; give the flag, and any value, as a word of its own", glued[1], word)
	default:
		return nil
	}
}

// Has reports whether any of these was given, as name or name=value.
func (l Line) Has(flags ...string) bool {
	return slices.ContainsFunc(l.flags, func(flag string) bool { return slices.Contains(flags, flag) })
}

// Ordered returns the words as the cli package needs them: the command, its
// flags, and then its arguments.
func (l Line) Ordered(app *cli.App) ([]string, error) {
	if len(l.arguments) > 0 && l.arguments[0] == "help" {
		l.arguments, l.flags = l.arguments[1:], []string{"help"}
	}
	wantsHelp := l.Has("help", "h")
	switch {
	case l.Has("version", "v") && !wantsHelp:
		return []string{"--version"}, nil
	case len(l.arguments) == 0 && (wantsHelp || len(l.flags) == 0):
		return []string{"--help"}, nil
	case len(l.arguments) == 0:
		return nil, pipeline.Usagef("give a command, such as pull or sql; `sorsa-etl --help` lists them")
	}
	command, err := commandNamed(app, l.arguments[0])
	if err != nil {
		return nil, err
	}
	if wantsHelp {
		return []string{command.Name, "--help"}, nil
	}
	words := []string{command.Name}
	for _, flag := range l.flags {
		words = append(words, "--"+flag)
	}
	return slices.Concat(words, []string{"--"}, l.arguments[1:]), checkFlags(app, command, l.flags)
}

func takesValue(app *cli.App, name string) bool {
	flag, ok := anyFlag(app, name).(cli.DocGenerationFlag)
	return ok && flag.TakesValue()
}

// anyFlag returns the flag of a name from the first command that has it.
func anyFlag(app *cli.App, name string) cli.Flag {
	for _, command := range app.Commands {
		if flag := flagNamed(command, name); flag != nil {
			return flag
		}
	}
	return nil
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
	if plan.KindNamed(name) != nil {
		return nil, pipeline.Usagef("%s is a kind; did you mean `sorsa-etl pull %[1]s`?", name)
	}
	var names []string
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	return nil, pipeline.Usagef("unknown command %.20q; did you mean %s? `sorsa-etl --help` lists them", name, settings.Nearest(name, names))
}

func checkFlags(app *cli.App, command *cli.Command, given []string) error {
	var seen []string
	for _, text := range given {
		name, _, _ := strings.Cut(text, "=")
		flag := flagNamed(command, name)
		_, repeatable := flag.(*cli.StringSliceFlag)
		switch {
		case flag == nil:
			return unknownFlag(app, command, name)
		case !repeatable && slices.Contains(seen, name):
			return pipeline.Usagef("--%s is given twice, and only one could count", name)
		}
		seen = append(seen, name)
	}
	return nil
}

func unknownFlag(app *cli.App, command *cli.Command, name string) error {
	if anyFlag(app, name) != nil {
		return pipeline.Usagef("--%s is not for %s; `sorsa-etl %[2]s --help` lists its flags", name, command.Name)
	}
	known := []string{"help"}
	for _, flag := range command.Flags {
		known = append(known, flag.Names()...)
	}
	return pipeline.Usagef("%s has no flag --%.30s; did you mean --%s? (An argument that starts with a dash goes after --.)",
		command.Name, name, settings.Nearest(name, known))
}
