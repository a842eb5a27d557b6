package console

import (
	"cmp"
	"fmt"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
)

type claimList struct {
	scope
	Claims []claim.Claim
	Pager  pager
}

func (c *console) claims(r request) (any, error) {
	return statecore.Read(r, c.Store, func(v statecore.View) (l claimList, err error) {
		if l.scope, err = r.scope(v); err != nil {
			return l, err
		}
		var next int64
		l.Claims, err = v.Claims().Before(l.Namespace, r.number("before"), pageSize+1)
		if len(l.Claims) > pageSize {
			l.Claims, next = l.Claims[:pageSize], l.Claims[pageSize-1].Seq
		}
		l.Pager = r.pageOn("claims", "before", next)
		return l, err
	})
}

type proofPage struct {
	claim.Record
	Graph graph
}

func (c *console) proof(r request) (any, error) {
	record, err := control.ShowClaim.Call(r, c.operator, control.ClaimRef{Namespace: r.namespace(), ID: r.Get("id")})
	var boxes []box
	place := map[int]int{}
	for i, step := range record.Proof.Steps {
		b := box{Title: step.Predicate, Detail: fmt.Sprint(step.ID, " · ", step.Rule), Tip: step.Description, Class: string(step.Kind)}
		if step.Kind == claim.Conclusion {
			b.Class = string(record.Proof.Status)
		}
		if i < len(record.Claim.Premises) {
			switch p := record.Claim.Premises[i]; p.Kind {
			case claim.PriorClaim:
				b.Detail, b.Link = fmt.Sprint(step.ID, " · an earlier claim"), pageLink("proof", "ns", r.namespace(), "id", p.ClaimID)
			case claim.State:
				b.Detail, b.Link = fmt.Sprint(step.ID, " · object ", p.ObjectID), pageLink("object", "ns", cmp.Or(p.Namespace, r.namespace()), "id", p.ObjectID)
			case claim.Source:
				b.Detail, b.Class = fmt.Sprint(step.ID, " · assumed"), "assumed"
			}
		}
		for _, used := range step.Uses {
			if earlier, found := place[used]; found {
				b.parents = append(b.parents, earlier)
			}
		}
		place[step.ID], boxes = i, append(boxes, b)
	}
	return proofPage{record, layOut(boxes)}, err
}
