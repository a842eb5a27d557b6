// Package alias lets one rule cover tools and arguments that go by several names.
package alias

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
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

// IsShell reports whether a tool is a shell by the built-in aliases alone.
func IsShell(tool string) bool {
	var builtIn *Table
	return builtIn.MatchTool([]string{"shell"}, tool)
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

// The built-in groups are part of the rule dialect: a capsule relies on every
// node having them. Names that could mean something else in another agent
// (run, execute, search, create) are left for an operator to add.
var (
	Tools = [][]string{
		{
			"shell", "Bash", "bash", "Shell", "run_shell_command", "execute_command", "execute_bash",
			"run_terminal_cmd", "run_terminal_command", "run_in_terminal", "run_command", "exec_command",
			"local_shell", "shell_command", "terminal", "Terminal", "run_shell", "run_bash", "execute_shell",
			"shell_exec", "PowerShell", "Monitor",
		},
		{"read_file", "Read", "read", "ReadFile", "read_text_file", "view_file", "readFile", "file_read"},
		{"write_file", "Write", "write", "WriteFile", "write_to_file", "create_file", "writeFile", "file_write", "save_file"},
		{
			"edit_file", "Edit", "edit", "MultiEdit", "replace_in_file", "search_replace", "str_replace", "apply_diff", "editFile",
			"replace_string_in_file",
		},
		{"text_editor", "str_replace_editor", "str_replace_based_edit_tool"},
		{"list_directory", "LS", "list_dir", "list_files", "listDirectory", "ls"},
		{"web_fetch", "WebFetch", "fetch_url"},
		{"subagent", "Agent", "Task", "spawn_agent", "new_task", "delegate_task", "invoke_agent", "collaborationspawn_agent"},
		{"run_sql", "execute_sql", "sql_query", "execute_query", "run_query", "write_query", "sql_db_query"},
	}
	Args = [][]string{
		{"path", "file_path", "filePath", "absolute_path", "target_file", "dir_path", "filepath", "filename"},
		{"command", "cmd", "argv", "CommandLine"},
		{"content", "contents", "file_text"},
		{"old_string", "old_str", "oldString"},
		{"new_string", "new_str", "newString"},
		{"sql", "query", "statement"},
	}

	toolGroups = byMember(Tools)
	argGroups  = byMember(Args)
)

// byMember maps each name to its group, with that name first.
func byMember(groups [][]string) map[string][]string {
	index := map[string][]string{}
	for _, group := range groups {
		for i, name := range group {
			index[name] = slices.Concat([]string{name}, group[:i], group[i+1:])
		}
	}
	return index
}

// A Place is where an object lies in a tool's arguments or result, in the words of rules.
// With only Tool set it is the top, and at the zero Place no alias applies.
type Place struct {
	Tool   string
	within string // such as "flights."
	listed bool
}

// Listed returns the place of the items of a result that is a list. The operator's aliases apply there, and the built-in ones do not.
func (p Place) Listed() Place {
	p.listed = true
	return p
}

// Below returns the place of what lies under a name.
func (t *Table) Below(p Place, name string) Place {
	if t == nil || len(t.nests) == 0 || p.Tool == "" {
		return Place{}
	}
	p.within += name + "."
	if !t.nests[p.within] {
		return Place{}
	}
	return p
}

// Field returns what an object holds under the name that a rule uses.
func (t *Table) Field(p Place, fields map[string]any, name string) (value any, found bool) {
	if value, found := fields[name]; found {
		return value, true
	}
	keys := t.Keys(p, fields, name)
	if keys == nil {
		return nil, false
	}
	return follow(fields, keys)
}

// Keys returns the keys that lead to that field, or nil if the object lacks it.
// The name itself always wins over an alias.
func (t *Table) Keys(p Place, fields map[string]any, name string) []string {
	if _, found := fields[name]; found {
		return []string{name}
	}
	if p.Tool == "" {
		return nil
	}
	if keys := t.ownKeys(p, fields, name); keys != nil || p.within != "" || p.listed {
		return keys
	}
	for _, other := range argGroups[name] {
		if _, found := fields[other]; found {
			return []string{other}
		}
	}
	return nil
}

func (t *Table) ownKeys(p Place, fields map[string]any, name string) []string {
	if t == nil {
		return nil
	}
	for _, local := range t.localArgs[p.within+name] {
		if local.tool != "" && !slices.Contains(t.Tool(p.Tool), local.tool) {
			continue
		}
		for _, keys := range [][]string{{local.name}, strings.Split(local.name, ".")} {
			if _, found := follow(fields, keys); found {
				return keys
			}
		}
	}
	return nil
}

func follow(v any, keys []string) (_ any, found bool) {
	for _, key := range keys {
		fields, _ := v.(map[string]any)
		v, found = fields[key]
		if !found {
			return nil, false
		}
	}
	return v, true
}

// Arg returns the key under which a tool's arguments hold, at their top, what a rule calls name.
func (t *Table) Arg(tool string, args map[string]any, name string) (key string, found bool) {
	keys := t.Keys(Place{Tool: tool}, args, name)
	if len(keys) != 1 {
		return "", false
	}
	return keys[0], true
}

// Path spells a rule's path into v with v's own keys. In a list, a step is * or an index.
func (t *Table) Path(p Place, v any, steps []string) []string {
	if len(steps) == 0 || p.Tool == "" {
		return steps
	}
	switch v := v.(type) {
	case map[string]any:
		if keys := t.Keys(p, v, steps[0]); keys != nil {
			member, _ := follow(v, keys)
			return append(keys, t.Path(t.Below(p, steps[0]), member, steps[1:])...)
		}
	case []any:
		for i, item := range v {
			if steps[0] != "*" && steps[0] != strconv.Itoa(i) {
				continue
			}
			if rest := t.Path(p, item, steps[1:]); !slices.Equal(rest, steps[1:]) {
				return append([]string{steps[0]}, rest...)
			}
		}
	}
	return steps
}

func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?") }

// MatchAny reports whether name fits one of the patterns, in which * stands
// for any text and ? for one character. Unlike path.Match, * crosses slashes.
func MatchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return match(pattern, name) })
}

func match(pattern, name string) bool {
	p, n := 0, 0
	afterStar, starEnd := -1, 0 // where to resume if the latest * must take more
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, starEnd = p, n
		case p < len(pattern) && pattern[p] == '?':
			_, size := utf8.DecodeRuneInString(name[n:])
			p, n = p+1, n+size
		case p < len(pattern) && pattern[p] == name[n]:
			p, n = p+1, n+1
		case afterStar >= 0:
			_, size := utf8.DecodeRuneInString(name[starEnd:])
			starEnd += size
			p, n = afterStar, starEnd
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
