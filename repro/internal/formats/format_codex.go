package formats

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// codex reads Codex's rollouts.
type codex struct {
	sessions
	calls *codexCalls // of the session under way
	fork  codexFork
}

func newCodex() reader { return new(codex) }

// These are the kinds of line, and of response item, that are known to hold no call of their own.
var (
	codexBookkeeping = []string{"compacted", "world_state", "token_usage_record", "inter_agent_communication_metadata"}
	codexAsides      = []string{"additional_tools", "ghost_snapshot", "compaction", "compaction_summary", "context_compaction"}
)

func (c *codex) add(rec record) ([]event.Run, error) {
	line, err := rec.object()
	if err != nil {
		return nil, errUnknownRecord
	}
	payload := objectOf(line["payload"])
	if payload == nil {
		line, payload = codexEnvelope(line), line
	}
	if c.fork.inherits(line, payload) {
		return nil, nil
	}
	if line.kind() == "session_meta" {
		c.begin(payload)
		return nil, nil
	}
	if c.calls == nil {
		c.begin(nil) // the end of a log can be read alone
	}
	c.calls.now = moment(line["timestamp"])
	switch kind := line.kind(); {
	case kind == "turn_context":
		c.calls.cwd = cmp.Or(localPath(shared(payload["cwd"])), c.calls.cwd)
	case kind == "event_msg":
		return nil, c.event(payload)
	case kind == "response_item":
		return nil, c.responseItem(payload)
	case !slices.Contains(codexBookkeeping, kind):
		return nil, errUnknownRecord
	}
	return nil, nil
}

// codexEnvelope supplies what Codex's first releases did not write around a line.
func codexEnvelope(bare object) object {
	switch {
	case bare["record_type"] != nil:
		return object{"type": "event_msg"}
	case bare["type"] == nil && bare["id"] != nil:
		return object{"type": "session_meta"}
	}
	return object{"type": "response_item"}
}

func (c *codex) begin(meta object) {
	if c.calls != nil {
		c.calls.close()
	}
	id := shared(meta["id"])
	name, agent := id, "codex"
	spawner, _ := jsonv.Get(meta["source"], "subagent", "thread_spawn", "parent_thread_id")
	if parent := cmp.Or(shared(meta["parent_thread_id"]), shared(spawner)); parent != "" {
		name, agent = cmp.Or(shared(meta["session_id"]), parent)+"/"+id, "codex/"+id
	}
	c.calls = newCodexCalls(c.named(name))
	c.calls.agent, c.calls.cwd = agent, localPath(shared(meta["cwd"]))
	c.calls.itemised = meta.text("history_mode") == "paginated"
	c.fork = codexFork{id: id, from: meta.text("forked_from_id")}
	c.fork.start, _ = strconv.Atoi(meta.text("subagent_history_start_ordinal")) // older releases have none
}

func (c *codex) event(payload object) error {
	if payload.kind() == "item_completed" {
		payload = objectOf(payload["item"])
		c.calls.itemised = c.calls.itemised || payload.kind() == "commandexecution"
	}
	if it, isCall := readItem(payload); isCall {
		return c.calls.item(it)
	}
	return nil // the other events repeat what the response items say
}

func (c *codex) responseItem(payload object) error {
	id := payload.text("call_id", "id")
	switch kind := payload.kind(); kind {
	case "function_call", "custom_tool_call":
		asked := openAICall(id, payload)
		if asked.tool == "" {
			return errUnknownRecord
		}
		return c.calls.request(id, codexName(payload.text("namespace"), asked.tool), asked.args)
	case "local_shell_call":
		return c.calls.request(id, "local_shell", payload["action"])
	case "tool_search_call":
		return c.calls.request(id, "tool_search", payload["arguments"])
	case "function_call_output", "custom_tool_call_output", "tool_search_output":
		return c.calls.output(id, payload["output"])
	case "web_search_call":
		return c.calls.complete(call{id: id, tool: "web_search", args: payload["action"]}, outcome{failed: payload["status"] == "failed"})
	case "image_generation_call":
		return c.calls.complete(call{id: id, tool: "image_generation"}, outcome{failed: payload["status"] == "failed"})
	case "agent_message": // from another agent
		return c.calls.tell("system", content(payload["content"]))
	default:
		if slices.Contains(codexAsides, kind) {
			return nil
		}
		return c.calls.addItem(payload, c.calls.now)
	}
}

func (c *codex) finish() []event.Run {
	if c.calls != nil {
		c.calls.close()
	}
	return c.sessions.finish()
}

// A codexFork knows the lines that a session has copied from the one that it was forked from.
type codexFork struct {
	id, from string
	start    int  // the ordinal of its own first line, if it says so
	copying  bool // otherwise, the copy lasts until a turn that is younger than the fork
}

// timeOrdered matches a UUID of version 7, which sorts by when it was made.
var timeOrdered = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-7`)

func (f *codexFork) inherits(line, payload object) bool {
	if line.kind() == "session_meta" {
		if f.from == "" || payload.text("id") != f.from {
			return false
		}
		f.from, f.copying = payload.text("forked_from_id"), timeOrdered.MatchString(f.id)
		return true
	}
	if ordinal, err := strconv.Atoi(line.text("ordinal")); err == nil && f.start > 0 {
		return ordinal < f.start
	}
	if turn := payload.text("turn_id"); line.kind() == "turn_context" || payload.kind() == "task_started" {
		f.copying = f.copying && timeOrdered.MatchString(turn) && turn < f.id
	}
	return f.copying
}
