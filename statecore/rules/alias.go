package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// An Alias says that what rules call Name is called Local here. An argument may be
// a path, such as flights.number.
type Alias struct {
	Kind  AliasKind `json:"kind"`
	Name  string    `json:"name"`
	Local string    `json:"local"`
	Tool  string    `json:"tool,omitempty"` // narrows an argument's alias to one tool
}

type AliasKind string

const (
	ToolAlias AliasKind = "tool"
	ArgAlias  AliasKind = "arg"
)

func (a Alias) Validate() error {
	switch {
	case a.Kind != ToolAlias && a.Kind != ArgAlias:
		return fmt.Errorf("an alias is for a tool or an arg, not %.40q", a.Kind)
	case a.Name == "" || a.Local == "" || a.Name == a.Local || max(len(a.Name), len(a.Local), len(a.Tool)) > maxPattern:
		return fmt.Errorf("an alias needs two different names of at most %d bytes", maxPattern)
	case alias.IsGlob(a.Name + a.Local + a.Tool):
		return errors.New("an alias takes exact names, without * or ?")
	case a.Kind == ToolAlias && a.Tool != "":
		return errors.New("only an argument's alias can be narrowed to a tool")
	case a.Kind == ArgAlias:
		return a.validatePaths()
	}
	return nil
}

func (a Alias) validatePaths() error {
	steps, localSteps := strings.Split(a.Name, "."), strings.Split(a.Local, ".")
	switch {
	case slices.Contains(steps, "") || slices.Contains(localSteps, "") || strings.ContainsAny(a.Name+a.Local, "[]"):
		return errors.New("an argument is a name, or a path such as flights.number, which goes through lists by itself")
	case len(steps) > 1 && (steps[0] == "args" || steps[0] == "result"):
		return fmt.Errorf("a path starts inside the arguments or the result; leave out %q", steps[0]+".")
	case len(localSteps) < len(steps):
		whole := slices.Concat(steps[:len(steps)-len(localSteps)], localSteps)
		return fmt.Errorf("%q has fewer steps than %q; give its whole path, such as %s", a.Local, a.Name, strings.Join(whole, "."))
	}
	return nil
}

// localPath spells a path, which starts at a field of e such as args, with e's own keys.
func localPath(aliases *alias.Table, e *event.Event, path []string) []string {
	if len(path) == 0 || path[0] != "args" {
		return path
	}
	return append([]string{"args"}, aliases.Path(alias.Place{Tool: e.Tool}, e.Args, path[1:])...)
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

// KnowsToolAs reports whether the set's rules know a local tool by a name.
func (s *Set) KnowsToolAs(local, name string) bool {
	return slices.Contains(s.aliases.Tool(local), name)
}

// Translate returns events under the names that the set's rules use, so that
// they match on a node that lacks this one's aliases.
func (s *Set) Translate(events []event.Event) []event.Event {
	words := s.words()
	second := DialectOf(s.programs...) > 1
	if second && s.aliases != nil {
		words = slices.Sorted(slices.Values(slices.Concat(words, effect.Names())))
	}
	translated := make([]event.Event, len(events))
	tools := map[string]string{} // by call id, for results that come later
	for i, e := range events {
		if e.Op == event.Call {
			tools[e.CallID] = e.Tool
			e.Tool = s.ruleName(e.Tool, words)
		}
		// Facts would keep a capsule from the nodes that know only the first dialect.
		if !second {
			e.Context = e.Context.Place()
		}
		place := alias.Place{Tool: tools[e.CallID]}
		e.Args = s.ruleKeys(place, e.Args, words)
		if _, isList := e.Result.([]any); isList && s.aliases != nil {
			e.Result = s.ruleKeysBelow(place.Listed(), e.Result, words)
		} else {
			e.Result = s.ruleKeys(place, e.Result, words)
		}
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

func (s *Set) ruleKeys(place alias.Place, v any, words []string) any {
	fields, ok := v.(map[string]any)
	if !ok {
		return v
	}
	renamed := maps.Clone(fields)
	for _, word := range words {
		keys := s.aliases.Keys(place, fields, word)
		if keys == nil {
			continue
		}
		value, _ := s.aliases.Field(place, fields, word)
		renamed[word] = s.ruleKeysBelow(s.aliases.Below(place, word), value, words)
		// An object that holds the value may hold others that the rules read.
		if _, alsoWritten := slices.BinarySearch(words, keys[0]); !alsoWritten && len(keys) == 1 {
			delete(renamed, keys[0])
		}
	}
	return renamed
}

func (s *Set) ruleKeysBelow(place alias.Place, v any, words []string) any {
	if place.Tool == "" {
		return v
	}
	items, isList := v.([]any)
	if !isList {
		return s.ruleKeys(place, v, words)
	}
	renamed := make([]any, len(items))
	for i, item := range items {
		renamed[i] = s.ruleKeysBelow(place, item, words)
	}
	return renamed
}
