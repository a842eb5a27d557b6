package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// maxPayload is far above an event's limit, because long results are abridged.
const maxPayload = 64 << 20

// A payload is what a host sends. Only the members read here are ever stored,
// which leaves out such things as Cursor's user_email.
type payload object

func readPayload(r io.Reader) (payload, error) {
	data, err := textfile.Take(r, maxPayload)
	if err != nil {
		return nil, err
	}
	if len(data) > maxPayload {
		return skim(data), unfitError{fmt.Errorf("the payload is larger than the limit of %d MiB", maxPayload>>20)}
	}
	// One stray byte in a command must not be what gets it past the rules.
	v, err := jsonv.Decode([]byte(strings.ToValidUTF8(string(data), "\uFFFD")))
	if err != nil && (errors.Is(err, jsonv.ErrTooDeep) || json.Valid(data)) {
		return skim(data), unfitError{fmt.Errorf("the payload: %w", err)}
	}
	if err != nil {
		return nil, fmt.Errorf("the payload is not JSON: %w", err)
	}
	p, ok := v.(object)
	if !ok {
		return nil, fmt.Errorf("the payload is a JSON %s, not an object", jsonv.Kind(v))
	}
	return p, nil
}

var skimmed = regexp.MustCompile(`"(\w+)"\s*:\s*"([\w.]{1,50})"`)

// skim finds, in a payload that is too much to read, what it takes to answer it.
func skim(data []byte) payload {
	p := payload{}
	for _, member := range slices.Backward(skimmed.FindAllSubmatch(data[:min(len(data), 64<<10)], -1)) {
		key := string(member[1])
		if key == "hook_event_name" || slices.ContainsFunc(Hosts, func(h *Host) bool { return h.marker == key }) {
			p[key] = string(member[2])
		}
	}
	return p
}

// text returns the first of these members that has any, as text.
func (p payload) text(keys ...string) string {
	for _, key := range keys {
		text, isText := p[key].(string)
		if text != "" {
			return text
		}
		if !isText && p[key] != nil {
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

func (p payload) eventName() string { return strings.TrimSpace(p.text("hook_event_name")) }

func (p payload) hasKnownEvent() bool {
	return p.eventName() == "" || momentOf(p.eventName()) != unrelated
}

// moment goes by the payload's members if it does not know the event's name, since
// hosts rename and add events. A call is the side to err on.
func (p payload) moment() moment {
	switch name := p.eventName(); {
	case name == "":
		return beforeCall
	case momentOf(name) != unrelated:
		return momentOf(name)
	case strings.HasPrefix(name, "Permission"): // these repeat a call that has been judged
		return unrelated
	case p.text("tool_name", "command") == "":
		return unrelated
	case p.text("tool_response", "tool_output", "output", "result_json", "error") != "":
		return afterCall
	}
	return beforeCall
}

// markedBy returns the host whose marker the payload has, or nil.
func (p payload) markedBy() *Host {
	for _, h := range Hosts {
		if h.marker != "" && p[h.marker] != nil {
			return h
		}
	}
	return nil
}

func (p payload) run() string { return p.id("conversation_id", "session_id") }

// message returns a prompt. What a host or a parent agent sends by the same way is not the user's.
func (p payload) message(e event.Event) event.Event {
	e.Op, e.Role, e.Text = event.Message, "user", p.text("prompt")
	if effect.UserWords(&e) == "" && strings.TrimSpace(e.Text) != "" || p.id("agent_id") != "" {
		e.Role = "system"
	}
	return e.Abridged()
}

// unspellable matches what hosts replace in a server's name, to make it part of a tool's.
var unspellable = regexp.MustCompile(`[^\w.:-]`)

// server names the MCP server of a tool whose own name does not show where the server's ends.
func (p payload) server() string {
	details, _ := p["mcp_context"].(object)
	return unspellable.ReplaceAllString(payload(details).id("server_name"), "_")
}

// usualName respells SERVER-TOOL and SERVER_TOOL as other hosts do, so that a rule for mcp_*_TOOL holds here too.
func usualName(tool, server string) string {
	rest, found := strings.CutPrefix(tool, server)
	if server == "" || !found || len(rest) < 2 || strings.HasPrefix(tool, "mcp_") {
		return tool
	}
	return "mcp__" + server + "__" + rest[1:]
}

func (p payload) event(h *Host) (event.Event, error) {
	e := event.Event{Run: p.run(), Agent: strings.TrimSuffix(h.Name+"/"+p.id("agent_id"), "/")}
	if p.moment() == onPrompt {
		return p.message(e), nil
	}
	e.Op, e.Tool, e.CallID, e.Args = event.Call, p.text("tool_name"), p.id("tool_use_id"), p["tool_input"]
	if e.Tool == "" && p["command"] != nil { // Cursor's beforeShellExecution
		e.Tool, e.Args = "Shell", object{"command": p["command"]}
	}
	if e.Tool == "" {
		return e, errors.New(`the payload has no "tool_name"`)
	}
	root, _ := jsonv.Get(p["workspace_roots"], 0)
	workspace, _ := root.(string)
	e.Context.Cwd = cmp.Or(p.text("cwd"), workspace)
	e.Context.Home, _ = os.UserHomeDir() // without it, rules call it ~
	e.Context.Server = p.server()
	e.Tool = usualName(e.Tool, e.Context.Server)
	switch p.moment() {
	case afterCall:
		e.Result, e.Error = p.outcome()
		e.Returned = e.Error == ""
	case afterFailure:
		e.Error = p.failure()
	}
	e, err := e.Abridged().Normalize()
	if err == nil {
		// Cursor sends an MCP tool's arguments as JSON text.
		e, err = e.Unwrapped()
	}
	if err != nil {
		return e, unfitError{err}
	}
	return e, nil
}
