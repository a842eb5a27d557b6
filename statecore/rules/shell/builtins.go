package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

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
