package formats

import (
	"regexp"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/statecore/event"
)

// tauRecord is a run of tau-bench. It leaves out "info", the answer key.
type tauRecord struct {
	TaskID any          `json:"task_id"`
	Trial  any          `json:"trial"`
	Reward any          `json:"reward"`
	Traj   []tauMessage `json:"traj"`
}

type tauMessage struct {
	Role       string `json:"role"`
	Content    any    `json:"content"`
	ToolCallID any    `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       any `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments any    `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

func tauRun(rec record) (event.Run, error) {
	var r tauRecord
	if err := jsonv.Unmarshal(rec.data, &r); err != nil {
		return event.Run{}, err
	}
	if r.TaskID == nil || r.Traj == nil {
		return event.Run{}, errMissing("tau-bench", "task_id", "traj")
	}
	outcome, err := rewardOutcome(r.Reward)
	if err != nil {
		return event.Run{}, err
	}
	now := r.clock()
	messages := make([]message, len(r.Traj))
	for i, m := range r.Traj {
		messages[i] = m.convert(now)
	}
	return chatRun(trialName(r.TaskID, r.Trial), outcome, messages)
}

var statedTime = regexp.MustCompile(`The current time is (\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?)`)

// clock returns the time that the system message states, or zero. It drops the
// zone, because the times in tool results that rules compare it with have none.
func (r *tauRecord) clock() time.Time {
	for _, m := range r.Traj {
		if keyword(m.Role) != "system" {
			continue
		}
		if stated := statedTime.FindStringSubmatch(content(m.Content)); stated != nil {
			if now, _, err := timetext.Parse(stated[1]); err == nil {
				return now
			}
		}
	}
	return time.Time{}
}

func (m tauMessage) convert(now time.Time) message {
	out := message{role: m.Role, text: content(m.Content), time: now, callID: text(m.ToolCallID)}
	if strings.HasPrefix(out.text, "Error") {
		out.refusal = out.text
	}
	for _, c := range m.ToolCalls {
		out.calls = append(out.calls, call{id: text(c.ID), tool: c.Function.Name, args: unwrapArgs(c.Function.Arguments)})
	}
	return out
}
