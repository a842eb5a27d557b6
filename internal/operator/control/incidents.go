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
	ListIncidents   = define("incidents/list", inWorkflow(listIncidents))
	CountProposals  = define("incidents/waiting", reading(incident.Waiting))
	BriefAuthor     = define("incidents/brief", inWorkflow((*incident.Workflow).Brief))
	ProveAnswer     = define("incidents/prove", inWorkflow((*incident.Workflow).Prove))
	ReportIncident  = define("incidents/report", inWorkflow((*incident.Workflow).Report))
	ChooseCandidate = define("incidents/choose", inWorkflow((*incident.Workflow).Choose))
	ResolveIncident = define("incidents/resolve", inWorkflow((*incident.Workflow).Enforce))
	DiscardProposal = define("incidents/discard", inWorkflow(discardProposal))

	Learn      = define("learn", querying(learnFromRuns))
	BriefStudy = define("learn/brief", inWorkflow((*incident.Workflow).BriefStudy))
	GradeStudy = define("learn/grade", inWorkflow((*incident.Workflow).GradeStudy))
)

func inWorkflow[In, Out any](do func(*incident.Workflow, context.Context, In) (Out, error)) work[In, Out] {
	return func(s *Service, ctx context.Context, in In) (out Out, _ error) {
		masker, err := mask.Open(s.Store.Dir())
		if err != nil {
			return out, err
		}
		return do(&incident.Workflow{System: s.System, Masker: masker, Scanned: s.scanned, Reconsider: s.reconsider}, ctx, in)
	}
}

// An IncidentFilter narrows the likely incidents to one namespace, unless it is empty.
type IncidentFilter struct {
	Namespace string `json:"ns,omitempty"`
}

func listIncidents(w *incident.Workflow, ctx context.Context, f IncidentFilter) (incident.Incidents, error) {
	return w.List(ctx, f.Namespace)
}

type ProposalRef struct {
	Name string `json:"name"`
}

func discardProposal(w *incident.Workflow, ctx context.Context, ref ProposalRef) (ProposalRef, error) {
	return ref, w.Discard(ctx, ref.Name)
}

func learnFromRuns(ctx context.Context, v statecore.View, _ None) (*learn.Lesson, error) {
	return incident.Learn(ctx, v)
}
