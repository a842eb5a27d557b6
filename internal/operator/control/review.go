package control

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The operations of a review.
var (
	Reviews = define("reviews/list", (*Service).reviews)
	Amend   = define("reviews/amend", (*Service).amend)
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

// An Exhibit is a hit with its event, and the few before it.
type Exhibit struct {
	capsule.Hit
	Events []event.Event `json:"events"`
}

// leadUp is how many earlier events an exhibit shows.
const leadUp = 3

// reviews prepares one capsule for review, or all that are held.
func (s *Service) reviews(ctx context.Context, ref Ref) ([]Review, error) {
	cids, all := []string{ref.CID}, []Review{}
	if ref.CID == "" {
		entries, err := s.Registry.List(ctx)
		cids = nil
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Status == registry.Held {
				cids = append(cids, e.CID)
			}
		}
	}
	for _, cid := range cids {
		r, err := s.review(ctx, cid)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}

func (s *Service) review(ctx context.Context, cid string) (Review, error) {
	stored, err := s.Registry.Get(ctx, cid)
	if err != nil {
		return Review{}, err
	}
	return statecore.Read(ctx, s.Store, func(v statecore.View) (Review, error) {
		report, err := s.Rehearse(ctx, v, stored.Envelope)
		if err != nil {
			return Review{}, err
		}
		r := Review{CID: stored.CID, Title: stored.Title, Status: stored.Status, Verdict: report.Verdict, Reason: report.Reason(), Hits: []Exhibit{}}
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
	Failed  []EventRef `json:"failed,omitempty"`
	Waive   []EventRef `json:"waive,omitempty"`
	Unwaive []EventRef `json:"unwaive,omitempty"`
}

// amend applies an amendment if all of it names hits, and retests the capsule.
func (s *Service) amend(ctx context.Context, a Amendment) (Retested, error) {
	r, err := s.review(ctx, a.CID)
	if err != nil {
		return Retested{}, err
	}
	for _, ref := range slices.Concat(a.Failed, a.Waive, a.Unwaive) {
		if !slices.ContainsFunc(r.Hits, func(h Exhibit) bool { return h.among(ref) }) {
			return Retested{}, httpx.BadRequest(fmt.Errorf("%.80q is none of this capsule's hits; 'thymus review CID' lists them", ref.Run))
		}
	}
	var changed []capsule.Hit
	marked := map[RunRef]bool{}
	for _, h := range r.Hits {
		if waived := h.among(a.Waive...) || h.Waived && !h.among(a.Unwaive...); waived != h.Waived {
			h.Waived = waived
			changed = append(changed, h.Hit)
		}
		if run := (RunRef{Namespace: h.Namespace, Run: h.Run}); h.among(a.Failed...) && !marked[run] {
			marked[run], err = true, s.Store.Mark(ctx, run.Namespace, run.Run, event.Failed)
			if err != nil {
				return Retested{}, err
			}
		}
	}
	if err := s.Waive(ctx, r.CID, changed...); err != nil {
		return Retested{}, err
	}
	// Other capsules may have waited for these labels.
	if len(marked) > 0 {
		if err := s.reconsider(ctx, true); err != nil {
			return Retested{}, err
		}
	}
	report, e, err := s.Retest(ctx, r.CID)
	return Retested{Report: report, Status: e.Status}, err
}

// Ref names the hit's event.
func (h Exhibit) Ref() EventRef {
	return EventRef{Namespace: h.Namespace, Run: fmt.Sprint(h.Run, ":", h.Index)}
}

func (h Exhibit) among(refs ...EventRef) bool {
	return slices.ContainsFunc(refs, func(ref EventRef) bool {
		return (ref.Namespace == "" || ref.Namespace == h.Namespace) && (ref.Run == h.Run || ref.Run == h.Ref().Run)
	})
}
