package control

import (
	"context"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The operations of an agent's hook.
var (
	Judge   = define("hooks/judge", (*Service).judgeHooked)
	Witness = define("hooks/witness", (*Service).witnessHooked)
)

// A Hooked event is one that a hook has seen, with its secrets still in it.
type Hooked struct {
	Namespace string      `json:"ns"`
	Event     event.Event `json:"event"`
	// Noes come with a prompt. They are the calls that the user refused or cut
	// short before it, and the host's note of an interruption.
	Noes []event.Event `json:"noes,omitempty"`
}

// A Judgement is the gate's answer to a hook.
type Judgement struct {
	Seq      int64        `json:"seq"`
	Decision rules.Action `json:"decision"`
	rules.Reason
	// Args are what a patch has made of the arguments, secrets and all.
	Args any `json:"args,omitempty"`
	// Warning is for the person, whatever the decision.
	Warning string `json:"warning,omitempty"`
}

func judgementOf(r statecore.Decision) Judgement {
	j := Judgement{Seq: r.Seq, Decision: r.Action, Reason: r.Reason}
	if r.Action == rules.Patch {
		j.Args = r.Event.Args
	}
	return j
}

// judgeHooked names hooks in the ledger: they hold the operator's token, but speak for an agent.
func (s *Service) judgeHooked(ctx context.Context, h Hooked) (Judgement, error) {
	ctx = statecore.WithActor(ctx, actor.Hook)
	return s.judgeForAgent(ctx, h.Namespace, h.Event, func() (statecore.Decision, error) { return s.Store.Attempt(ctx, h.Namespace, h.Event) })
}

func (s *Service) witnessHooked(ctx context.Context, h Hooked) (None, error) {
	ctx = statecore.WithActor(ctx, actor.Hook)
	var witnessed []event.Event
	for _, no := range h.Noes {
		if no.Op != event.Call {
			witnessed = append(witnessed, no)
		} else if err := s.Store.Refuse(ctx, h.Namespace, no.Abridged()); err != nil {
			return None{}, err
		}
	}
	return None{}, s.Store.Witness(ctx, h.Namespace, append(witnessed, h.Event)...)
}
