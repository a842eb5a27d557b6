package console

import (
	"errors"
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

type outbox struct {
	listing
	// Violations are the latest of each local rule, from which a capsule can be drafted.
	Violations []firing
	More       pager
}

func (c *console) outbox(r request) (_ any, err error) {
	var o outbox
	if o.listing, err = c.list(r, "outbox", registry.Draft, registry.Published, registry.Retracted, registry.Discarded); err != nil {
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

func (p preview) Publishable() bool {
	return p.Own && !p.IsDiscarded() && p.Status != registry.Revoked && p.Status != registry.Superseded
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
			p.Private.flagLast("fails")
		}
		if errors.Is(err, statecore.ErrNotFound) {
			return nil
		}
		return err
	})
}

func (c *console) draft(r request) (outcome, error) {
	built, err := control.Build.Call(r, c.operator, incident.DraftRequest{Violation: r.Get("violation"), Title: r.typed("title")})
	if err != nil {
		return outcome{}, err
	}
	stored, err := c.Registry.Get(r, built.CID)
	notice := "Drafted. It stays here until you publish it."
	if stored.Status != registry.Draft {
		notice = fmt.Sprintf("There already is this very capsule, and it is %s.", stored.Status)
	}
	return outcome{Notice: notice, Go: pageLink("preview", "cid", built.CID)}, err
}

func (c *console) download(r request) (outcome, error) {
	stored, err := c.Registry.Get(r, r.Get("cid"))
	return outcome{File: &file{fmt.Sprintf("%.16s.capsule", stored.CID), stored.Envelope}}, err
}

func (c *console) publish(r request) (outcome, error) {
	// Left empty, it would mean the default network, which the operator has not been shown.
	if r.Get("network") == "" {
		return outcome{}, ledger.Invalid("choose a network")
	}
	if err := c.checkStatus(r); err != nil {
		return outcome{}, err
	}
	ref := control.Ref{CID: r.Get("cid"), To: []string{r.Get("network")}, Confirm: r.Values["confirm"]}
	if r.Has("signed") {
		signed, err := capsule.Open([]byte(r.Get("signed")))
		if err != nil {
			return outcome{}, ledger.Invalid("that file is no signed capsule: %w", err)
		}
		if signed.CID != ref.CID {
			return outcome{}, ledger.Invalid("that file is another capsule, %.16s, and not the one on this page", signed.CID)
		}
		ref.CID, ref.Envelope = "", signed.Bytes
	}
	sent, err := control.Publish.Call(r, c.operator, ref)
	notice := fmt.Sprintf("Published to %s. %s", strings.Join(sent.To, ", "), reach(sent))
	return outcome{Notice: withWarnings(notice, sent.Warnings)}, err
}

func (c *console) revoke(r request) (outcome, error) {
	sent, err := control.Revoke.Call(r, c.operator, control.Ref{CID: r.Get("cid")})
	if len(sent.To) == 0 {
		return outcome{Notice: "Revoked here. No peer is told, as this node is in no network that has it."}, err
	}
	return outcome{Notice: "Revoked here. " + reach(sent)}, err
}

func reach(sent control.Dispatch) string {
	if sent.Peers == 0 {
		return "No peer is connected, so none has heard yet; they do when they connect."
	}
	return "It goes to " + count(sent.Peers, "peer") + " now, and to others when they connect."
}

func withWarnings(notice string, warnings []string) string {
	for _, warning := range warnings {
		notice += " " + sentence(warning)
	}
	return notice
}
