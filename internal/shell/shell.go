// Package shell finds the simple commands in a shell script.
package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Command is one simple command.
type Command struct {
	Name                                      string
	Argv, Flags, Args, Paths, Writes, Appends []string
	Input                                     string
	PipedFrom, Wrappers                       []string
	Dir                                       string
}

// Parse returns the simple commands in script.
func Parse(script string, env Env) ([]Command, error) {
	var found []Command
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script)) {
		if err != nil {
			continue
		}
		for node := range syntax.Preorder(stmt) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
				var argv []string
				for _, w := range call.Args {
					text := strings.Trim(script[w.Pos().Offset():w.End().Offset()], `"'`)
					argv = append(argv, strings.Replace(text, "$HOME", "~", 1))
				}
				found = append(found, command(argv, env))
			}
		}
	}
	return found, nil
}

// ParseArgv is Parse for words that are already split.
func ParseArgv(argv []string, env Env) ([]Command, error) {
	if len(argv) == 0 {
		return nil, nil
	}
	return []Command{command(argv, env)}, nil
}

func command(argv []string, env Env) Command {
	c := Command{Name: path.Base(argv[0]), Argv: argv[1:], Dir: env.Resolve(".")}
	for _, w := range c.Argv {
		switch {
		case strings.HasPrefix(w, "--"):
			c.Flags = append(c.Flags, w)
		case strings.HasPrefix(w, "-"):
			for _, r := range w[1:] {
				c.Flags = append(c.Flags, "-"+string(r))
			}
		default:
			c.Args, c.Paths = append(c.Args, w), append(c.Paths, env.Resolve(w))
		}
	}
	return c
}

// String writes c as a shell line.
func (c Command) String() string { return strings.Join(append([]string{c.Name}, c.Argv...), " ") }

// Words returns the words that this package gives meaning to.
func Words() []string { return []string{"HOME"} }
