package console

import (
	"cmp"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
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
	// Excerpt has what led up to the event, and Held the event itself.
	Excerpt excerpt
	Held    []moment
	// Difference is a put's from the present object.
	Difference difference
	// Doomed is the body that a delete would take away.
	Doomed []token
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
		card, err := cardFor(v, q)
		if err != nil {
			return a, err
		}
		a.Questions = append(a.Questions, card)
	}
	a.More = max(backlog.Asks-len(questions), 0)
	a.FailSafes, err = v.LatestFailSafes(pageSize)
	return a, err
}

func cardFor(v statecore.View, q statecore.Question) (question, error) {
	x, err := generous.excerpt(v, q.Namespace, q.Seq, questionLeadUp)
	if err != nil {
		return question{}, err
	}
	last := len(x.Moments) - 1
	held := x.Moments[last]
	held.Note, held.Findings = "", nil // the card lists every rule
	x.Moments = x.Moments[:last]
	card := question{Question: q, Excerpt: x, Held: []moment{held}}
	switch e := q.Event; {
	case q.Present == nil:
	case e.Op == event.Put:
		card.Difference = compare(contentOf(*q.Present), contentOf(statecore.Object{Type: e.Type, Body: e.Body, Tags: e.Tags}))
	default:
		card.Doomed = brief.inline(q.Present.Body)
	}
	return card, nil
}

type answerList struct {
	Answers []statecore.AnsweredQuestion
	Pager   pager
}

func (c *console) answers(r request, v statecore.View) (l answerList, _ error) {
	from, next := int(r.number("from")), 0
	all, err := v.Answered(from, pageSize+1)
	if len(all) > pageSize {
		next = from + pageSize
	}
	return answerList{first(all, pageSize), r.pageOn("answers", "from", next)}, err
}

func (r request) reply() control.Reply {
	return control.Reply{Namespace: r.namespace(), Seq: r.number("seq"), Message: r.typed("message")}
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
