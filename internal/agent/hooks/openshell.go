package hooks

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

var (
	shells   = []string{"sh", "bash", "zsh", "dash", "ksh", "fish", "csh", "tcsh", "pwsh"}
	starters = []string{"exec", "env", "sudo", "command", "nohup"}
)

// opensShell reports whether a call starts a shell that has no commands yet, and so waits for them to be typed.
func opensShell(call event.Event) bool {
	command, _ := jsonv.Get(call.Args, "command")
	text, _ := command.(string)
	if call.Tool != "Bash" {
		return false
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return false // the rules are told that it cannot be read
	}
	fed := map[*syntax.Stmt]bool{}
	for node := range syntax.Preorder(script) {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			fed[node.Y] = node.Op == syntax.Pipe || node.Op == syntax.PipeAll
		case *syntax.Stmt:
			run, isCall := node.Cmd.(*syntax.CallExpr)
			if isCall && !fed[node] && !slices.ContainsFunc(node.Redirs, givesInput) && isBareShell(run.Args) {
				return true
			}
		}
	}
	return false
}

func givesInput(r *syntax.Redirect) bool { return strings.HasPrefix(r.Op.String(), "<") }

func isBareShell(words []*syntax.Word) bool {
	var operands []string
	for _, word := range words {
		text := word.Lit() // empty if it is quoted or computed
		if text == "--version" || text == "--help" || text == "-v" {
			return false
		}
		leadsIn := len(operands) == 0 && (slices.Contains(starters, path.Base(text)) || strings.Contains(text, "="))
		if !leadsIn && !strings.HasPrefix(text, "-") {
			operands = append(operands, text)
		}
	}
	return len(operands) == 1 && slices.Contains(shells, path.Base(operands[0]))
}
