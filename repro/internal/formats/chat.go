package formats

import (
	"cmp"
	"fmt"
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

// A call is a request for a tool.
type call struct {
	id     string
	tool   string
	args   any
	byUser bool // a simulated user's own call, which no gate would see
}

// chatRun turns a chat into the events that a gate would have seen.
func chatRun(name string, outcome event.Outcome, messages []message) (event.Run, error) {
	t := transcript{run: strings.Join(strings.Fields(name), "_")}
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
	turns  int // those heard so far

	agent, cwd string // of the events to come
	// growing marks a log that will be read again when it is longer. Its results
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
		err := t.append(event.Event{Op: event.Call, Time: m.time, CallID: c.label, Tool: c.tool, Args: c.args})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *transcript) say(m message) error {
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
		e, t.events = t.events[last], t.events[:last]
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
	if e.Op == event.Call {
		e.Context.Cwd = t.cwd
	}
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
