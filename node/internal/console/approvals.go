package console

import (
	"cmp"
	"strings"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A person approves what they see, so a question gets far more room than an event in a list.
var generous = format{room: 32 << 10}

const questionLeadUp = 3

type approvals struct {
	Questions []question
	More      int
	FailSafes []statecore.FailSafe
}

type question struct {
	statecore.Question
	Excerpt excerpt
}

func (c *console) approvals(_ request, v statecore.View) (a approvals, _ error) {
	backlog, err := v.Ledger().Backlog()
	if err != nil {
		return a, err
	}
	questions, err := v.Pending(pageSize)
	if err != nil {
		return a, err
	}
	for _, q := range questions {
		x, err := generous.excerpt(v, q.Namespace, q.Seq, questionLeadUp)
		if err != nil {
			return a, err
		}
		a.Questions = append(a.Questions, question{q, x})
	}
	a.More = max(backlog.Asks-len(questions), 0)
	a.FailSafes, err = v.LatestFailSafes(pageSize)
	return a, err
}

func (r request) reply() control.Reply {
	return control.Reply{Namespace: r.namespace(), Seq: r.number("seq"), Message: strings.TrimSpace(r.Get("message"))}
}

func (c *console) approve(r request) (outcome, error) {
	d, err := control.Approve.Call(r, c.operator, r.reply())
	switch d.Action {
	case rules.Deny:
		return outcome{Notice: "Approved, but things have changed, and it is now denied: " + cmp.Or(d.Message, d.Rule)}, err
	case rules.Ask:
		return outcome{Notice: "Approved, but " + d.Rule + " now asks too."}, err
	}
	return outcome{Notice: "Approved. The agent may go ahead."}, err
}

func (c *console) deny(r request) (outcome, error) {
	_, err := control.Decline.Call(r, c.operator, r.reply())
	return outcome{Notice: "Denied. The agent is told so."}, err
}

func (c *console) release(r request) (outcome, error) {
	_, err := control.ReleaseFailSafe.Call(r, c.operator, control.FailSafeRef{Namespace: r.namespace(), Name: r.Get("violation")})
	return outcome{Notice: "Released. The agent may act again."}, err
}
