package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// A message is one turn of a chat, in the shape that the benchmarks' formats share.
type message struct {
	role  string
	text  string
	time  time.Time
	calls []call

	// For a tool's answer.
	callID  string
	refusal string
	toUser  bool
}

type call struct {
	id     string
	tool   string
	args   any
	cwd    string // if it is not the run's
	server string // the MCP server, if the tool's name does not set it apart
	byUser bool   // a simulated user's own call, which no gate would see
}

// chatRun turns a chat into the events that a gate would have seen.
func chatRun(name string, outcome event.Outcome, messages []message) (event.Run, error) {
	t := transcript{run: runName(name)}
	for turn, m := range messages {
		if err := t.add(turn, m); err != nil {
			return event.Run{}, fmt.Errorf("message %d: %w", turn+1, err)
		}
	}
	return event.Run{Name: t.run, Outcome: outcome, Events: t.events}, nil
}

// A transcript is a run being built.
type transcript struct {
	run    string
	events []event.Event
	open   openCalls
	turns  int // those added so far

	unread int // calls that the log hides

	// These are of the events to come.
	agent, cwd string
	now        time.Time
	// growing marks a coding agent's log, which will be read again when it is longer. Its results
	// stay apart from their calls, so that no event read today changes later.
	growing bool
}

func (t *transcript) add(turn int, m message) error {
	switch keyword(m.role) {
	case "system", "developer", "user", "assistant":
		return t.speak(turn, m)
	case "tool":
		return t.answer(turn, m)
	}
	return fmt.Errorf("role %.40q is not system, developer, user, assistant or tool", m.role)
}

func (t *transcript) speak(turn int, m message) error {
	if err := t.say(m); err != nil {
		return err
	}
	for _, c := range t.open.add(turn, m.calls) {
		if c.byUser {
			continue
		}
		where := event.Context{Cwd: cmp.Or(c.cwd, t.cwd), Server: c.server}
		err := t.append(event.Event{Op: event.Call, Time: m.time, CallID: c.label, Tool: c.tool, Args: c.args, Context: where})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *transcript) say(m message) error {
	if t.growing && m.role == "user" {
		notices, words := splitNotices(m.text)
		if err := t.say(message{role: "system", text: notices, time: m.time}); err != nil {
			return err
		}
		m.text = words
	}
	if m.text == "" {
		return nil
	}
	return t.append(event.Event{Op: event.Message, Time: m.time, Role: m.role, Text: m.text})
}

func (t *transcript) answer(turn int, m message) error {
	c := t.open.take(m.callID)
	switch {
	case m.toUser || c != nil && c.byUser:
		return nil
	case c == nil:
		// It answers nothing, but the agent still read it.
		m.text = cmp.Or(m.refusal, m.text)
		return t.say(m)
	}
	e := event.Event{Op: event.Result, Time: m.time, CallID: c.label}
	if c.alone && c.turn == turn-1 && !t.growing {
		last := len(t.events) - 1
		e = t.events[last]
		t.events = t.events[:last]
		if c.id == "" {
			e.CallID = "" // nothing refers to it
		}
	}
	e.Error = m.refusal
	if e.Error == "" {
		e.Result, e.Returned = m.text, true
	}
	return t.append(e)
}

// append normalizes e, which parses a result that holds JSON and applies the limits.
func (t *transcript) append(e event.Event) error {
	e.Run, e.Agent = t.run, t.agent
	if t.growing {
		e = e.Abridged()
	}
	e, err := e.Normalize()
	if err != nil {
		return err
	}
	t.events = append(t.events, e)
	return nil
}

// turns converts one message or item of OpenAI's Chat Completions or Responses
// or Anthropic's Messages. One that holds several results gives a turn for each.
func turns(m object) ([]message, error) {
	switch m.kind() {
	case "function_call", "custom_tool_call":
		return []message{{role: "assistant", calls: []call{openAICall(m.text("call_id", "id"), m)}}}, nil
	case "function_call_output", "custom_tool_call_output":
		return []message{{role: "tool", callID: m.text("call_id"), text: content(m["output"])}}, nil
	case "reasoning":
		return nil, nil
	}
	if parts := m.list("parts"); len(parts) > 0 && m["role"] != nil && objectOf(parts[0]).kind() == "" {
		return partsTurns(m), nil
	}
	switch role := keyword(m.text("role")); role {
	case "tool", "function":
		return []message{{role: "tool", callID: m.text("tool_call_id"), text: content(m["content"])}}, nil
	case "system", "developer", "user", "assistant":
		return spoken(role, m), nil
	}
	return nil, errUnknownRecord
}

func spoken(role string, m object) (all []message) {
	turn := message{role: role, text: content(m["content"])}
	said := []any{}
	for _, item := range m.list("content") {
		switch block := objectOf(item); {
		case strings.HasSuffix(block.kind(), "tool_use"):
			turn.calls = append(turn.calls, call{id: block.text("id"), tool: block.text("name"), args: block["input"]})
		case block.kind() == "tool_result":
			all = append(all, anthropicResult(block))
		case block != nil && !strings.HasSuffix(block.kind(), "_result"):
			said = append(said, map[string]any(block))
		}
	}
	if len(m.list("content")) > 0 {
		turn.text = content(said)
	}
	for _, item := range m.list("tool_calls") {
		c := objectOf(item)
		turn.calls = append(turn.calls, openAICall(c.text("id"), objectOf(c.first("function", "custom"))))
	}
	if legacy := objectOf(m["function_call"]); legacy != nil {
		turn.calls = append(turn.calls, openAICall("", legacy))
	}
	if turn.text != "" || len(turn.calls) > 0 {
		all = append(all, turn)
	}
	return all
}

func openAICall(id string, function object) call {
	c := call{id: id, tool: function.text("name"), args: unwrapArgs(function["arguments"])}
	if c.args == nil {
		c.args = function["input"] // a custom tool's is free text
	}
	return c
}

func anthropicResult(block object) message {
	return outcome{text: content(block["content"]), failed: block["is_error"] == true}.answering(block.text("tool_use_id"))
}

// addItem adds a message or item, which was sent at the given time.
func (t *transcript) addItem(m object, at time.Time) error {
	all, err := turns(m)
	for _, turn := range all {
		asked := len(turn.calls)
		turn.calls = slices.DeleteFunc(turn.calls, func(c call) bool { return c.tool == "" })
		if len(turn.calls) < asked {
			err = errUnknownRecord
		}
		turn.time = at
		t.turns++
		if err := t.add(t.turns, turn); err != nil {
			return err
		}
	}
	return err
}

// runs returns the run, unless it has no events.
func (t *transcript) runs() []event.Run {
	if len(t.events) == 0 {
		return nil
	}
	return []event.Run{{Name: t.run, Outcome: event.Unknown, Events: t.events, Unread: t.unread}}
}

// sessions holds the runs of a coding agent's log, which may interleave.
type sessions struct {
	order  []*transcript
	byName map[string]*transcript
}

func (s *sessions) named(name string) *transcript {
	if s.byName == nil {
		s.byName = map[string]*transcript{}
	}
	if s.byName[name] == nil {
		s.byName[name] = &transcript{run: name, growing: true}
		s.order = append(s.order, s.byName[name])
	}
	return s.byName[name]
}

func (s *sessions) finish() (runs []event.Run) {
	for _, t := range s.order {
		for _, run := range t.runs() {
			run.Transcript = true
			runs = append(runs, run)
		}
	}
	return runs
}

// An openCall is a call that waits for its result.
type openCall struct {
	call
	label    string // its id in events, which no other open call has
	turn     int
	alone    bool // the only call of its message
	answered bool
}

// openCalls pairs results with calls, whose ids may repeat or be missing.
// Answered calls leave the lists lazily, which keeps the cost linear.
type openCalls struct {
	byID    map[string][]*openCall // oldest first
	batches [][]*openCall          // by message, oldest first
	labels  map[string]bool
	serial  int
}

func (o *openCalls) add(turn int, calls []call) []*openCall {
	if o.byID == nil {
		o.byID, o.labels = map[string][]*openCall{}, map[string]bool{}
	}
	batch := make([]*openCall, len(calls))
	for i, c := range calls {
		batch[i] = &openCall{call: c, label: o.newLabel(c.id), turn: turn, alone: len(calls) == 1}
		if c.id != "" {
			o.byID[c.id] = append(o.byID[c.id], batch[i])
		}
	}
	o.batches = append(o.batches, batch)
	return batch
}

func (o *openCalls) newLabel(id string) string {
	// Some gateways carry a model's signed reasoning in the id, which an event has no room for.
	const longest = 1000
	if len(id) > longest || strings.Contains(id, "\x00") {
		id = ""
	}
	label := id
	for label == "" || o.labels[label] {
		o.serial++
		label = fmt.Sprintf("%s#%d", cmp.Or(id, "call"), o.serial)
	}
	o.labels[label] = true
	return label
}

// take closes and returns the call that a result with this id answers, or nil.
func (o *openCalls) take(id string) *openCall {
	c := o.latest(id)
	if c == nil {
		// Order decides only where one side has no id to go by.
		c = o.nextInOrder()
		if c == nil || c.id != "" && id != "" {
			return nil
		}
	}
	c.answered = true
	delete(o.labels, c.label)
	return c
}

func (o *openCalls) latest(id string) *openCall {
	for calls := o.byID[id]; len(calls) > 0; calls = o.byID[id] {
		if c := calls[len(calls)-1]; !c.answered {
			return c
		}
		o.byID[id] = calls[:len(calls)-1]
	}
	return nil
}

// nextInOrder starts from the latest message, so that one call that was never
// answered does not shift every result after it.
func (o *openCalls) nextInOrder() *openCall {
	for len(o.batches) > 0 {
		last := len(o.batches) - 1
		switch batch := o.batches[last]; {
		case len(batch) == 0:
			o.batches = o.batches[:last]
		case batch[0].answered:
			o.batches[last] = batch[1:]
		default:
			return batch[0]
		}
	}
	return nil
}
