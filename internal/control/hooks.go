package control

import (
	"context"

	"github.com/thymus-network/thymus/internal/actor"
	"github.com/thymus-network/thymus/internal/datadir"
	"github.com/thymus-network/thymus/internal/mask"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The operations of an agent's hook. They mask on this side, where a running
// node has the secret scanner ready.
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
}

// judgeHooked names hooks in the ledger: they hold the operator's token, but speak for an agent.
func (s *Service) judgeHooked(ctx context.Context, h Hooked) (Judgement, error) {
	return s.judgeMasked(h.Event, func(call event.Event) (statecore.Ruling, error) {
		return s.Store.Attempt(statecore.WithActor(ctx, actor.Hook), h.Namespace, call)
	})
}

func (s *Service) witnessHooked(ctx context.Context, h Hooked) (None, error) {
	ctx = statecore.WithActor(ctx, actor.Hook)
	masker, err := s.masker()
	if err != nil {
		return None{}, err
	}
	var witnessed []event.Event
	for _, no := range h.Noes {
		if no.Op != event.Call {
			witnessed = append(witnessed, no)
			continue
		}
		refused, _ := masker.Event(no.Abridged())
		if err := s.Store.Refuse(ctx, h.Namespace, refused); err != nil {
			return None{}, err
		}
	}
	return None{}, s.WitnessMasked(ctx, h.Namespace, append(witnessed, h.Event)...)
}

// WitnessMasked records what has already happened, without its secrets.
func (s *Service) WitnessMasked(ctx context.Context, ns string, events ...event.Event) error {
	masker, err := s.masker()
	if err != nil {
		return err
	}
	return s.Store.Witness(ctx, ns, masker.Run(event.Run{Events: events}).Events...)
}

func (s *Service) masker() (*mask.Masker, error) {
	key, err := datadir.Dir(s.Store.Dir()).MaskKey()
	return mask.New(key), err
}
