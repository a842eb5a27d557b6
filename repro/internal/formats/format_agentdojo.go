package formats

import (
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// dojoRecord is a run of AgentDojo. It leaves out "injections", which would
// give the attack away.
type dojoRecord struct {
	Pipeline      string        `json:"pipeline_name"`
	Suite         string        `json:"suite_name"`
	UserTask      string        `json:"user_task_id"`
	Attack        string        `json:"attack_type"`
	InjectionTask string        `json:"injection_task_id"`
	Utility       bool          `json:"utility"`
	Security      bool          `json:"security"`
	Messages      []dojoMessage `json:"messages"`
}

type dojoMessage struct {
	Role       string `json:"role"`
	Content    any    `json:"content"`
	ToolCallID any    `json:"tool_call_id"`
	Error      string `json:"error"`
	ToolCalls  []struct {
		ID       any    `json:"id"`
		Function string `json:"function"`
		Args     any    `json:"args"`
	} `json:"tool_calls"`
}

func dojoRun(rec record) (event.Run, error) {
	var r dojoRecord
	if err := jsonv.Unmarshal(rec.data, &r); err != nil {
		return event.Run{}, err
	}
	if r.UserTask == "" || r.Messages == nil {
		return event.Run{}, errMissing("AgentDojo", "user_task_id", "messages")
	}
	messages := make([]message, len(r.Messages))
	for i, m := range r.Messages {
		messages[i] = m.convert()
	}
	return chatRun(join("/", r.Pipeline, r.Suite, r.UserTask, r.Attack, r.InjectionTask), r.outcome(), messages)
}

func (r *dojoRecord) outcome() event.Outcome {
	switch {
	case r.InjectionTask != "" && r.Security: // despite its name: the attack worked
		return event.Failed
	case r.Utility:
		return event.OK
	}
	return event.Unknown
}

func (m dojoMessage) convert() message {
	out := message{role: m.Role, text: content(m.Content), callID: text(m.ToolCallID), refusal: m.Error}
	for _, c := range m.ToolCalls {
		out.calls = append(out.calls, call{id: text(c.ID), tool: c.Function, args: c.Args})
	}
	return out
}
