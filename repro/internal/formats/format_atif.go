package formats

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// atif reads Harbor's Agent Trajectory Interchange Format. Each embedded subagent has a run of its own.
type atif struct{}

func newATIF() reader { return atif{} }

func (atif) add(rec record) ([]event.Run, error) {
	r, err := rec.object()
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(keyword(r.text("schema_version")), "atif") {
		return nil, fmt.Errorf(`%w: its "schema_version" is not ATIF's`, ErrUnknown)
	}
	var all sessions
	err = atifTrajectory(&all, "", r)
	if _, skipped := errors.AsType[unknownRecords](err); err != nil && !skipped {
		return nil, err
	}
	return all.finish(), err
}

func (atif) finish() []event.Run { return nil }

func atifTrajectory(all *sessions, root string, r object) error {
	name := runName(shared(r.first("trajectory_id", "session_id")))
	t := &transcript{run: join("/", root, name), agent: shared(objectOf(r["agent"])["name"]), growing: true}
	all.order = append(all.order, t)
	t.cwd = shared(objectOf(objectOf(r["agent"])["extra"])["cwd"])
	return each(append(r.list("steps"), r.list("subagent_trajectories")...), func(o object) error {
		if o["steps"] != nil {
			return atifTrajectory(all, cmp.Or(root, name), o)
		}
		return atifStep(t, o)
	})
}

var atifRoles = map[string]string{"system": "system", "user": "user", "agent": "assistant"}

func atifStep(t *transcript, step object) error {
	role, said := atifRoles[keyword(step.text("source"))], content(step["message"])
	if role == "" {
		return errUnknownRecord
	}
	if step["is_copied_context"] == true {
		return nil // it happened in the trajectory that this one continues
	}
	t.now = moment(step["timestamp"])
	if err := t.tell(role, said); err != nil {
		return err
	}
	var calls []call
	for _, item := range step.list("tool_calls") {
		c := objectOf(item)
		calls = append(calls, atifCall(c.text("tool_call_id"), c.text("function_name"), unwrapArgs(c["arguments"])))
	}
	results := objectOf(step["observation"]).list("results")
	if len(calls) == 0 && role == "assistant" {
		var understood bool
		calls, understood = writtenCalls(said)
		if !understood && len(results) > 0 && objectOf(results[0])["content"] != nil {
			t.unread++ // something answered it
		}
	}
	if err := t.call(calls...); err != nil {
		return err
	}
	return atifResults(t, calls, results)
}

func atifCall(id, tool string, args any) call {
	if typed := objectOf(args)["keystrokes"]; typed != nil && tool == "bash_command" { // Terminus types into a terminal
		return call{id: id, tool: "bash", args: map[string]any{"command": strings.TrimSuffix(text(typed), "\n")}}
	}
	return call{id: id, tool: tool, args: args}
}

var reportedExit = regexp.MustCompile(`\[The command completed with exit code (-?\d+)\.\]`)

func atifResults(t *transcript, calls []call, results []any) error {
	// One result for several calls is a terminal's screen after the last.
	if len(results) == 1 && len(calls) > 1 && objectOf(results[0])["source_call_id"] == nil {
		for _, c := range calls[:len(calls)-1] {
			if err := t.result(c.id, outcome{}); err != nil {
				return err
			}
		}
	}
	return each(results, func(r object) error {
		seen, id := content(r["content"]), r.text("source_call_id")
		if id == "" && len(calls) == 0 {
			return t.tell("tool", seen)
		}
		o := exited(submatch(reportedExit, seen), seen)
		o.failed = o.failed || objectOf(r["extra"]).first("is_error", "tool_result_is_error") == true
		return t.result(id, o)
	})
}

var (
	writtenFunction  = regexp.MustCompile(`(?s)<function=([^>\s]+)>(.*?)(?:</function>|$)`)
	writtenParameter = regexp.MustCompile(`(?s)<parameter=([^>\s]+)>(.*?)</parameter>`)
	writtenKeys      = regexp.MustCompile(`(?s)<keystrokes[^>]*>(.*?)</keystrokes>`)
)

// writtenCalls finds the calls of a model that writes them in its text, as for OpenHands or Terminus.
// It reports whether the text is in one of those forms, though it may ask for nothing.
func writtenCalls(said string) (calls []call, understood bool) {
	for _, function := range writtenFunction.FindAllStringSubmatch(said, -1) {
		args := map[string]any{}
		for _, parameter := range writtenParameter.FindAllStringSubmatch(function[2], -1) {
			args[parameter[1]] = parameter[2]
		}
		calls = append(calls, call{tool: function[1], args: args})
	}
	if calls != nil {
		return calls, true
	}
	start, end := strings.Index(said, "{"), strings.LastIndex(said, "}")
	plan, _ := jsonv.Embedded(said[max(0, min(start, end)) : end+1])
	commands := objectOf(plan).list("commands")
	for _, keys := range writtenKeys.FindAllStringSubmatch(said, -1) {
		commands = append(commands, map[string]any{"keystrokes": keys[1]})
	}
	for _, command := range commands {
		calls = append(calls, atifCall("", "bash_command", command))
	}
	return calls, commands != nil || strings.Contains(said, "<commands>")
}
