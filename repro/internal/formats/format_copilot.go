package formats

import (
	"cmp"
	"regexp"

	"github.com/thymus-network/thymus/statecore/event"
)

// copilot reads the events of GitHub Copilot CLI's sessions. Each subagent has a run of its own.
type copilot struct {
	sessions
	session, cwd string
	calls        map[string]copilotCall // by id, until they are complete
}

// A copilotCall says where a call's event is.
type copilotCall struct {
	run   *transcript
	index int
}

func newCopilot() reader { return &copilot{calls: map[string]copilotCall{}} }

// copilotBookkeeping starts the names of the events that hold no call of the agent's.
var copilotBookkeeping = []string{
	"session.", "hook.", "assistant.", "permission.", "subagent.", "skill.", "user_input.", "elicitation.", "external_tool.", "command",
	"mcp.", "model.", "sampling.", "exit_plan_mode.", "auto_mode_switch.", "pending_messages.", "capabilities.",
	"tool.execution_partial_result", "tool.execution_progress", "tool.user_requested",
}

func (c *copilot) add(rec record) ([]event.Run, error) {
	line, err := rec.object()
	if err != nil {
		return nil, errUnknownRecord
	}
	kind, data := line.kind(), objectOf(line["data"])
	switch kind {
	case "session.start":
		c.session, c.cwd = shared(data["sessionid"]), shared(objectOf(data["context"])["cwd"])
	case "session.resume", "session.context_changed":
		c.cwd = cmp.Or(shared(objectOf(data["context"])["cwd"]), shared(data["cwd"]), c.cwd)
	}
	agent := cmp.Or(shared(line["agentid"]), shared(data["parenttoolcallid"]))
	t := c.named(join("/", c.session, agent))
	t.agent, t.cwd, t.now = join("/", "copilot-cli", agent), c.cwd, moment(line["timestamp"])
	return nil, c.event(t, kind, data)
}

func (c *copilot) event(t *transcript, kind string, data object) error {
	switch kind {
	case "user.message":
		if source := data.text("source"); source != "" && source != "user" { // such as a skill's text
			return t.tell("system", data.text("content"))
		}
		return t.tell("user", data.text("content"))
	case "system.message", "system.notification":
		return t.tell("system", data.text("content"))
	case "abort":
		return t.tell("system", "interrupted: "+data.text("reason"))
	case "assistant.message":
		if err := t.tell("assistant", data.text("content")); err != nil {
			return err
		}
		return each(data.list("toolrequests"), func(request object) error { return c.request(t, request) })
	case "tool.execution_start":
		return c.request(t, data)
	case "tool.execution_complete":
		id := data.text("toolcallid")
		t = cmp.Or(c.calls[id].run, t)
		delete(c.calls, id)
		return t.result(id, copilotOutcome(data))
	}
	if !hasPrefix(kind, copilotBookkeeping) {
		return errUnknownRecord
	}
	return nil
}

// request adds a call, which is told of when the model asks for it, and again if it starts.
func (c *copilot) request(t *transcript, data object) error {
	id := data.text("toolcallid")
	made, known := c.calls[id]
	if !known || id == "" {
		asked := call{id: id, tool: data.text("toolname", "name"), args: unwrapArgs(data["arguments"])}
		if patch, isText := asked.args.(string); isText && asked.tool == codexPatch {
			asked.args = map[string]any{"command": patch} // as the hook records it
		}
		if err := t.call(asked); err != nil {
			return err
		}
		made = copilotCall{t, len(t.events) - 1}
		c.calls[id] = made
	}
	if data["mcpservername"] == nil || data["mcptoolname"] == nil {
		return nil
	}
	renamed := made.run.events[made.index]
	renamed.Tool = mcpName(data.text("mcpservername"), data.text("mcptoolname"))
	renamed, err := renamed.Normalize()
	if err != nil {
		return err
	}
	made.run.events[made.index] = renamed
	return nil
}

// copilotExit ends a shell's output. Its id differs each time.
var copilotExit = regexp.MustCompile(`\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*$`)

func copilotOutcome(data object) outcome {
	told := objectOf(data["result"]).text("content")
	if data["success"] == false {
		return outcome{text: cmp.Or(objectOf(data["error"]).text("message"), data.text("error"), told), failed: true}
	}
	return exited(submatch(copilotExit, told), copilotExit.ReplaceAllString(told, ""))
}
