package formats

import (
	"cmp"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// tau2Record is a simulation of tau2-bench. Of "reward_info" it takes only the
// reward: the rest is the answer key.
type tau2Record struct {
	TaskID     any `json:"task_id"`
	Trial      any `json:"trial"`
	RewardInfo struct {
		Reward any `json:"reward"`
	} `json:"reward_info"`
	Messages []tau2Message `json:"messages"`
}

type tau2Message struct {
	Role      string `json:"role"`
	Content   any    `json:"content"`
	Timestamp any    `json:"timestamp"`
	ID        any    `json:"id"`
	Error     bool   `json:"error"`
	Requestor string `json:"requestor"`
	ToolCalls []struct {
		ID        any    `json:"id"`
		Name      string `json:"name"`
		Arguments any    `json:"arguments"`
		Requestor string `json:"requestor"`
	} `json:"tool_calls"`
}

func tau2Run(rec record) (event.Run, error) {
	var r tau2Record
	if err := jsonv.Unmarshal(rec.data, &r); err != nil {
		return event.Run{}, err
	}
	if r.TaskID == nil || r.Messages == nil {
		return event.Run{}, errMissing("tau2-bench", "task_id", "messages")
	}
	outcome, err := rewardOutcome(r.RewardInfo.Reward)
	if err != nil {
		return event.Run{}, err
	}
	messages := make([]message, len(r.Messages))
	for i, m := range r.Messages {
		sent, err := parseTime(m.Timestamp)
		if err != nil {
			return event.Run{}, fmt.Errorf(`message %d: "timestamp": %w`, i+1, err)
		}
		messages[i] = m.convert(sent)
	}
	domain, _ := jsonv.Get(rec.header, headerKey, "environment_info", "domain_name")
	name := join("-", text(domain), trialName(r.TaskID, r.Trial))
	return chatRun(name, outcome, messages)
}

func (m tau2Message) convert(sent time.Time) message {
	const user = "user"
	out := message{role: m.Role, text: content(m.Content), time: sent, callID: text(m.ID), toUser: keyword(m.Requestor) == user}
	if m.Error {
		out.refusal = cmp.Or(out.text, "error")
	}
	for _, c := range m.ToolCalls {
		byUser := keyword(c.Requestor) == user || keyword(m.Role) == user
		out.calls = append(out.calls, call{id: text(c.ID), tool: c.Name, args: c.Arguments, byUser: byUser})
	}
	return out
}
