package control

import (
	"cmp"
	"context"

	"github.com/thymus-network/thymus/statecore"
)

// The operations on held events.
var (
	Pending = define("asks/list", reading(func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) }))
	Approve = define("asks/approve", (*Service).approve)
	Decline = define("asks/deny", (*Service).decline)
)

// A Reply is a person's answer to the event with this id at the gate.
type Reply struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	Message   string `json:"message,omitempty"` // for the agent, with a denial
}

func (s *Service) approve(ctx context.Context, r Reply) (Decision, error) {
	d, err := s.Store.Approve(ctx, cmp.Or(r.Namespace, statecore.DefaultNamespace), r.Seq)
	return decisionOf(d), err
}

func (s *Service) decline(ctx context.Context, r Reply) (Decision, error) {
	d, err := s.Store.Decline(ctx, cmp.Or(r.Namespace, statecore.DefaultNamespace), r.Seq, r.Message)
	return decisionOf(d), err
}
