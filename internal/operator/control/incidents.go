package control

import (
	"context"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// The operations that find rules, for one incident or from many runs. None of them runs an
// author: that takes minutes, for which no command may hold the store.
var (
	ListIncidents   = define("incidents/list", atDesk(listIncidents))
	CountProposals  = define("incidents/waiting", reading(incident.Waiting))
	BriefAuthor     = define("incidents/brief", atDesk((*incident.Desk).Brief))
	ProveAnswer     = define("incidents/prove", atDesk((*incident.Desk).Prove))
	ReportIncident  = define("incidents/report", atDesk((*incident.Desk).Report))
	ChooseCandidate = define("incidents/choose", atDesk((*incident.Desk).Choose))
	ResolveIncident = define("incidents/resolve", atDesk((*incident.Desk).Enforce))
	DiscardProposal = define("incidents/discard", atDesk(discardProposal))

	Learn      = define("learn", querying(learnFromRuns))
	BriefStudy = define("learn/brief", atDesk((*incident.Desk).BriefStudy))
	GradeStudy = define("learn/grade", atDesk((*incident.Desk).GradeStudy))
)

func atDesk[In, Out any](do func(*incident.Desk, context.Context, In) (Out, error)) work[In, Out] {
	return func(s *Service, ctx context.Context, in In) (out Out, _ error) {
		masker, err := mask.Open(s.Store.Dir())
		if err != nil {
			return out, err
		}
		return do(&incident.Desk{System: s.System, Masker: masker, Scanned: s.scanned, Reconsider: s.reconsider}, ctx, in)
	}
}

// An IncidentFilter narrows the likely incidents to one namespace, unless it is empty.
type IncidentFilter struct {
	Namespace string `json:"ns,omitempty"`
}

func listIncidents(d *incident.Desk, ctx context.Context, f IncidentFilter) (incident.Incidents, error) {
	return d.List(ctx, f.Namespace)
}

// A ProposalRef names a proposal.
type ProposalRef struct {
	Name string `json:"name"`
}

func discardProposal(d *incident.Desk, ctx context.Context, ref ProposalRef) (ProposalRef, error) {
	return ref, d.Discard(ctx, ref.Name)
}

func learnFromRuns(ctx context.Context, v statecore.View, _ None) (*learn.Lesson, error) {
	return incident.Learn(ctx, v)
}
