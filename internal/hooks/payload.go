package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/internal/textfile"
	"github.com/thymus-network/thymus/statecore/event"
)

// maxPayload is far above an event's limit, because long results are abridged.
const maxPayload = 64 << 20

// A payload is what a host sends. Only the members read here are ever stored,
// which leaves out such things as Cursor's user_email.
type payload object

func readPayload(r io.Reader) (payload, error) {
	data, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), maxPayload+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxPayload {
		return nil, fmt.Errorf("the payload is larger than the limit of %d MiB", maxPayload>>20)
	}
	// One stray byte in a command must not be what gets it past the rules.
	v, err := jsonv.Decode([]byte(strings.ToValidUTF8(string(data), "\uFFFD")))
	if err != nil {
		return nil, fmt.Errorf("the payload is not JSON: %w", err)
	}
	p, ok := v.(object)
	if !ok {
		return nil, fmt.Errorf("the payload is a JSON %s, not an object", jsonv.Kind(v))
	}
	return p, nil
}

// text returns the first of these members that has any, as text.
func (p payload) text(keys ...string) string {
	for _, key := range keys {
		if text, isText := p[key].(string); text != "" {
			return text
		} else if !isText && p[key] != nil {
			return string(jsonv.Encode(p[key]))
		}
	}
	return ""
}

// id gives a digest for one that could not be stored, which is no reason to leave a call unjudged.
func (p payload) id(keys ...string) string {
	const longest = 1000
	id := p.text(keys...)
	if len(id) <= longest && !strings.Contains(id, "\x00") {
		return id
	}
	return fmt.Sprintf("%.16x", blake3.Sum256([]byte(id)))
}

// moment takes a payload that names no event for a call: that is the side to err on.
func (p payload) moment() moment {
	if name := p.text("hook_event_name"); name != "" {
		return momentOf(strings.TrimSpace(name))
	}
	return beforeCall
}

// fromCursor is true also when Cursor runs the hooks that it finds in Claude Code's settings.
func (p payload) fromCursor() bool { return p["cursor_version"] != nil }

func (p payload) event(h *Host) (event.Event, error) {
	e := event.Event{Run: p.id("conversation_id", "session_id"), Agent: strings.TrimSuffix(h.Name+"/"+p.id("agent_id"), "/")}
	if p.moment() == onPrompt {
		e.Op, e.Role, e.Text = event.Message, "user", p.text("prompt")
		return e.Abridged(), nil
	}
	e.Op, e.Tool, e.CallID, e.Args = event.Call, p.text("tool_name"), p.id("tool_use_id"), p["tool_input"]
	if e.Tool == "" {
		return e, errors.New(`the payload has no "tool_name"`)
	}
	// Cursor sends an MCP tool's arguments as JSON text.
	if args, ok := jsonv.Embedded(p.text("tool_input")); ok && h == cursor {
		e.Args = args
	}
	root, _ := jsonv.Get(p["workspace_roots"], 0)
	workspace, _ := root.(string)
	e.Context.Cwd = cmp.Or(p.text("cwd"), workspace)
	e.Context.Home, _ = os.UserHomeDir() // without it, rules call it ~
	switch p.moment() {
	case afterCall:
		e.Result, e.Error = p.outcome()
		e.Returned = e.Error == ""
	case afterFailure:
		e.Error = cmp.Or(p.text("error", "error_message", "failure_type"), "failed")
		// These words mark a call that may have taken effect all the same.
		if p["is_interrupt"] == true {
			e.Error = "interrupted: " + e.Error
		} else if p["failure_type"] == "timeout" {
			e.Error = "timeout: " + e.Error
		}
	}
	return e.Abridged().Normalize()
}

// outcome returns a call's result as the model sees it, where the host wraps it.
func (p payload) outcome() (result any, failure string) {
	if result = p["tool_response"]; result == nil {
		result = p["tool_output"]
	}
	response, isObject := result.(object)
	if !isObject {
		return result, ""
	}
	if content, isGemini := response["llmContent"]; isGemini {
		details, _ := response["error"].(object)
		if failure = cmp.Or(payload(details).text("message"), payload(response).text("error")); failure != "" {
			return nil, failure
		}
		return content, ""
	}
	if response["isError"] == true { // an MCP result
		return nil, cmp.Or(payload(response).text("content"), "failed")
	}
	if content, found := jsonv.Get(response, "file", "content"); found {
		return content, ""
	}
	// Claude Code adds a copy of the whole file to each edit.
	response = maps.Clone(response)
	delete(response, "originalFile")
	return response, ""
}
