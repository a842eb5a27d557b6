package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// The operations by which hooks and the MCP proxy reach the gate. The local agent token opens these and no others.
var (
	Judge   = forAgents("hooks/judge", actor.Hook, (*Service).judgeHooked)
	Witness = forAgents("hooks/witness", actor.Hook, (*Service).witnessHooked)
	CatchUp = forAgents("hooks/catch-up", actor.Hook, (*Service).catchUp)

	// Each of these is safe to repeat.
	GateCall     = forAgents("mcp/gate", actor.MCP, (*Service).gateCall)
	PollCall     = forAgents("mcp/poll", actor.MCP, (*Service).pollCall)
	ConcludeCall = forAgents("mcp/result", actor.MCP, (*Service).concludeCall)
	PreviewCall  = forAgents("mcp/preview", actor.MCP, (*Service).previewCall)
	NoteCall     = forAgents("mcp/witness", actor.MCP, (*Service).noteCall)
)

var agentPaths = map[string]bool{}

func forAgents[In, Out any](name, by string, do work[In, Out]) Op[In, Out] {
	agentPaths[Prefix+name] = true
	return define(name, as(by, do))
}

// as names an actor in the ledger, whichever token was sent.
func as[In, Out any](by string, do work[In, Out]) work[In, Out] {
	return func(s *Service, ctx context.Context, in In) (Out, error) {
		return do(s, actor.With(ctx, by), in)
	}
}

// A Decision is the gate's, on the event at an entry.
type Decision struct {
	Seq    int64        `json:"seq"`
	Action rules.Action `json:"decision"`
	rules.Reason
}

func decisionOf(d statecore.Decision) Decision { return Decision{d.Seq, d.Action, d.Reason} }

// An AgentDecision is a decision with what the agent's side needs to act on it.
type AgentDecision struct {
	Decision
	// Args are what a patch has made of the arguments, secrets and all.
	Args any `json:"args,omitempty"`
	// Warning is for the person, whatever the decision.
	Warning string `json:"warning,omitempty"`
}

func agentDecisionOf(d statecore.Decision) AgentDecision {
	told := AgentDecision{Decision: decisionOf(d)}
	if d.Action == rules.Patch {
		told.Args = d.Event.Args
	}
	return told
}

// A Hooked event is one that a hook has seen, with its secrets still in it.
type Hooked struct {
	Namespace string      `json:"ns"`
	Event     event.Event `json:"event"`
	Missed
}

// Missed is what a host's transcript has, and no hook has told.
type Missed struct {
	// Refusals are the calls that the user refused or cut short, and the host's note of an interruption.
	Refusals []event.Event `json:"noes,omitempty"`
	// Failures are calls that were judged, and then failed.
	Failures []event.Event `json:"failures,omitempty"`
	// Unjudged are calls that the host may have made with no hook at all.
	Unjudged []event.Event `json:"unjudged,omitempty"`
}

func (m Missed) Empty() bool { return len(m.Refusals)+len(m.Failures)+len(m.Unjudged) == 0 }

// A Backlog is what has been missed, where no event comes with that.
type Backlog struct {
	Namespace string `json:"ns"`
	Missed
}

func (s *Service) judgeHooked(ctx context.Context, h Hooked) (AgentDecision, error) {
	_ = s.recordMissed(ctx, h.Namespace, h.Missed) // the call must be judged even if nothing can be stored
	return s.judgeForAgent(ctx, h.Namespace, h.Event, func() (statecore.Decision, error) {
		return s.Store.Attempt(ctx, h.Namespace, h.Event)
	})
}

func (s *Service) witnessHooked(ctx context.Context, h Hooked) (None, error) {
	if err := s.recordMissed(ctx, h.Namespace, h.Missed); err != nil {
		return None{}, err
	}
	return None{}, s.Store.Witness(ctx, h.Namespace, h.Event)
}

func (s *Service) catchUp(ctx context.Context, b Backlog) (None, error) {
	return None{}, s.recordMissed(ctx, b.Namespace, b.Missed)
}

func (s *Service) recordMissed(ctx context.Context, ns string, m Missed) error {
	for _, e := range m.Failures {
		if err := s.Store.Conclude(ctx, ns, e); err != nil {
			return err
		}
	}
	for _, e := range m.Unjudged {
		if err := s.Store.WitnessUnseen(ctx, ns, e); err != nil {
			return err
		}
	}
	for _, e := range m.Refusals {
		if err := s.noteRefusal(ctx, ns, e); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) noteRefusal(ctx context.Context, ns string, e event.Event) error {
	if e.Op == event.Call {
		return s.Store.Refuse(ctx, ns, e.Abridged())
	}
	return s.Store.Witness(ctx, ns, e)
}

// An AgentCall is a call or its result, with its secrets still in it.
type AgentCall struct {
	Namespace string      `json:"ns"`
	Event     event.Event `json:"event"`
	Seq       int64       `json:"seq,omitempty"` // of a call that has been judged
}

func (s *Service) gateCall(ctx context.Context, c AgentCall) (AgentDecision, error) {
	return s.judgeForAgent(ctx, c.Namespace, c.Event, func() (statecore.Decision, error) {
		return s.Store.Gate(ctx, c.Namespace, c.Event)
	})
}

func (s *Service) pollCall(ctx context.Context, c AgentCall) (AgentDecision, error) {
	d, err := statecore.Read(ctx, s.Store, func(v statecore.View) (statecore.Decision, error) { return v.Decision(c.Namespace, c.Seq) })
	if err != nil {
		return AgentDecision{}, err
	}
	// Entries are numbered in a row, so a number alone must not open another agent's call.
	if d.Event.Run != c.Event.Run {
		return AgentDecision{}, ledger.NotFound("decision %d", c.Seq)
	}
	d, err = s.Store.Unmask(c.Namespace, d, &c.Event)
	return agentDecisionOf(d), err
}

// previewCall also warns if there are no rules, since an agent may not list them.
func (s *Service) previewCall(ctx context.Context, c AgentCall) (AgentDecision, error) {
	d, err := s.Store.Preview(ctx, c.Namespace, c.Event)
	if err != nil {
		return AgentDecision{}, err
	}
	told := agentDecisionOf(statecore.Decision{Decision: d})
	installed, err := statecore.Read(ctx, s.Store, statecore.View.Rules)
	if len(installed) == 0 {
		told.Warning = "there are no rules yet"
	}
	return told, err
}

func (s *Service) concludeCall(ctx context.Context, c AgentCall) (None, error) {
	err := s.Store.Report(ctx, c.Namespace, c.Seq, c.Event)
	if errors.Is(err, statecore.ErrNotAwaited) {
		return None{}, nil // an earlier try got through
	}
	return None{}, err
}

func (s *Service) noteCall(ctx context.Context, c AgentCall) (None, error) {
	return None{}, s.Store.Witness(ctx, c.Namespace, c.Event)
}

// judgeForAgent has the gate judge a call from a hook or the proxy. Those start a store
// if they find none, as when the data has been moved. Until someone sets that one up,
// the starter rules stand in for its own, and every decision says so.
func (s *Service) judgeForAgent(
	ctx context.Context, ns string, call event.Event, gate func() (statecore.Decision, error),
) (AgentDecision, error) {
	// The agents' token must not write state, or say how a run has ended.
	if call.Op != event.Call || call.Type != "" {
		return AgentDecision{}, ledger.Invalid("only a call can be judged here")
	}
	if s.ObserveGate != nil {
		defer func(began time.Time) { s.ObserveGate(actor.Of(ctx), time.Since(began)) }(time.Now())
	}
	standsIn, err := s.standsIn(ctx)
	if err != nil {
		return AgentDecision{}, err
	}
	_ = s.FollowRelease(ctx) // if that cannot be stored, the rules that stand still judge the call
	var warning string
	if standsIn {
		warning = fmt.Sprintf("Thymus found no data in %s, so none of your own rules apply, only the starter rules. "+
			"If the data has moved, name its place with --data; otherwise run: thymus init", s.Store.Dir())
		if d := byStarterRules(call); d.Action == rules.Deny {
			call.Error = "not run: the starter rule " + d.Rule + " stopped it"
			_ = s.Store.Witness(ctx, ns, call) // the denial stands even if this is not stored
			return AgentDecision{Decision: d, Warning: warning}, nil
		}
	}
	d, err := gate()
	if err != nil {
		return AgentDecision{}, err
	}
	told := agentDecisionOf(d)
	told.Warning = warning
	return told, nil
}

// FollowRelease brings the packs up to this release. Once that has worked, it costs nothing.
func (s *Service) FollowRelease(ctx context.Context) error {
	if s.followsRelease.Load() {
		return nil
	}
	err := rulebook.FollowRelease(ctx, s.Store)
	s.followsRelease.Store(err == nil)
	return err
}

func (s *Service) standsIn(ctx context.Context) (bool, error) {
	if !s.dir().StandsIn() {
		return false, nil
	}
	installed, err := statecore.Read(ctx, s.Store, statecore.View.Rules)
	if len(installed) == 0 || err != nil {
		return err == nil, err
	}
	return false, s.dir().SetUp()
}

// byStarterRules judges a call by itself, where the operator's rules are out of reach.
// Nothing can be held there, so the decision is allow or deny.
func byStarterRules(call event.Event) Decision {
	call, _ = call.Unwrapped() // the gate refuses what is broken
	steps := repro.Play(rules.NewSet(nil, starter.Rules()...), []event.Event{call})
	if len(steps) == 0 || !steps[0].Decision.Action.Stops() {
		return Decision{Action: rules.Allow}
	}
	return Decision{Action: rules.Deny, Reason: steps[0].Decision.Reason}
}

// DecideWithoutGate judges a call that the gate has failed on. It goes by the
// rules on the disk or, if those cannot be read either, by the starter rules.
func DecideWithoutGate(ctx context.Context, dir datadir.Dir, ns string, call event.Event) (_ AgentDecision, byOwnRules bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fallbackTime)
	defer cancel()
	d, err := advise(ctx, dir, ns, call)
	if err != nil {
		return AgentDecision{Decision: byStarterRules(call)}, false
	}
	return agentDecisionOf(statecore.Decision{Decision: d}), true
}

// fallbackTime is how long DecideWithoutGate may take, after the gate has had its time.
const fallbackTime = 5 * time.Second

// The operations on held events.
var (
	Pending = define("asks/list", reading(func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) }))
	Approve = define("asks/approve", (*Service).approve)
	Decline = define("asks/deny", (*Service).decline)
	// Hooks call this one, but an agent's token must not open it.
	ApproveByMessage = define("asks/approve-by-message", as(actor.Hook, (*Service).approveByMessage))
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

// A TypedApproval is a person's message to their agent, which approves the event with this id at the gate.
type TypedApproval struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	Run       string `json:"run"`
	Agent     string `json:"agent"`
}

func (s *Service) approveByMessage(ctx context.Context, t TypedApproval) (Decision, error) {
	d, err := s.Store.ApproveByMessage(ctx, t.Namespace, t.Seq, event.Event{Run: t.Run, Agent: t.Agent})
	return decisionOf(d), err
}

func (s *Service) decline(ctx context.Context, r Reply) (Decision, error) {
	d, err := s.Store.Decline(ctx, cmp.Or(r.Namespace, statecore.DefaultNamespace), r.Seq, r.Message)
	return decisionOf(d), err
}
