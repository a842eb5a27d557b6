package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/internal/base/shrink"
)

func (w *walker) run(words []string, in setting) output {
	if len(words) == 0 || !w.spend(words...) || !w.descend() {
		return output{partial: true}
	}
	defer w.ascend()

	name, argv := baseName(spell(words[0])), words[1:]
	if in.powerShell {
		name, argv = spelledOut(name, argv)
	}
	name, p := w.programNamed(name)
	c := parseCall(p, argv)
	if len(c.chdirs) > 0 || c.program.runs != runsNothing && !c.program.sameShell {
		defer w.fork()()
	}
	for _, dir := range c.chdirs {
		if w.spend(w.dir) {
			w.chdir(dir)
		}
	}
	w.record(name, argv, c, in)
	if c.program.runs == runsNothing || c.has(c.program.inert) {
		return w.builtin(name, argv, c, in.input)
	}
	return w.launch(argv, c, in.under(name))
}

func baseName(command string) string {
	name := command[strings.LastIndexAny(command, `/\`)+1:]
	for strings.HasSuffix(name, ".exe") {
		name = strings.TrimSuffix(name, ".exe")
	}
	return name
}

func (w *walker) record(name string, argv []string, c call, in setting) {
	if len(w.commands) == maxCommands {
		w.fail(errTooMany)
	}
	if !w.spend(slices.Concat(c.flags, in.writes, in.appends, in.pipedFrom, in.wrappers, []string{in.input, w.dir})...) {
		return
	}
	var paths []string
	for _, operand := range c.operands {
		if !w.spend(w.dir) {
			return
		}
		paths = append(paths, resolveWord(operand, w.dir))
	}
	w.commands = append(w.commands, Command{
		Name:      name,
		Argv:      spellAll(argv),
		Flags:     shrink.Distinct(spellAll(c.flags)),
		Args:      spellAll(c.operands),
		Paths:     paths,
		Writes:    slices.Clone(in.writes),
		Appends:   slices.Clone(in.appends),
		Input:     spell(in.input),
		PipedFrom: slices.Clone(in.pipedFrom),
		Wrappers:  slices.Clone(in.wrappers),
		Dir:       w.dir,
		Details:   w.details(c, in),
	})
}

func (w *walker) launch(argv []string, c call, in setting) output {
	p := c.program
	words := c.operands[min(c.subcommands+p.ownOperands, len(c.operands)):]
	if p == powerShell || p.runs == runsShell {
		in.powerShell = p == powerShell
	}
	if p.login {
		w.chdir(w.home)
	}
	if w.thorough && p.elsewhere {
		in = w.goElsewhere(c, in)
	}
	if script, ok := c.value(p.script); ok {
		if p.runs == runsWords {
			script = strings.Join(append([]string{script}, words...), " ")
		}
		return w.script(script, in)
	}

	switch {
	case p.runs == runsActions:
		_, commands := splitFindActions(argv)
		for _, command := range commands {
			exit := w.fork()
			w.run(command, in)
			exit()
		}
	case p.runs == runsShell && c.has("-c"):
		if len(words) > 0 {
			w.setPositional(words[1:])
			return w.script(words[0], in)
		}
	case c.readsScript(words):
		script := in.input
		in.input = ""
		return w.script(script, in)
	case len(words) == 0:
	case p.runs == runsWords:
		return w.run(w.takeAssignments(words), in)
	case p.runs == runsJoined:
		return w.script(strings.Join(words, " "), in)
	case p.runs == runsFirst && len(words) > 1 && words[0] != "-":
		w.script(words[0], in)
	case p.runs == runsItems:
		w.xargs(words, c, in)
	case p.runs == runsJobs:
		w.parallel(words, in)
	case p.runs == runsSwitched:
		w.script(strings.Join(withoutSwitches(words), " "), in)
	}
	return output{partial: true}
}

// readsScript reports whether the call starts a shell that reads its commands
// from standard input, given the words that might have named a command.
func (c *call) readsScript(words []string) bool {
	switch p := c.program; p.runs {
	case runsShell:
		return len(words) == 0 || c.has("-s") || words[0] == "-" || words[0] == "/dev/stdin"
	case runsOption:
		return true
	default:
		return len(words) == 0 && (p.login || c.has(p.shellFlags))
	}
}

// takeAssignments carries out the NAME=value that env and sudo accept before a
// command, and returns the command.
func (w *walker) takeAssignments(words []string) []string {
	for ; len(words) > 0; words = words[1:] {
		if name, value, ok := strings.Cut(words[0], "="); ok && syntax.ValidName(name) {
			w.bind(name, value)
		} else if words[0] != "-" && words[0] != "--" {
			break
		}
	}
	return words
}

// xargs runs words with the items of its input, where those are known.
func (w *walker) xargs(words []string, c call, in setting) {
	input := strings.TrimSpace(in.input)
	in.input = ""
	placeholder, _ := c.value("-I -J")
	if placeholder == "" || input == "" {
		w.run(slices.Concat(words, strings.Fields(input)), in)
		return
	}
	for item := range strings.SplitSeq(input, "\n") {
		var filled []string
		for _, word := range words {
			for range strings.Count(word, placeholder) {
				w.spend(item)
			}
			if !w.spend(word) {
				return
			}
			filled = append(filled, strings.ReplaceAll(word, placeholder, item))
		}
		w.run(filled, in)
	}
}

const (
	builtins     = "cd pushd popd read mapfile readarray unset pwd echo printf cat tee"
	declarations = "declare export local readonly typeset"
)

// builtin applies a command's effect on the shell, and returns what it prints
// if the script alone decides that.
func (w *walker) builtin(name string, argv []string, c call, input string) output {
	switch name {
	case "cd":
		switch {
		case len(c.operands) == 0:
			w.chdir(w.scalar("HOME"))
		case c.operands[0] == "-":
			w.chdir(w.scalar("OLDPWD"))
		default:
			w.chdir(c.operands[0])
		}
		return output{}
	case "pushd":
		here := w.place
		if len(c.operands) > 0 {
			w.chdir(c.operands[0])
		} else if here.pushed != nil {
			w.dir, here.pushed = here.pushed.dir, here.pushed.pushed
		}
		w.pushed = &here
	case "popd":
		if w.pushed != nil {
			w.place = place{dir: w.pushed.dir, previous: w.dir, pushed: w.pushed.pushed}
		}
	case "read", "mapfile", "readarray":
		for _, variable := range c.operands {
			w.forget(variable)
		}
	case "unset":
		for _, variable := range c.operands {
			w.set(variable, "")
		}
	case "mktemp":
		return w.mktemp(c)
	case "git":
		// The top of the checkout is this folder or holds it, so what harms the one harms the other.
		if w.thorough && slices.Equal(argv, []string{"rev-parse", "--show-toplevel"}) {
			return output{text: w.scalar("PWD") + "\n"}
		}
	case "pwd":
		return output{text: w.scalar("PWD") + "\n"}
	case "echo":
		return output{text: echo(argv)}
	case "printf":
		if len(argv) > 1 && argv[0] == "-v" {
			w.forget(argv[1])
			return output{}
		}
		return output{text: w.printf(argv)}
	case "cat", "tee":
		if input != "" && (name == "tee" || len(c.operands) == 0 || slices.Contains(c.operands, "-")) {
			return output{text: input, partial: name == "cat" && len(c.operands) > 1}
		}
	}
	return output{partial: true}
}

func echo(argv []string) string {
	end, escapes := "\n", false
	for len(argv) > 0 && len(argv[0]) > 1 && argv[0][0] == '-' && strings.Trim(argv[0][1:], "neE") == "" {
		if strings.Contains(argv[0], "n") {
			end = ""
		}
		escapes = escapes || strings.Contains(argv[0], "e")
		argv = argv[1:]
	}
	if escapes {
		return interpretEscapes(strings.Join(argv, " ")) + end
	}
	return strings.Join(argv, " ") + end
}

// printf ignores widths and conversions: the words matter, not their layout.
func (w *walker) printf(argv []string) string {
	if len(argv) > 0 && argv[0] == "--" {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		return ""
	}
	var b strings.Builder
	format, args := interpretEscapes(argv[0]), argv[1:]
	for w.spend(format) {
		unused := len(args)
		for rest := format; rest != ""; {
			text, directive, _ := strings.Cut(rest, "%")
			b.WriteString(text)
			directive = strings.TrimLeft(directive, "-+ #.0123456789")
			if directive == "" {
				break
			}
			rest = directive[1:]
			switch {
			case directive[0] == '%':
				b.WriteByte('%')
			case !isLetter(directive[0]):
				rest = directive
			case len(args) > 0:
				b.WriteString(args[0])
				args = args[1:]
			}
		}
		if len(args) == 0 || len(args) == unused {
			break
		}
	}
	return b.String()
}

// interpretEscapes turns \n, \x41 and the like into what they stand for.
func interpretEscapes(text string) string {
	// Without arguments, Format leaves % alone and has no way to fail.
	text, _, _ = expand.Format(&expand.Config{}, text, nil)
	return strings.ToValidUTF8(text, "\uFFFD")
}
