package event

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// maxName bounds the identifiers that are indexed: runs, tools, types and ids.
const maxName = 1024

var ErrTooLarge = fmt.Errorf("event is larger than the limit of %d MiB", MaxSize>>20)

// Parse reads one event in the native format.
func Parse(data []byte) (Event, error) {
	if len(data) > MaxSize {
		return Event{}, ErrTooLarge
	}
	v, err := jsonv.Decode(data)
	if err != nil {
		return Event{}, err
	}
	return FromValue(v)
}

// FromValue reads an event from decoded JSON. Keys, ops, roles and outcomes may
// be in any letter case, ids may be numbers, and unknown keys are ignored. The
// run and the call id also go by their usual other names, such as run_id. A
// result that is JSON inside a string is parsed; arguments stay as they are.
func FromValue(v any) (Event, error) {
	f, err := newFields(v, "an event")
	if err != nil {
		return Event{}, err
	}
	e := Event{
		Op:      Op(f.word("op")),
		Run:     f.firstText("run", "run_id", "runid", "run-id", "session_id", "sessionid", "conversation_id", "thread_id"),
		Agent:   f.text("agent"),
		Time:    f.time("ts"),
		CallID:  f.firstText("call_id", "callid", "tool_call_id", "tool_use_id"),
		Context: f.context(),
	}
	switch e.Op {
	case Call:
		e.Tool, e.Args = f.text("tool"), f.args()
		e.Result, e.Returned, e.Error = f.result()
	case Result:
		e.Result, _, e.Error = f.result()
		e.Returned = e.Error == "" || e.Result != nil
	case Put:
		e.Type, e.ID, e.Body, e.Tags = f.text("type"), f.text("id"), f.members["body"], f.tags()
	case Delete:
		e.Type, e.ID = f.text("type"), f.text("id")
	case Message:
		e.Role, e.Text = f.word("role"), f.text("text")
	case End:
		e.Outcome = Outcome(f.word("outcome"))
	}
	if f.err != nil {
		return e, f.err
	}
	return e, e.validate()
}

func (e *Event) validate() error {
	switch e.Op {
	case Call:
		if e.Tool == "" {
			return errors.New(`a call needs a "tool"`)
		}
	case Put, Delete:
		if e.Type == "" || e.ID == "" {
			return fmt.Errorf(`a %s needs a "type" and an "id"`, e.Op)
		}
	case End:
		if _, err := ParseOutcome(string(cmp.Or(e.Outcome, Unknown))); err != nil {
			return err
		}
	case Result, Message:
	case "":
		return errors.New(`an event needs an "op": call, result, put, delete, message or end`)
	default:
		return fmt.Errorf("op %.40q is not call, result, put, delete, message or end", e.Op)
	}
	for key, value := range e.Tags {
		if strings.ContainsRune(key+value, 0) {
			return fmt.Errorf("the tag %.40q holds a NUL character", key)
		}
	}
	for _, name := range []string{e.Run, e.Agent, e.CallID, e.Tool, e.Type, e.ID, e.Role} {
		if len(name) > maxName {
			return fmt.Errorf("the name %.40q… is longer than the limit of %d bytes", name, maxName)
		}
		if strings.ContainsRune(name, 0) {
			return fmt.Errorf("the name %.40q holds a NUL character", name)
		}
	}
	return nil
}

// Normalize returns e as it would read back from its own JSON, or the reason
// that it would not.
func (e Event) Normalize() (Event, error) {
	data, err := e.MarshalJSON()
	if err != nil {
		return Event{}, err
	}
	return Parse(data)
}

// Value returns e as decoded JSON, without its empty fields.
func (e *Event) Value() map[string]any {
	m := texts("op", string(e.Op), "run", e.Run, "agent", e.Agent, "call_id", e.CallID,
		"tool", e.Tool, "error", e.Error, "type", e.Type, "id", e.ID,
		"role", e.Role, "text", e.Text, "outcome", string(e.Outcome))
	if !e.Time.IsZero() {
		m["ts"] = e.Time.UTC().Format(time.RFC3339Nano)
	}
	if e.Context != (Context{}) {
		m["context"] = e.Context.Value()
	}
	if e.Args != nil {
		m["args"] = e.Args
	}
	if e.Returned || e.Result != nil {
		m["result"] = e.Result
	}
	if e.Body != nil {
		m["body"] = e.Body
	}
	if len(e.Tags) > 0 {
		tags := make(map[string]any, len(e.Tags))
		for key, value := range e.Tags {
			tags[key] = value
		}
		m["tags"] = tags
	}
	return m
}

// texts makes an object of the key and text pairs whose text is not empty.
func texts(pairs ...string) map[string]any {
	m := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			m[pairs[i]] = pairs[i+1]
		}
	}
	return m
}

// MarshalJSON writes the native format, with its keys in order.
func (e Event) MarshalJSON() ([]byte, error) { return e.AppendJSON(make([]byte, 0, 384)) }

// AppendJSON is MarshalJSON onto the end of b. It is 2.6 times as fast as encoding [Event.Value].
func (e *Event) AppendJSON(b []byte) ([]byte, error) {
	if !jsonv.Valid(e.Args) || !jsonv.Valid(e.Result) || !jsonv.Valid(e.Body) {
		data, err := json.Marshal(e.Value())
		return append(b, data...), err
	}
	start := len(b)
	text := func(key, value string) {
		if value != "" {
			b = jsonv.AppendString(append(b, key...), value)
		}
	}
	member := func(key string, value any, present bool) {
		if present {
			b = jsonv.Append(append(b, key...), value)
		}
	}
	text(`,"agent":`, e.Agent)
	member(`,"args":`, e.Args, e.Args != nil)
	member(`,"body":`, e.Body, e.Body != nil)
	text(`,"call_id":`, e.CallID)
	if e.Context != (Context{}) {
		member(`,"context":`, e.Context.Value(), true)
	}
	text(`,"error":`, e.Error)
	text(`,"id":`, e.ID)
	text(`,"op":`, string(e.Op))
	text(`,"outcome":`, string(e.Outcome))
	member(`,"result":`, e.Result, e.Returned || e.Result != nil)
	text(`,"role":`, e.Role)
	text(`,"run":`, e.Run)
	if len(e.Tags) > 0 {
		b = jsonv.AppendTexts(append(b, `,"tags":`...), e.Tags)
	}
	text(`,"text":`, e.Text)
	text(`,"tool":`, e.Tool)
	if !e.Time.IsZero() {
		b = append(e.Time.UTC().AppendFormat(append(b, `,"ts":"`...), time.RFC3339Nano), '"')
	}
	text(`,"type":`, e.Type)
	if len(b) == start {
		return append(b, "{}"...), nil
	}
	b[start] = '{'
	return append(b, '}'), nil
}

// UnmarshalJSON reads the native format. Limits on size are the caller's: what
// the gate has admitted and stamped must always read back.
func (e *Event) UnmarshalJSON(data []byte) error {
	var v any
	err := jsonv.Unmarshal(data, &v)
	if err == nil {
		*e, err = FromValue(v)
	}
	return err
}
