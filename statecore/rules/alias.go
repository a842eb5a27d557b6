package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/internal/alias"
	"github.com/thymus-network/thymus/statecore/event"
)

// An Alias says that what rules call Name is called Local here.
type Alias struct {
	Kind  AliasKind `json:"kind"`
	Name  string    `json:"name"`
	Local string    `json:"local"`
	Tool  string    `json:"tool,omitempty"` // narrows an argument's alias to one tool
}

// An AliasKind is the sort of thing that an alias names.
type AliasKind string

// The kinds of alias.
const (
	ToolAlias AliasKind = "tool"
	ArgAlias  AliasKind = "arg"
)

// Validate reports why a could not work.
func (a Alias) Validate() error {
	switch {
	case a.Kind != ToolAlias && a.Kind != ArgAlias:
		return fmt.Errorf("an alias is for a tool or an arg, not %.40q", a.Kind)
	case a.Name == "" || a.Local == "" || a.Name == a.Local || len(a.Name)+len(a.Local)+len(a.Tool) > 3*maxPattern:
		return fmt.Errorf("an alias needs two different names of at most %d bytes", maxPattern)
	case alias.IsGlob(a.Name + a.Local + a.Tool):
		return errors.New("an alias takes exact names, without * or ?")
	case a.Kind == ToolAlias && a.Tool != "":
		return errors.New("only an argument's alias can be narrowed to a tool")
	}
	return nil
}

func aliasTable(aliases []Alias) *alias.Table {
	if len(aliases) == 0 {
		return nil
	}
	table := new(alias.Table)
	for _, a := range aliases {
		if a.Kind == ToolAlias {
			table.AddTool(a.Name, a.Local)
		} else {
			table.AddArg(a.Name, a.Local, a.Tool)
		}
	}
	return table
}

// Translate returns events under the names that the set's rules use, so that
// they match on a node that lacks this one's aliases.
func (s *Set) Translate(events []event.Event) []event.Event {
	words := s.words()
	translated := make([]event.Event, len(events))
	tools := map[string]string{} // by call id, for results that come later
	for i, e := range events {
		if e.Op == event.Call {
			tools[e.CallID] = e.Tool
			e.Tool = s.ruleName(e.Tool, words)
		}
		e.Args = s.ruleKeys(tools[e.CallID], e.Args, words)
		e.Result = s.ruleKeys(tools[e.CallID], e.Result, words)
		translated[i] = e
	}
	return translated
}

func (s *Set) ruleName(tool string, words []string) string {
	names := s.aliases.Tool(tool)
	for _, name := range names {
		if _, written := slices.BinarySearch(words, name); written {
			return name
		}
	}
	for _, name := range names {
		for _, word := range words {
			if word != "*" && alias.MatchAny([]string{word}, name) {
				return name
			}
		}
	}
	return tool
}

func (s *Set) ruleKeys(tool string, v any, words []string) any {
	fields, ok := v.(map[string]any)
	if !ok {
		return v
	}
	renamed := maps.Clone(fields)
	for _, word := range words {
		if key, found := s.aliases.Arg(tool, fields, word); found && key != word {
			renamed[word] = fields[key]
			if _, alsoWritten := slices.BinarySearch(words, key); !alsoWritten {
				delete(renamed, key)
			}
		}
	}
	return renamed
}
