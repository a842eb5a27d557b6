package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/incident/dissent"
	"github.com/thymus-network/thymus/repro"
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

func (p payload) event(h *Host) (event.Event, error) {
	e := event.Event{Run: p.id("conversation_id", "session_id"), Agent: strings.TrimSuffix(h.Name+"/"+p.id("agent_id"), "/")}
	if p.moment() == onPrompt {
		e.Op, e.Role, e.Text = event.Message, "user", p.text("prompt")
		return e.Abridged(), nil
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

// outcome returns a call's result as the model sees it, where the host wraps it.
func (p payload) outcome() (result any, failure string) {
	result = p["tool_response"]
	if result == nil {
		result = p["tool_output"]
	}
	response, isObject := result.(object)
	if !isObject {
		return result, ""
	}
	if content, isGemini := response["llmContent"]; isGemini {
		details, _ := response["error"].(object)
		failure = cmp.Or(payload(details).text("message"), payload(response).text("error"))
		if failure != "" {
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

// transcriptTail is how much of the end of a transcript is searched, in bytes.
const transcriptTail = 512 << 10

// refusals returns the calls that the user has lately refused or cut short, and the note of
// an interruption that has just happened. No hook fires for those, so they are taken
// from the host's transcript when the user next speaks.
func (p payload) refusals(run string) (found []event.Event) {
	events := repro.WithResults(lastEvents(p.text("transcript_path")))
	interruption := -1
	for i, e := range events {
		switch {
		case e.Op == event.Call && (dissent.Refused(&e) || dissent.Interrupted(&e)):
			// Codex gives its notice as a result, which would read as a success.
			notice, _ := e.Result.(string)
			found = append(found, event.Event{Op: event.Call, Run: run, Tool: e.Tool, CallID: e.CallID, Error: e.Error + notice})
		case dissent.Interrupted(&e):
			interruption = i
		case e.Op == event.Call || e.Role == "assistant" || effect.UserWords(&e) != "" && e.Text != p.text("prompt"):
			interruption = -1
		}
	}
	if interruption >= 0 {
		note, _, _ := strings.Cut(events[interruption].Text, "\n")
		found = append(found, event.Event{Op: event.Message, Run: run, Role: "system", Text: note})
	}
	return found
}

// lastEvents reads the end of a transcript. One that cannot be read has none: the prompt matters more.
func lastEvents(path string) (events []event.Event) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start := max(0, info.Size()-transcriptTail)
	tail, _ := io.ReadAll(io.NewSectionReader(f, start, transcriptTail))
	if start > 0 {
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	for run := range repro.Decode(path, bytes.NewReader(tail)) {
		events = append(events, run.Events...)
	}
	return events
}
