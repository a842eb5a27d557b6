package shell

import (
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/shrink"
)

// A program describes how a well-known command reads its words. Its lists are
// strings of words with spaces between them.
type program struct {
	valued      string // options that take a value
	synonyms    string // groups of spellings, "-f=--force", and implications, "-D>-d>-f"
	long        string // all its long options, if it accepts abbreviations of them
	wholeWords  bool   // -delete is one flag, not six
	chdir       string // options that name the directory to work in
	subcommands map[string]*program
	keepsValued bool // its options may follow a subcommand too

	runs        launch
	ownOperands int    // how many operands come before the command that it runs
	script      string // options whose value is a script
	inert       string // flags with which it runs nothing
	shellFlags  string // flags with which, given no command, it starts a shell
	login       bool   // it starts at home, and with a shell if given no command
	sameShell   bool   // what it runs can change this shell's directory and variables
	elsewhere   bool   // it runs on the machine, or in the container, that its own operand names
}

// A launch is a way of running other commands.
type launch int

const (
	runsNothing  launch = iota
	runsWords           // sudo CMD ARG…
	runsJoined          // eval TEXT…
	runsFirst           // trap TEXT SIGNAL
	runsOption          // su -c TEXT
	runsShell           // sh -c TEXT, or sh with a script on its input
	runsItems           // xargs CMD ARG…, with more arguments on its input
	runsActions         // find -exec CMD ARG… ;
	runsJobs            // parallel TEXT… ::: ITEM…
	runsSwitched        // cmd /c TEXT…
)

var ordinary = &program{}

func (p *program) subcommand(name string) *program {
	if sub := p.subcommands[name]; sub != nil {
		return sub
	}
	if p.keepsValued {
		return &program{valued: p.valued, synonyms: p.synonyms, chdir: p.chdir}
	}
	return ordinary
}

// takesCommand reports whether p's options end where another command begins.
func (p *program) takesCommand() bool { return p.runs != runsNothing && p.runs != runsOption }

// isOption tells -f and --force from operands such as "-" and "-- a comment".
func (p *program) isOption(word string) bool {
	var name string
	switch {
	case strings.HasPrefix(word, "-"):
		name = strings.TrimPrefix(word[1:], "-")
	case strings.HasPrefix(word, "+") && p.runs == runsShell:
		name = word[1:]
	}
	return name != "" && (isLetter(name[0]) || isDigit(name[0]))
}

func (p *program) takesValue(flag string) bool {
	return listed(p.valued, flag) || listed(p.chdir, flag) || listed(p.script, flag)
}

// implied returns the other flags that flag amounts to.
func (p *program) implied(flag string) []string {
	if !strings.Contains(p.synonyms, flag) {
		return nil
	}
	for group := range strings.FieldsSeq(p.synonyms) {
		if first, rest, ok := strings.Cut(group, ">"); ok && first == flag {
			return strings.Split(rest, ">")
		}
		if listed(strings.ReplaceAll(group, "=", " "), flag) {
			return strings.Split(group, "=")
		}
	}
	return nil
}

// unabbreviated returns the one long option that starts with flag, or else flag.
func (p *program) unabbreviated(flag string) string {
	full, matches := flag, 0
	for option := range strings.FieldsSeq(p.long) {
		if strings.HasPrefix(option, flag) {
			full, matches = option, matches+1
		}
	}
	if matches != 1 || !strings.HasPrefix(flag, "--") {
		return flag
	}
	return full
}

func listed(list, word string) bool {
	if !strings.Contains(list, word) {
		return false
	}
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// A call is a command's words, sorted into options and operands.
type call struct {
	program     *program // of the innermost subcommand
	subcommands int      // how many operands it took to name that
	flags       []string
	operands    []string
	values      []optionValue
	chdirs      []string // the values of options such as git -C
	// guesses are the values of options that may or may not take one, and loose the operands among those.
	guesses []optionValue
	loose   []int
}

type optionValue struct{ flag, value string }

func parseCall(p *program, argv []string) call {
	c := call{program: p}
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
		c.guessValue(flag, value, attached, rest)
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

func (c *call) guessValue(flag, value string, attached bool, rest []string) {
	if !attached && len(rest) > 0 && rest[0] != "--" && !c.program.isOption(rest[0]) {
		value = rest[0]
		c.loose = append(c.loose, len(c.operands))
	}
	c.guesses = append(c.guesses, optionValue{flag, value})
}

func (c *call) has(list string) bool {
	return slices.ContainsFunc(c.flags, func(flag string) bool { return listed(list, flag) })
}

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
