package control

import (
	"context"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// judgeForAgent has the gate judge a call from a hook or the proxy. Those start a store
// if they find none, as when the data has been moved. Until someone sets that one up,
// the starter rules stand in for its own, and every decision says so.
func (s *Service) judgeForAgent(
	ctx context.Context, ns string, call event.Event, gate func() (statecore.Decision, error),
) (AgentDecision, error) {
	standsIn, err := s.standsIn(ctx)
	if err != nil {
		return AgentDecision{}, err
	}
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
	d, err := statecore.Advise(ctx, string(dir), ns, call)
	if err != nil {
		return AgentDecision{Decision: byStarterRules(call)}, false
	}
	return agentDecisionOf(statecore.Decision{Decision: d}), true
}

// fallbackTime is how long DecideWithoutGate may take, after the gate has had its time.
const fallbackTime = 5 * time.Second
