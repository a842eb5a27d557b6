package dialect

import (
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/thymus-network/thymus/statecore/rules/shell"
)

func onPath(change func(shell.Env, string) string) implementation {
	return onText(func(s *scope, args []string) ref.Val {
		s.allocate(len(args[0]) + len(s.Event.Context.Cwd))
		return types.String(change(s.place(), args[0]))
	})
}

func under(s *scope, args []string) ref.Val {
	s.allocate(len(args[0]) + len(args[1]) + 2*len(s.Event.Context.Cwd))
	return types.Bool(shell.Under(s.place().Resolve(args[0]), s.place().Resolve(args[1])))
}

// parseShell lists the simple commands in a script or an argv array. A value
// that is neither runs nothing.
func parseShell(s *scope, args []ref.Val) ref.Val {
	var parsed parsedScript
	switch script := args[0].(type) {
	case types.String:
		s.spend(lookupCost + len(script)/2)
		parsed = s.Memo.parse(string(script), s.place(), s.parser())
	case traits.Lister:
		var argv []string
		for _, word := range s.elements(script) {
			text, ok := toString(s, []ref.Val{word}).(types.String)
			if !ok {
				return listOf()
			}
			s.spend(len(text) / 2)
			argv = append(argv, string(text))
		}
		parsed = describe(shell.ParseArgv(argv, s.place()))
	case types.Null:
		return nil
	}
	if parsed.err != nil {
		s.spend(MaxCost / 4) // the parser worked until it met a limit
		return types.WrapErr(parsed.err)
	}
	s.spend(parsed.price)
	return s.wrap(parsed.commands)
}

type scriptReader func(script string, env shell.Env) ([]shell.Command, error)

func (s *scope) parser() scriptReader {
	if s.Event.Tool == "PowerShell" {
		return shell.ParsePowerShell
	}
	return shell.Parse
}

// A parsedScript has a script's commands as conditions see them.
type parsedScript struct {
	commands []any
	price    int
	err      error
}

func describe(commands []shell.Command, err error) parsedScript {
	parsed := parsedScript{commands: each(commands, command), err: err}
	for _, c := range commands {
		for _, word := range slices.Concat(c.Argv, c.Paths) {
			parsed.price += 4 + allocationCost(len(word))
		}
	}
	return parsed
}

func command(c shell.Command) any {
	return map[string]any{
		"name": c.Name, "argv": stringList(c.Argv), "flags": stringList(c.Flags), "args": stringList(c.Args),
		"paths": stringList(c.Paths), "writes": stringList(c.Writes), "appends": stringList(c.Appends),
		"input": c.Input, "piped_from": stringList(c.PipedFrom), "wrappers": stringList(c.Wrappers), "dir": c.Dir,
	}
}

// A Memo lets the conditions that judge one event parse its script once. Each
// still pays in full, so no answer depends on it.
type Memo struct {
	scripts map[string]parsedScript
}

// maxMemo bounds a Memo when conditions go through a run's earlier scripts.
const maxMemo = 8

func (m *Memo) parse(script string, place shell.Env, parse scriptReader) parsedScript {
	if m == nil {
		return describe(parse(script, place))
	}
	parsed, known := m.scripts[script]
	if !known {
		parsed = describe(parse(script, place))
		if m.scripts == nil {
			m.scripts = map[string]parsedScript{}
		}
		if len(m.scripts) < maxMemo {
			m.scripts[script] = parsed
		}
	}
	return parsed
}
