package formats

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// An outcome is what came of a call.
type outcome struct {
	text   string
	failed bool
}

func (o outcome) answering(id string) message {
	m := message{role: "tool", callID: id, text: o.text}
	if o.failed {
		m.refusal = cmp.Or(o.text, "error")
	}
	return m
}

// exited is a command's outcome, in Claude Code's words. The code is empty if it is not known.
func exited(code, output string) outcome {
	code = strings.TrimSuffix(code, ".0") // as a table of floats saves it
	if code == "" || code == "0" {
		return outcome{text: output}
	}
	return outcome{text: join("\n", "Exit code "+code, output), failed: true}
}

// The methods below are for a log that has an entry for each thing that happens. They date it t.now.

func (t *transcript) next(m message) error {
	m.time = t.now
	t.turns++
	return t.add(t.turns, m)
}

func (t *transcript) tell(role, text string) error {
	return t.say(message{role: role, text: text, time: t.now})
}

// call adds calls that were asked for together. One with no name is unknown.
func (t *transcript) call(calls ...call) error {
	named := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.tool == "" })
	if err := t.next(message{role: "assistant", calls: named}); err != nil {
		return err
	}
	return unknownRecords(len(calls) - len(named)).orNil()
}

func (t *transcript) result(id string, o outcome) error { return t.next(o.answering(id)) }

func (t *transcript) complete(c call, o outcome) error {
	if err := t.call(c); err != nil {
		return err
	}
	return t.result(c.id, o)
}

func mcpName(server, tool string) string { return "mcp__" + server + "__" + tool }

func isMCP(tool string) bool { return strings.HasPrefix(tool, "mcp__") }

// absolute matches a path from any system, since a log may come from another than this one.
var absolute = regexp.MustCompile(`^([/\\~]|[A-Za-z]:)`)

// within resolves a call's own folder against its session's.
func within(cwd, dir string) string {
	if absolute.MatchString(dir) || dir == "" || cwd == "" {
		return cmp.Or(dir, cwd)
	}
	return path.Join(cwd, dir)
}

// submatch returns a pattern's first group, or "".
func submatch(pattern *regexp.Regexp, s string) string {
	if found := pattern.FindStringSubmatch(s); found != nil {
		return found[1]
	}
	return ""
}
