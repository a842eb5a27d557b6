package shell

import "strings"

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
}

// A launch is a way of running other commands.
type launch int

const (
	runsNothing launch = iota
	runsWords          // sudo CMD ARG…
	runsJoined         // eval TEXT…
	runsFirst          // trap TEXT SIGNAL
	runsOption         // su -c TEXT
	runsShell          // sh -c TEXT, or sh with a script on its input
	runsItems          // xargs CMD ARG…, with more arguments on its input
	runsActions        // find -exec CMD ARG… ;
)

var ordinary = &program{}

func programNamed(name string) *program {
	if p := programs[name]; p != nil {
		return p
	}
	if p := wrappers[name]; p != nil {
		return p
	}
	return ordinary
}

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
