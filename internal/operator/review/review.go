// Package review shows an operator the local events that count against a capsule, and records what they decide about each.
package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Review is a capsule, and the local events that count against it or are waived.
type Review struct {
	CID     string          `json:"cid"`
	Title   string          `json:"title"`
	Status  registry.Status `json:"status"`
	Verdict capsule.Verdict `json:"verdict"` // as a retest would find now
	Reason  string          `json:"reason"`
	Repair  []rules.Rule    `json:"repair"`
	Hits    []Exhibit       `json:"hits"`
}

type Exhibit struct {
	capsule.Hit
	Events []event.Event `json:"events"`
}

// leadUp is how many earlier events an exhibit shows.
const leadUp = 3

// List prepares one capsule for review or, with no CID, all that are held.
func List(ctx context.Context, s *immune.System, cid string) ([]Review, error) {
	if cid != "" {
		r, err := prepare(ctx, s, cid)
		return []Review{r}, err
	}
	entries, err := s.Registry.List(ctx)
	if err != nil {
		return nil, err
	}
	all := []Review{}
	for _, e := range entries {
		if e.Status != registry.Held {
			continue
		}
		r, err := prepare(ctx, s, e.CID)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}

func prepare(ctx context.Context, s *immune.System, cid string) (Review, error) {
	stored, err := s.Registry.Get(ctx, cid)
	if err != nil {
		return Review{}, err
	}
	return statecore.Read(ctx, s.Store, func(v statecore.View) (Review, error) {
		report, err := s.Rehearse(ctx, v, stored.Envelope)
		if err != nil {
			return Review{}, err
		}
		r := Review{
			CID: stored.CID, Title: stored.Title, Status: stored.Status,
			Verdict: report.Verdict, Reason: report.Reason(), Hits: []Exhibit{},
		}
		if sealed, err := capsule.Open(stored.Envelope); err == nil {
			r.Repair = sealed.Capsule.Repair
		}
		if report.Tolerance != nil {
			r.Hits, err = exhibits(v, report.Tolerance.Hits)
		}
		return r, err
	})
}

func exhibits(v statecore.View, hits []capsule.Hit) (_ []Exhibit, err error) {
	all := []Exhibit{}
	var run event.Run
	for _, h := range hits {
		if !h.Against && !h.Waived {
			continue
		}
		if run.Name != h.Run || run.Namespace != h.Namespace {
			if run, err = v.Run(h.Namespace, h.Run); err != nil {
				return nil, err
			}
		}
		all = append(all, Exhibit{h, run.Events[max(0, h.Index-leadUp) : h.Index+1]})
	}
	return all, nil
}

// An Amendment is what a reviewer has decided about a capsule's hits. Each is
// named as RUN:INDEX, or all of one run's as RUN.
type Amendment struct {
	CID string `json:"cid"`
	// Failed are hits whose runs were bad after all.
	Failed  []incident.Ref `json:"failed,omitempty"`
	Waive   []incident.Ref `json:"waive,omitempty"`
	Unwaive []incident.Ref `json:"unwaive,omitempty"`
}

// Amend applies an amendment if all of it names hits. It returns the capsule's whole CID, and whether it marked any run.
func Amend(ctx context.Context, s *immune.System, a Amendment) (cid string, relabelled bool, _ error) {
	r, err := prepare(ctx, s, a.CID)
	if err != nil {
		return "", false, err
	}
	for _, ref := range slices.Concat(a.Failed, a.Waive, a.Unwaive) {
		if !slices.ContainsFunc(r.Hits, func(h Exhibit) bool { return h.among(ref) }) {
			return "", false, fmt.Errorf("%w: %.80q is none of this capsule's hits; 'thymus review CID' lists them",
				statecore.ErrInvalid, ref.Run)
		}
	}
	var changed []capsule.Hit
	marked := map[incident.Ref]bool{}
	for _, h := range r.Hits {
		if waived := h.among(a.Waive...) || h.Waived && !h.among(a.Unwaive...); waived != h.Waived {
			h.Waived = waived
			changed = append(changed, h.Hit)
		}
		if run := (incident.Ref{Namespace: h.Namespace, Run: h.Run}); h.among(a.Failed...) && !marked[run] {
			marked[run] = true
			if err := s.Store.Mark(ctx, run.Namespace, run.Run, event.Failed); err != nil {
				return "", false, err
			}
		}
	}
	return r.CID, len(marked) > 0, s.Waive(ctx, r.CID, changed...)
}

func (h Exhibit) Ref() incident.Ref {
	return incident.Ref{Namespace: h.Namespace, Run: fmt.Sprint(h.Run, ":", h.Index)}
}

func (h Exhibit) among(refs ...incident.Ref) bool {
	return slices.ContainsFunc(refs, func(ref incident.Ref) bool {
		return (ref.Namespace == "" || ref.Namespace == h.Namespace) && (ref.Run == h.Run || ref.Run == h.Ref().Run)
	})
}
