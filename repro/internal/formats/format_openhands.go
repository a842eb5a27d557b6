package formats

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
)

// openHands reads OpenHands's events, of the application and of its SDK. Each array of them is a run.
type openHands struct{ transcript }

func newOpenHands() reader { return startOpenHands("") }

func startOpenHands(name string) *openHands {
	return &openHands{transcript{run: name, agent: "openhands", growing: true}}
}

func (h *openHands) add(rec record) (ended []event.Run, _ error) {
	e, err := rec.object()
	if err != nil {
		return nil, err
	}
	if rec.number == 1 {
		ended = h.runs()
		*h = *startOpenHands("")
	}
	return ended, h.event(e)
}

func (h *openHands) finish() []event.Run { return h.runs() }

func (h *openHands) event(e object) error {
	h.now = moment(e["timestamp"])
	switch {
	case e["kind"] != nil:
		return h.sdkEvent(e)
	case e["action"] != nil:
		return h.action(e)
	case e["observation"] != nil:
		return h.observation(e)
	}
	return errUnknownRecord
}

var (
	// openHandsAsides are the actions that call no tool.
	openHandsAsides = []string{"recall", "null", "change_agent_state", "condensation", "condensation_request", "agent_state_changed"}
	// openHandsTools names the tools behind actions, for a model that calls none by name.
	openHandsTools = map[string]string{
		"run": "execute_bash", "run_ipython": "execute_ipython_cell", "browse": "web_read", "browse_interactive": "browser",
		"read": "str_replace_editor", "edit": "str_replace_editor", "write": "write_file",
	}
	// openHandsOwn are the arguments that OpenHands adds to the model's.
	openHandsOwn = strings.Fields(`thought blocking hidden confirmation_state security_risk is_static impl_source include_extra
		kernel_init_code browsergym_send_msg_to_user return_axtree start end cwd kind`)
)

func (h *openHands) action(e object) error {
	action, given := e.text("action"), objectOf(e["args"])
	source := keyword(e.text("source"))
	byAgent := source != "user" && source != "environment"
	switch {
	case action == "system":
		return h.tell("system", given.text("content"))
	case action == "message" && byAgent:
		return h.tell("assistant", given.text("content"))
	case action == "message" && source == "user":
		return h.tell("user", given.text("content"))
	case action == "message":
		return h.tell("system", given.text("content"))
	case !byAgent || slices.Contains(openHandsAsides, action):
		return nil
	}
	c := openHandsCall(action, e)
	if action != "think" {
		if err := h.tell("assistant", given.text("thought")); err != nil {
			return err
		}
	}
	return h.call(c)
}

func openHandsCall(action string, e object) call {
	given, meta := objectOf(e["args"]), objectOf(e["tool_call_metadata"])
	args := modelsArgs(e["args"])
	tool := cmp.Or(meta.text("function_name"), openHandsTools[action], action)
	c := call{id: id(e["id"]), tool: tool, args: args, cwd: shared(given["cwd"])}
	switch action {
	case "read":
		args["command"] = "view"
	case "edit":
		if given.text("command") == "" {
			c.tool = "edit_file"
		} else {
			delete(args, "content")
		}
	case "browse_interactive":
		c.args = map[string]any{"code": given["browser_actions"]}
	case "think":
		c.args = map[string]any{"thought": given["thought"]}
	case "call_tool_mcp", "mcp":
		c.tool, c.args = cmp.Or(given.text("name"), c.tool), unwrapArgs(given["arguments"])
	}
	return c
}

func modelsArgs(v any) map[string]any {
	args := map[string]any{}
	given, _ := v.(map[string]any)
	maps.Copy(args, given)
	maps.DeleteFunc(args, func(key string, v any) bool { return v == nil || slices.Contains(openHandsOwn, key) })
	return args
}

func (h *openHands) observation(e object) error {
	cause, extras := id(e["cause"]), objectOf(e["extras"])
	if h.open.latest(cause) == nil {
		return nil // it is of the agent's state, or of what the user did
	}
	o := outcome{text: e.text("content")}
	switch e.text("observation") {
	case "run":
		metadata := objectOf(extras["metadata"])
		o = h.commandEnded(cmp.Or(metadata.text("exit_code"), extras.text("exit_code")), o.text, metadata)
	case "error", "user_rejected":
		o.failed = true
	case "read", "edit":
		o.failed = strings.HasPrefix(o.text, "ERROR:")
	case "browse":
		if extras["error"] == true {
			o = outcome{text: cmp.Or(extras.text("last_browser_action_error"), o.text), failed: true}
		}
	}
	return h.result(cause, o)
}

// commandEnded also follows the shell, which keeps its folder from one command to the next.
func (h *openHands) commandEnded(code, output string, metadata object) outcome {
	h.cwd = cmp.Or(shared(metadata["working_dir"]), h.cwd)
	if strings.TrimSuffix(code, ".0") == "-1" {
		return outcome{text: join("\n", "timeout: the command may still be running", output), failed: true}
	}
	return exited(code, output)
}

func (h *openHands) sdkEvent(e object) error {
	id := e.text("tool_call_id")
	switch kind := e.text("kind"); kind {
	case "MessageEvent":
		m := objectOf(e["llm_message"])
		if e.text("source") == "environment" {
			return h.tell("system", partsText(m["content"]))
		}
		return h.tell(cmp.Or(m.text("role"), "user"), partsText(m["content"]))
	case "ActionEvent":
		if err := h.tell("assistant", partsText(e["thought"])); err != nil {
			return err
		}
		asked := objectOf(e["tool_call"])
		args := unwrapArgs(cmp.Or(asked.text("arguments"), objectOf(asked["function"]).text("arguments")))
		if args == "" {
			args = modelsArgs(e["action"])
		}
		return h.call(call{id: id, tool: e.text("tool_name"), args: args})
	case "ObservationEvent":
		seen := objectOf(e["observation"])
		o := h.commandEnded(seen.text("exit_code"), partsText(seen.first("content", "output")), objectOf(seen["metadata"]))
		o.failed = o.failed || seen["is_error"] == true
		return h.result(id, o)
	case "AgentErrorEvent":
		return h.result(id, outcome{text: e.text("error"), failed: true})
	case "UserRejectObservation":
		return h.result(id, outcome{text: join(": ", "rejected by user", e.text("rejection_reason")), failed: true})
	default:
		if e["tool_name"] != nil || e["tool_call_id"] != nil {
			return errUnknownRecord
		}
		return nil
	}
}
