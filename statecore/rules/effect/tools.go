package effect

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// tools says how to read the arguments of each tool. The first name of a row is also the first of a group of
// aliases, if there is one. The rest are names that say too little to be aliases, and count only with the right arguments.
var tools = []struct {
	names string
	read  func(*finder)
}{
	{"shell powershell monitor exec", (*finder).shellTool},
	{"write_stdin write_bash", (*finder).typed},
	{"execute_ipython_cell", func(f *finder) { f.code(python, f.text("code")) }},
	{"read_file view NotebookRead", (*finder).readTool},
	{"write_file create fsWrite", (*finder).writeTool},
	{"edit_file replace StrReplace multiedit", (*finder).editTool},
	{"NotebookEdit notebook_edit EditNotebook", (*finder).notebookTool},
	{"text_editor file_editor", (*finder).editorTool},
	{"apply_patch ApplyPatch patch", (*finder).patchTool},
	{"delete_file Delete remove_file delete_directory", (*finder).deleteTool},
	{"move_file", (*finder).moveTool},
	{"web_fetch webfetch fetch web_read browser_navigate", (*finder).fetchTool},
}

// Names are those of the tools and arguments that an operator's alias may lead to.
func Names() []string {
	return strings.Fields("shell read_file write_file edit_file text_editor apply_patch delete_file web_fetch " +
		"command path content old_string new_string sql url")
}

func (f *finder) tool() {
	_, own := ServerAndTool(f.call)
	names := slices.Concat(f.aliases.Tool(f.call.Tool), f.aliases.Tool(own))
	for _, tool := range tools {
		if slices.ContainsFunc(names, func(name string) bool { return oneOf(name, tool.names) }) {
			tool.read(f)
			return
		}
	}
	f.otherTool(own)
}

// ServerAndTool parts an MCP tool's own name from its server's. Any other tool has no server.
func ServerAndTool(call *event.Event) (server, tool string) {
	if rest, isMCP := strings.CutPrefix(call.Tool, "mcp__"); isMCP {
		if server, tool, parted := strings.Cut(rest, "__"); parted {
			return cmp.Or(call.Context.Server, server), tool
		}
	}
	rest, isMCP := strings.CutPrefix(call.Tool, "mcp_")
	if server := call.Context.Server; server != "" {
		// Hosts replace the characters that a model's API refuses, and put one more before the tool.
		if len(rest) > len(server)+1 && plain(rest[:len(server)+1]) == plain(server)+"_" {
			return server, rest[len(server)+1:]
		}
		return server, call.Tool
	}
	if server, tool, parted := strings.Cut(rest, "_"); isMCP && parted {
		return server, tool
	}
	return "", call.Tool
}

func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
}

// member returns the first of some members that an object of the arguments has, under any alias.
func (f *finder) member(object any, names string) any {
	fields, _ := object.(map[string]any)
	for name := range strings.FieldsSeq(names) {
		if v, _ := f.aliases.Field(alias.Place{Tool: f.call.Tool}, fields, name); v != nil {
			return v
		}
	}
	return nil
}

func (f *finder) arg(names string) any     { return f.member(f.call.Args, names) }
func (f *finder) text(names string) string { return textOf(f.arg(names)) }
func (f *finder) path() string             { return f.text("path notebook_path target_notebook") }

// textOf returns the strings in a value, one a line.
func textOf(v any) string {
	if text, isText := v.(string); isText {
		return text
	}
	var lines []string
	for _, member := range jsonv.Walk(v) {
		if text, isText := member.(string); isText {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

const workdir = "workdir cwd directory working_directory path"

func (f *finder) shellTool() {
	if dir := f.text(workdir); dir != "" {
		f.place.Cwd = f.place.Resolve(dir)
	}
	command := f.arg("command")
	if text, isText := f.call.Args.(string); isText {
		command = text
	}
	switch command := command.(type) {
	case string:
		if strings.EqualFold(f.call.Tool, "PowerShell") {
			f.commands(shell.ParsePowerShell(command, f.place))
		} else {
			f.script(command)
		}
	case []any:
		var argv []string
		for _, word := range command {
			argv = append(argv, jsonv.Name(word))
		}
		f.commands(shell.ParseArgv(argv, f.place))
	}
}

// Script returns what a call of a shell tool runs, with the folder that it names for that, or "".
func Script(call *event.Event) string {
	if !alias.IsShell(call.Tool) {
		return ""
	}
	f := finder{call: call}
	script := f.text("command")
	if dir := f.text(workdir); dir != "" && script != "" {
		return "cd " + dir + "; " + script
	}
	return script
}

// typed takes what is sent to a running program for a script, since that program may be a shell.
func (f *finder) typed() { f.script(f.text("chars input")) }

func (f *finder) readTool() {
	first := number(f.arg("offset start_line"))
	last := number(f.arg("limit end_line head tail"))
	if lines, _ := f.arg("view_range").([]any); len(lines) == 2 {
		first, last = number(lines[0]), number(lines[1])
	}
	f.loadResult()
	// A read that has ended before its limit has had all of the file.
	reachedEnd := last <= 0 || f.call.Result != nil && strings.Count(strings.TrimSpace(printed(f.call)), "\n")+1 < last
	cut, _ := jsonv.Get(f.call.Result, "truncated")
	f.read(File{Path: f.path(), By: "read_file", Whole: first <= 1 && reachedEnd && cut != true})
}

func number(v any) int {
	n, _ := strconv.Atoi(jsonv.Name(v))
	return n
}

func (f *finder) writeTool() {
	content := f.arg("content text")
	_, literal := content.(string)
	appends := f.arg("append") == true || oneOf(f.text("mode"), "a append")
	f.write(File{Path: f.path(), By: "write_file", Whole: !appends, Literal: literal, Added: textOf(content)})
}

func (f *finder) editTool() {
	edits, _ := f.arg("edits").([]any)
	if len(edits) == 0 {
		edits = []any{f.call.Args}
	}
	for _, edit := range edits {
		added := f.member(edit, "new_string new_text newText insert_text code_edit diff content")
		removed := f.member(edit, "old_string old_text oldText")
		path := cmp.Or(f.path(), textOf(f.member(edit, "path")), unknown)
		if added != nil || path != unknown {
			f.write(File{Path: path, By: "edit_file", Literal: added != nil, Added: textOf(added), Removed: textOf(removed)})
		}
	}
}

// patchTool takes a bare hunk for an edit of the file that is named beside it.
func (f *finder) patchTool() {
	f.patch(textOf(f.call.Args))
	if len(f.Writes)+len(f.Deletes) == 0 && f.path() != "" {
		f.editTool()
	}
}

// unknown stands for a path that the call does not give, as it does in a script.
const unknown = "$(…)"

func (f *finder) notebookTool() {
	f.write(File{Path: f.path(), By: "edit_file", Literal: true, Added: f.text("new_source new_string"), Removed: f.text("old_string")})
}

func (f *finder) editorTool() {
	switch f.text("command") {
	case "view":
		f.readTool()
	case "create", "write":
		f.writeTool()
	default:
		f.editTool()
	}
}

func (f *finder) deleteTool() {
	recursive := f.arg("recursive") == true || strings.HasSuffix(f.call.Tool, "directory")
	f.delete(File{Path: f.path(), By: "delete_file", Whole: true, Recursive: recursive})
}

func (f *finder) moveTool() {
	f.write(File{Path: f.text("source"), By: "mv"})
	f.write(File{Path: f.text("destination"), By: "mv", Whole: true})
}

var address = regexp.MustCompile(`https?://[^\s"'<>)]+`)

// fetchTool also looks in the prompt, which is where Gemini CLI has its addresses.
func (f *finder) fetchTool() {
	targets := address.FindAllString(f.text("prompt"), 20)
	if target := f.text("url"); target != "" {
		targets = []string{target}
	}
	for _, target := range targets {
		f.request(cmp.Or(f.text("method"), "GET"), target, f.text("body"), "web_fetch")
	}
}

var (
	takesSQLAsText = regexp.MustCompile(`(?i)search|grep|explain|lint|format|validate`)
	namesShell     = regexp.MustCompile(`(?i)bash|shell|pwsh|terminal|` +
		`^(ssh|remote)?[_-]?(run|exec|execute|start)[_-]?(command|cmd|process)?$`)
	namesMethod = regexp.MustCompile(`(?i)^(?:http|api|rest|requests?)[_.-]?(get|post|put|patch|delete|head)$`)
)

// otherTool goes by the arguments of a tool that it does not know.
func (f *finder) otherTool(name string) {
	if _, isText := f.arg("command").(string); isText && namesShell.MatchString(name) {
		f.shellTool()
		return
	}
	if scripts := f.arg("sql statements queries"); scripts != nil && !takesSQLAsText.MatchString(name) {
		database := f.text("database db")
		if strings.HasPrefix(f.call.Agent, "copilot") && oneOf(f.call.Tool, "sql session_store_sql") {
			database = ":memory:" // the session's own notes
		}
		for _, script := range jsonv.Walk(scripts) {
			text, _ := script.(string)
			f.sql(text, database, "run_sql")
		}
	}
	if target := f.text("url uri endpoint"); target != "" {
		method := f.text("method")
		if found := namesMethod.FindStringSubmatch(name); found != nil {
			method = found[1]
		}
		if method != "" {
			f.request(method, target, f.text("body data json"), "web_fetch")
		}
	}
}
