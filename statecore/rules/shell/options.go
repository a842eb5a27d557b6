package shell

import (
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/shrink"
)

// A call is a command's words, sorted into options and operands.
type call struct {
	program     *program // of the innermost subcommand
	subcommands int      // how many operands it took to name that
	flags       []string
	operands    []string
	values      []optionValue
	chdirs      []string // the values of options such as git -C
}

type optionValue struct{ flag, value string }

func parseCall(name string, argv []string) call {
	c := call{program: programNamed(name)}
	if c.program.runs == runsActions {
		return parseFind(c, argv)
	}
	for len(argv) > 0 {
		word := argv[0]
		argv = argv[1:]
		switch {
		case word == "--":
			c.addOperands(argv)
			argv = nil
		case c.program.isOption(word):
			argv = c.addOption(word, argv)
		case c.program.takesCommand() && len(c.operands) == c.subcommands+c.program.ownOperands:
			c.operands = append(append(c.operands, word), argv...)
			argv = nil
		default:
			c.addOperands([]string{word})
		}
	}
	c.flags = shrink.Distinct(c.flags)
	return c
}

func (c *call) addOperands(words []string) {
	for _, word := range words {
		if c.program.subcommands != nil && len(c.operands) == c.subcommands {
			c.program = c.program.subcommand(word)
			c.subcommands++
		}
		c.operands = append(c.operands, word)
	}
}

// addOption takes an option word, and its value from rest if it has one there.
func (c *call) addOption(word string, rest []string) []string {
	if word[1] == '-' || c.program.wholeWords || isNumber(word[1:]) {
		flag, value, attached := strings.Cut(word, "=")
		return c.addFlag(c.program.unabbreviated(flag), value, attached, rest)
	}
	for i := 1; ; i++ {
		flag, tail := word[:1]+word[i:i+1], word[i+1:]
		// What cannot be more flags is a value: -i.bak, -n20, -e"DROP TABLE t".
		if tail == "" || c.program.takesValue(flag) || !isLetter(tail[0]) || i == 1 && strings.Contains(tail, " ") {
			return c.addFlag(flag, strings.TrimPrefix(tail, "="), tail != "", rest)
		}
		c.addFlag(flag, "", true, nil)
	}
}

func (c *call) addFlag(flag, value string, attached bool, rest []string) []string {
	c.flags = append(append(c.flags, flag), c.program.implied(flag)...)
	if !c.program.takesValue(flag) {
		return rest
	}
	if !attached && len(rest) > 0 {
		value, rest = rest[0], rest[1:]
	}
	c.values = append(c.values, optionValue{flag, value})
	if listed(c.program.chdir, flag) {
		c.chdirs = append(c.chdirs, value)
	}
	return rest
}

// has reports whether any of the listed flags was given.
func (c *call) has(list string) bool {
	return slices.ContainsFunc(c.flags, func(flag string) bool { return listed(list, flag) })
}

// value returns the value of the first of the listed options that was given.
func (c *call) value(list string) (string, bool) {
	for _, v := range c.values {
		if listed(list, v.flag) {
			return v.value, true
		}
	}
	return "", false
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

const (
	findActions = "-exec -execdir -ok -okdir"
	findOptions = "-H -L -P -E -X -d -s -x" // these come before the starting points
)

// parseFind reads find's own grammar. Its operands are its starting points, not
// the values in its expression.
func parseFind(c call, argv []string) call {
	expression, _ := splitFindActions(argv)
	inExpression := false
	for _, word := range expression {
		switch {
		case word == "--":
		case len(word) > 1 && word[0] == '-' && isLetter(word[1]):
			c.flags = append(c.flags, word)
			inExpression = inExpression || !listed(findOptions, word)
		case word == "(" || word == "!":
			inExpression = true
		case !inExpression:
			c.operands = append(c.operands, word)
		}
	}
	c.flags = shrink.Distinct(c.flags)
	return c
}

// splitFindActions takes the commands of -exec and the like out of argv.
func splitFindActions(argv []string) (rest []string, commands [][]string) {
	for i := 0; i < len(argv); i++ {
		rest = append(rest, argv[i])
		if !listed(findActions, argv[i]) {
			continue
		}
		start := i + 1
		for i = start; i < len(argv) && argv[i] != ";" && (argv[i] != "+" || !strings.Contains(argv[i-1], "{}")); {
			i++
		}
		if i > start {
			commands = append(commands, slices.Clip(argv[start:i]))
		}
	}
	return rest, commands
}
