package control

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The operations on incidents. None of them runs an author: that takes minutes, for
// which no command may hold the store.
var (
	ListIncidents   = define("incidents/list", atDesk((*Service).listIncidents))
	CountProposals  = define("incidents/waiting", reading(incident.Waiting))
	BriefAuthor     = define("incidents/brief", atDesk((*Service).briefAuthor))
	ProveAnswer     = define("incidents/prove", atDesk((*Service).proveAnswer))
	ReportIncident  = define("incidents/report", atDesk((*Service).reportIncident))
	ChooseCandidate = define("incidents/choose", atDesk((*Service).chooseCandidate))
	ResolveIncident = define("incidents/resolve", atDesk((*Service).resolveIncident))
	DiscardProposal = define("incidents/discard", atDesk((*Service).discardProposal))
)

// atDesk gives an operation the node's desk for incidents.
func atDesk[In, Out any](do func(*Service, context.Context, *incident.Desk, In) (Out, error)) func(*Service, context.Context, In) (Out, error) {
	return func(s *Service, ctx context.Context, in In) (out Out, _ error) {
		masker, err := s.masker()
		if err != nil {
			return out, err
		}
		return do(s, ctx, &incident.Desk{System: s.System, Masker: masker, Scanned: s.scanned}, in)
	}
}

// An EventRef names one event as RUN:INDEX, or a run's last action as RUN.
type EventRef = incident.Ref

// A Lookout says where to look for incidents: in one namespace, or else in all.
type Lookout struct {
	Namespace string `json:"ns,omitempty"`
}

// Incidents are the proposals that wait for a person, and the likely incidents that have no rule.
type Incidents struct {
	Proposals []incident.Pending `json:"proposals"`
	incident.Suspects
}

func (*Service) listIncidents(ctx context.Context, d *incident.Desk, in Lookout) (found Incidents, err error) {
	if found.Proposals, err = d.Pending(ctx); err != nil {
		return found, err
	}
	found.Suspects, err = d.Likely(ctx, in.Namespace)
	return found, err
}

func (*Service) briefAuthor(ctx context.Context, d *incident.Desk, c incident.Complaint) (incident.Brief, error) {
	return d.Brief(ctx, c)
}

func (*Service) proveAnswer(ctx context.Context, d *incident.Desk, a incident.Answer) (incident.Proved, error) {
	return d.Prove(ctx, a)
}

// A Report says that an event was wrong.
type Report struct {
	EventRef
	// Proposed names the proposals that an author has just written for it.
	Proposed []string `json:"proposed,omitempty"`
	// Remember keeps the candidates, for a later choice by number or name.
	Remember bool `json:"remember,omitempty"`
}

func (s *Service) reportIncident(ctx context.Context, d *incident.Desk, r Report) (incident.Diagnosis, error) {
	found, err := d.Search(ctx, r.EventRef, r.Proposed)
	if err != nil {
		return found, err
	}
	if found.Outcome != event.Failed {
		if _, err := s.mark(ctx, Marking{RunRef{Namespace: found.Namespace, Run: found.Run}, event.Failed}); err != nil {
			return found, err
		}
	}
	if r.Remember {
		err = d.Remember(ctx, found)
	}
	return found, err
}

// A Choice takes one of an incident's candidates.
type Choice struct {
	incident.Choice
	// OrSearch takes it from the search's, if none have been shown.
	OrSearch bool `json:"or_search,omitempty"`
}

// Chosen is the candidates that a choice was among, and what has come of it.
type Chosen struct {
	incident.Diagnosis
	// Number is that of the chosen one, from 1.
	Number   int                `json:"chosen,omitempty"`
	Enforced *incident.Enforced `json:"enforced,omitempty"`
}

func (s *Service) chooseCandidate(ctx context.Context, d *incident.Desk, c Choice) (Chosen, error) {
	shown, position, err := d.Chosen(ctx, c.Choice)
	if errors.Is(err, incident.ErrNotShown) && c.OrSearch {
		if _, err = s.reportIncident(ctx, d, Report{EventRef: c.Ref, Remember: true}); err == nil {
			shown, position, err = d.Chosen(ctx, c.Choice)
		}
	}
	if err != nil {
		return Chosen{}, err
	}
	chosen := shown.Candidates[position]
	done, err := s.enforce(ctx, d, shown.Ref(), c.Rule(chosen), chosen.Tests)
	return Chosen{Diagnosis: shown, Number: position + 1, Enforced: &done}, err
}

// A Resolution is a rule for an incident, as the operator has written or edited it.
type Resolution struct {
	EventRef
	Rule  rules.Rule         `json:"rule"`
	Tests []ruletest.Example `json:"tests,omitempty"`
}

func (s *Service) resolveIncident(ctx context.Context, d *incident.Desk, r Resolution) (incident.Enforced, error) {
	return s.enforce(ctx, d, r.EventRef, r.Rule, r.Tests)
}

func (s *Service) enforce(ctx context.Context, d *incident.Desk, ref EventRef, r rules.Rule, tests []ruletest.Example) (incident.Enforced, error) {
	done, err := d.Enforce(ctx, ref, r, tests)
	if err != nil {
		return done, err
	}
	if done.CID != "" {
		if err := s.noteOrigin(ctx, done.CID, done.Run); err != nil {
			return done, err
		}
	}
	// Capsules may have waited for the run's outcome.
	return done, s.reconsider(ctx, true)
}

// A ProposalRef names a proposal.
type ProposalRef struct {
	Name string `json:"name"`
}

func (*Service) discardProposal(ctx context.Context, d *incident.Desk, ref ProposalRef) (ProposalRef, error) {
	return ref, d.Discard(ctx, ref.Name)
}
