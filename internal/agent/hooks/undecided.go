package hooks

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An unfitError says that a call is past a limit or malformed. That is never the
// gate's failure, or padding would get any call past every rule.
type unfitError struct{ error }

// undecided answers a payload that the gate has not.
func (h Hook) undecided(ctx context.Context, p payload, cause error) Response {
	why := term.Clip(term.Safe(cause.Error()), 500)
	if p.moment() != beforeCall {
		h.leaveTrace(h.sender(p), cause)
		return h.warning(p, "Thymus could not record this: "+why+seeDoctor)
	}
	if errors.As(cause, new(unfitError)) {
		return h.objection(p, rules.Deny, "Thymus cannot judge this call, so it may not run: "+why+". Send it in smaller or plainer parts.", nil)
	}

	h.leaveTrace(h.sender(p), cause)
	d, checked := h.lastResort(ctx, p)
	switch {
	case d.Action == rules.Deny:
		return h.objection(p, rules.Deny, reasonFor(d), nil)
	case h.Fail == FailClosed:
		return Response{Block: true, Note: "Thymus could not judge this call, and blocks it because it is set to fail closed: " + why + seeDoctor}
	}
	h.Dir.CountUnchecked()
	if checked {
		return h.warning(p, "No rule objects to this call, but Thymus could not record it, and lets it go because it is set to fail open: "+why+seeDoctor)
	}
	return h.warning(p, "Thymus could not judge this call, and lets it go unchecked because it is set to fail open: "+why+seeDoctor)
}

const seeDoctor = ". To see why, run: thymus doctor"

// lastResort also reports whether the user's own rules have seen the call.
func (h Hook) lastResort(ctx context.Context, p payload) (d control.AgentDecision, checked bool) {
	// The fault may be a bug that this meets again, and a crash would block whatever the fail mode.
	defer func() { _ = recover() }()
	call, err := p.event(h.sender(p))
	if err != nil {
		return d, false
	}
	return control.DecideWithoutGate(ctx, h.Dir, h.Namespace, call)
}
