// Package alias lets one rule cover tools and arguments that go by several names.
package alias

import (
	"fmt"
	"slices"
	"strings"
)

// A Table holds the built-in aliases and an operator's own. The nil Table has
// the built-in ones alone. A Table does not change once it is in use.
type Table struct {
	ruleNames map[string][]string   // local tool → what rules call it
	localArgs map[string][]localArg // by the path that rules use
	nests     map[string]bool       // the paths, each with a last dot, below which there is an alias
}

// A localArg is what one step of a rule's path is called here, which may be several steps.
type localArg struct{ tool, name string }

// AddTool says that rules about name apply to the local tool.
func (t *Table) AddTool(name, local string) {
	if t.ruleNames == nil {
		t.ruleNames = map[string][]string{}
	}
	t.ruleNames[local] = append(t.ruleNames[local], synonyms(toolGroups, name)...)
}

// AddArg says that what rules call name is the local argument, of one tool or,
// if tool is empty, of any. Both may be paths such as flights.number, which go through
// lists. They are paired step by step, and name's last step stands for all that local has left.
func (t *Table) AddArg(name, local, tool string) {
	if t.localArgs == nil {
		t.localArgs, t.nests = map[string][]localArg{}, map[string]bool{}
	}
	// One key may itself hold dots.
	t.addStep("", name, localArg{tool, local})

	steps := strings.Split(name, ".")
	localSteps := strings.SplitN(local, ".", len(steps))
	if len(steps) == 1 || len(localSteps) < len(steps) {
		return
	}
	within := ""
	for i, step := range steps {
		if step != localSteps[i] {
			t.addStep(within, step, localArg{tool, localSteps[i]})
		}
		t.nests[within] = true
		within += step + "."
	}
}

func (t *Table) addStep(within, step string, local localArg) {
	names := []string{within + step}
	if within == "" {
		names = synonyms(argGroups, step)
	}
	for _, name := range names {
		t.localArgs[name] = append(t.localArgs[name], local)
	}
}

// Tool returns every name that rules may know a local tool by, its own first.
func (t *Table) Tool(local string) []string {
	names := synonyms(toolGroups, local)
	if group := toolGroups[OwnName(local)]; len(names) == 1 && group != nil {
		names = append(names, group...)
	}
	if t != nil && len(t.ruleNames[local]) > 0 {
		return slices.Concat(names, t.ruleNames[local])
	}
	return names
}

// OwnName gives write_file for mcp__files__write_file, and for Gemini
// CLI's mcp_files_write_file, where the server's name is taken to be one word.
func OwnName(tool string) string {
	if strings.HasPrefix(tool, "mcp__") {
		return tool[strings.LastIndex(tool, "__")+len("__"):]
	}
	if rest, isMCP := strings.CutPrefix(tool, "mcp_"); isMCP {
		_, tool, _ = strings.Cut(rest, "_")
	}
	return tool
}

// Portable returns the patterns that fit an MCP tool whatever its server is called,
// and also behind the proxy, which adds no prefix. Any other tool is just itself.
func Portable(tool string) []string {
	own := OwnName(tool)
	if own == tool || own == "" {
		return []string{tool}
	}
	return []string{own, "mcp_*_" + own}
}

// MatchTool reports whether any of a local tool's names fits any pattern.
func (t *Table) MatchTool(patterns []string, local string) bool {
	return MatchAny(patterns, local) || slices.ContainsFunc(t.Tool(local), func(name string) bool { return MatchAny(patterns, name) })
}

// synonyms returns name, then the other members of its group.
func synonyms(groups map[string][]string, name string) []string {
	if group := groups[name]; group != nil {
		return group
	}
	return []string{name}
}

// String lists the operator's aliases in a fixed order.
func (t *Table) String() string {
	if t == nil {
		return ""
	}
	return fmt.Sprint(t.ruleNames, t.localArgs)
}
