package console

import (
	"errors"
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

type outbox struct {
	listing
	// Violations are the latest of each local rule, from which a capsule can be drafted.
	Violations []firing
	More       pager
}

func (c *console) outbox(r request) (_ any, err error) {
	var o outbox
	if o.listing, err = c.list(r, "outbox", registry.Draft, registry.Published); err != nil {
		return nil, err
	}
	return &o, c.Store.View(r, func(v statecore.View) error {
		firings, err := c.activity.firings(v)
		o.Violations, o.More = slicePage(r, "outbox", latest(firings, func(f firing) bool {
			_, removed := v.Rule("", f.Rule)
			return f.Capsule == "" && removed == nil
		}), pageSize)
		return err
	})
}

// previewLeadUp is how much of the private run a preview shows before the failure.
const previewLeadUp = 7

type preview struct {
	details
	// Private is empty if the node does not know, or no longer has, the run.
	Private             excerpt
	Surviving, StandIns []sanitize.Literal
	Choices             []control.Membership
	NeedsSignOff        bool
	// Unconfirmed are the values from the node's runs that the rule or the title spells out.
	Unconfirmed []string
}

func (c *console) preview(r request) (_ any, err error) {
	p := preview{NeedsSignOff: c.Registry.NeedsSignOff()}
	if p.details, err = c.details(r); err != nil {
		return nil, err
	}
	if p.sealed == nil {
		return nil, fmt.Errorf("%w: this release cannot read that capsule", statecore.ErrInvalid)
	}
	if p.Choices, err = control.Networks.Call(r, c.operator, control.None{}); err != nil {
		return nil, err
	}
	if p.Unconfirmed, err = c.Unconfirmed(r, p.sealed); err != nil {
		return nil, err
	}
	marked := map[string]bool{}
	scenarios := append([][]event.Event{p.Capsule.Reproduction}, p.Capsule.Regressions...)
	for _, literal := range sanitize.New(p.sealed.Programs.All()...).Literals(scenarios...) {
		marked[literal.Text] = literal.Survives
		if literal.Survives {
			p.Surviving = append(p.Surviving, literal)
		} else {
			p.StandIns = append(p.StandIns, literal)
		}
	}
	p.drawScenarios(r, format{whole.room, marked})
	return &p, c.Store.View(r, func(v statecore.View) error {
		origin, known, err := incident.Origins.Get(v, p.CID)
		if known {
			p.Private, err = format{brief.room, marked}.excerpt(v, origin.Namespace, origin.Seq, previewLeadUp)
			p.Private.flagLast("fails", "")
		}
		if errors.Is(err, statecore.ErrNotFound) {
			return nil
		}
		return err
	})
}

func (c *console) draft(r request) (outcome, error) {
	wanted := incident.DraftRequest{Violation: r.Get("violation"), Title: strings.TrimSpace(r.Get("title"))}
	built, err := control.Build.Call(r, c.operator, wanted)
	return outcome{Notice: "Drafted. Nothing has left this node.", Go: pageLink("preview", "cid", built.CID)}, err
}

func (c *console) publish(r request) (outcome, error) {
	// Left empty, it would mean the default network, which the operator has not been shown.
	if r.Get("network") == "" {
		return outcome{}, fmt.Errorf("%w: choose a network", statecore.ErrInvalid)
	}
	ref := control.Ref{CID: r.Get("cid"), To: []string{r.Get("network")}, Confirm: r.Values["confirm"]}
	sent, err := control.Publish.Call(r, c.operator, ref)
	reach := "Peers get it when they connect."
	if sent.Peers > 0 {
		reach = "It goes to " + count(sent.Peers, "peer") + " now."
	}
	return outcome{Notice: fmt.Sprintf("Published to %s. %s", strings.Join(sent.To, ", "), reach)}, err
}

func (c *console) revoke(r request) (outcome, error) {
	sent, err := control.Revoke.Call(r, c.operator, control.Ref{CID: r.Get("cid")})
	if len(sent.To) == 0 {
		return outcome{Notice: "Revoked here. No peer is told, as this node is in no network that has it."}, err
	}
	return outcome{Notice: "Revoked, here and wherever it has gone."}, err
}
