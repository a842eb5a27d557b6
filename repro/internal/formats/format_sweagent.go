package formats

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/statecore/event"
)

// sweRun reads a trajectory of SWE-agent. Each step's action is text for a shell, in which its own tools are commands.
func sweRun(rec record) (event.Run, error) {
	r, err := rec.object()
	if err != nil {
		return event.Run{}, err
	}
	t := transcript{agent: "swe-agent", growing: true}
	if err := t.tell("user", sweTask(r.list("history"))); err != nil {
		return event.Run{}, err
	}
	var state object
	for i, item := range r.list("trajectory") {
		step := objectOf(item)
		if step["action"] == nil {
			return event.Run{}, fmt.Errorf(`step %d of SWE-agent's "trajectory" has no "action"`, i+1)
		}
		// Older releases give the state before the step, as text. Later ones give it after.
		if before, isText := step["state"].(string); isText || state == nil {
			state = objectOf(unwrapArgs(cmp.Or(before, step.text("state"))))
		}
		if err := sweStep(&t, step, state); err != nil {
			return event.Run{}, fmt.Errorf("step %d: %w", i+1, err)
		}
		if after := objectOf(step["state"]); after != nil {
			state = after
		}
	}
	if len(t.events) == 0 {
		return event.Run{}, noRuns("SWE-agent")
	}
	return t.runs()[0], nil
}

func sweTask(history []any) string {
	for _, item := range history {
		m := objectOf(item)
		if m.text("role") == "user" && m["is_demo"] != true {
			return content(m["content"])
		}
	}
	return ""
}

var sweRefusal = regexp.MustCompile(`^(Your proposed edit has introduced new syntax error|` +
	`No replacement was performed|Your edit was not applied)`)

func sweStep(t *transcript, step, state object) error {
	if err := t.tell("assistant", step.text("thought")); err != nil {
		return err
	}
	action := strings.TrimSpace(step.text("action"))
	if action == "" {
		return nil // the run was ended for it
	}
	c, isOwn := sweTool(action, shared(state["open_file"]))
	if !isOwn {
		c = call{tool: "bash", args: map[string]any{"command": action}}
	}
	c.cwd = shared(state["working_dir"])
	seen := step.text("observation")
	return t.complete(c, outcome{text: seen, failed: isOwn && sweRefusal.MatchString(seen)})
}

// sweTools lists the names of each tool's arguments, in order.
var sweTools = map[string][]string{
	"str_replace_editor": {"command", "path"}, "open": {"path", "line"}, "create": {"path"}, "filemap": {"path"},
	"edit": {"old_string", "new_string", "replace_all"}, "insert": {"new_string", "line"},
	"goto": {"line"}, "scroll_up": nil, "scroll_down": nil, "submit": {"answer"},
	"find_file": {"name", "path"}, "search_dir": {"pattern", "path"}, "search_file": {"pattern", "path"},
}

var sweLineEdit = regexp.MustCompile(`(?s)^edit (\d+:\d+)[^\n]*\n(.*?)\n?end_of_edit$`)

// sweTool reads an action that is nothing but the use of one of SWE-agent's own tools.
func sweTool(action, openFile string) (c call, ok bool) {
	args := map[string]any{}
	if edit := sweLineEdit.FindStringSubmatch(action); edit != nil && !strings.Contains(edit[2], "\nend_of_edit\n") {
		return call{tool: "edit", args: map[string]any{"path": openFile, "lines": edit[1], "new_string": edit[2]}}, true
	}
	c = call{tool: strings.Fields(action)[0], args: args}
	names, known := sweTools[c.tool]
	if !known {
		return c, false
	}
	words := plainWords(action)
	if words == nil {
		return c, false
	}
	if c.tool == "edit" || c.tool == "insert" {
		args["path"] = openFile
	}
	if c.tool == "edit" && len(words) == 2 { // this one rewrites all that is shown
		names = []string{"new_string"}
	}
	for rest := words[1:]; len(rest) > 0; rest = rest[1:] {
		option, isOption := strings.CutPrefix(rest[0], "--")
		switch {
		case len(names) > 0:
			args[names[0]], names = rest[0], names[1:]
		case option == "view_range" && len(rest) > 2:
			args[option], rest = rest[1]+" "+rest[2], rest[2:]
		case isOption && len(rest) > 1:
			args[option], rest = rest[1], rest[1:]
		default:
			return c, false
		}
	}
	return c, true
}

// maxNesting bounds the brackets of an action that is parsed, as the parser has no limit of its own.
const maxNesting = 10_000

// plainWords returns the words of a lone command in which nothing is expanded or redirected, or else nil.
func plainWords(command string) (words []string) {
	if strings.Count(command, "(")+strings.Count(command, "{") > maxNesting || len(command) > event.MaxSize/16 {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 || len(file.Stmts[0].Redirs) > 0 {
		return nil
	}
	simple, isSimple := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !isSimple {
		return nil
	}
	for _, word := range simple.Args {
		plain, ok := plainText(word.Parts)
		if !ok {
			return nil
		}
		words = append(words, plain)
	}
	return words
}

var shellEscape = regexp.MustCompile("\\\\([\\\\\"'$` ])")

func plainText(parts []syntax.WordPart) (string, bool) {
	var plain strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			plain.WriteString(shellEscape.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			plain.WriteString(part.Value)
		case *syntax.DblQuoted:
			inner, ok := plainText(part.Parts)
			if !ok {
				return "", false
			}
			plain.WriteString(inner)
		default:
			return "", false
		}
	}
	return plain.String(), true
}
