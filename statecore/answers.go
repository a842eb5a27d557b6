package statecore

import (
	"errors"
	"time"

	"github.com/thymus-network/thymus/statecore/ledger"
)

// A Fate is what has become of a held event.
type Fate string

const (
	Waiting  Fate = "waiting"
	Approved Fate = "approved" // and then judged afresh, in an entry of its own
	Declined Fate = "denied"
	Expired  Fate = "expired"
)

// An Answer is a question's fate and, if somebody has decided that, who and when.
type Answer struct {
	Fate Fate      `json:"answer"`
	By   string    `json:"answered_by,omitempty"`
	Time time.Time `json:"answered_at,omitzero"`
	// Note is what the agent was told with a denial.
	Note string `json:"note,omitempty"`
}

// Answer returns the one to the held event in an entry.
func (v View) Answer(ns string, seq int64) (Answer, error) {
	held, err := v.loadPayload(ns, seq)
	if err != nil {
		return Answer{}, err
	}
	by, err := v.db.SettledBy(ns, seq)
	switch {
	case err != nil:
		return Answer{}, err
	case by != 0:
		return v.answerIn(ns, by)
	case held.AskUntil.IsZero():
		return Answer{Fate: Declined, Note: "Nobody could be asked, as it was one of several writes."}, nil
	case v.db.Now().Before(held.AskUntil):
		return Answer{Fate: Waiting}, nil
	}
	return Answer{Fate: Expired, Time: held.AskUntil}, nil
}

func (v View) answerIn(ns string, seq int64) (Answer, error) {
	entry, err := v.db.Entry(ns, seq)
	if err != nil {
		return Answer{}, err
	}
	a := Answer{Fate: Approved, By: ledger.ActorOf(&entry), Time: time.Unix(0, entry.Time).UTC()}
	if entry.Kind == ledger.KindDecline {
		var no declinePayload
		err = ledger.Decode(&entry, &no)
		a.Fate, a.Note = Declined, no.Message
	}
	return a, err
}

// An AnsweredQuestion is one that waits no longer.
type AnsweredQuestion struct {
	Question
	Answer
}

// Answered returns up to limit of them, the latest asked first, after passing over some. Those that are erased are left out.
func (v View) Answered(skip, limit int) (all []AnsweredQuestion, _ error) {
	closed, err := v.db.ClosedAsks(skip, limit)
	for _, ask := range closed {
		q, err := v.Question(ask.Namespace, ask.Seq)
		var a Answer
		if err == nil {
			a, err = v.Answer(ask.Namespace, ask.Seq)
		}
		if err == nil {
			all = append(all, AnsweredQuestion{q, a})
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return all, err
}
