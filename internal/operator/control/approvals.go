package control

import (
	"cmp"
	"context"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The operations on held events, and on the auditing of reads.
var (
	Pending    = define("asks/list", reading(func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) }))
	Approve    = define("asks/approve", (*Service).approve)
	Decline    = define("asks/deny", (*Service).decline)
	AuditReads = define("audit/reads", (*Service).auditReads)
)

// A Reply is a person's answer to the event with this id at the gate.
type Reply struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	Message   string `json:"message,omitempty"` // for the agent, with a denial
}

// Answered is what the agent will now be told.
type Answered struct {
	Seq      int64        `json:"seq"`
	Decision rules.Action `json:"decision"`
	rules.Reason
}

func answered(r statecore.Decision, err error) (Answered, error) {
	return Answered{Seq: r.Seq, Decision: r.Action, Reason: r.Reason}, err
}

func (s *Service) approve(ctx context.Context, r Reply) (Answered, error) {
	return answered(s.Store.Approve(ctx, cmp.Or(r.Namespace, statecore.DefaultNamespace), r.Seq))
}

func (s *Service) decline(ctx context.Context, r Reply) (Answered, error) {
	return answered(s.Store.Decline(ctx, cmp.Or(r.Namespace, statecore.DefaultNamespace), r.Seq, r.Message))
}

// A Switch turns something on or off in a namespace.
type Switch struct {
	Namespace string `json:"ns"`
	On        bool   `json:"on"`
}

func (s *Service) auditReads(ctx context.Context, sw Switch) (Switch, error) {
	return sw, s.Store.AuditReads(ctx, sw.Namespace, sw.On)
}
