package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/internal/base/shrink"
)

// run records the command that words make, and whatever that runs in turn.
func (w *walker) run(words []string, in setting) output {
	if len(words) == 0 || !w.spend(words...) || !w.descend() {
		return output{partial: true}
	}
	defer w.ascend()

	name, argv := baseName(spell(words[0])), words[1:]
	if in.powerShell {
		name, argv = spelledOut(name, argv)
	}
	c := parseCall(name, argv)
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
	})
}

// launch walks what a wrapper runs.
func (w *walker) launch(argv []string, c call, in setting) output {
	p := c.program
	words := c.operands[min(c.subcommands+p.ownOperands, len(c.operands)):]
	if p == powerShell || p.runs == runsShell {
		in.powerShell = p == powerShell
	}
	if p.login {
		w.chdir(w.home)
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
