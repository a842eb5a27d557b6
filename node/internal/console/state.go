package console

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
)

type objectList struct {
	scope
	Objects []objectRow
	Pager   pager
}

type objectRow struct {
	statecore.Object
	Glimpse []token
}

var glimpse = format{room: 110}

func (c *console) objects(r request, v statecore.View) (l objectList, err error) {
	if l.scope, err = r.scope(v); err != nil {
		return l, err
	}
	objects, next, err := v.Query(l.Namespace, statecore.Query{Limit: new(pageSize), After: r.Get("after")})
	for _, o := range objects {
		l.Objects = append(l.Objects, objectRow{o, glimpse.inline(o.Body)})
	}
	l.Pager = r.pageOn("objects", "after", next)
	return l, err
}

const revisionsInPage = 10

type objectPage struct {
	Namespace, ID string
	// Current is nil if the object is deleted or has expired.
	Current   *statecore.Object
	Body      []token
	Cut       bool
	Revisions []revision
	Pager     pager
}

type revision struct {
	statecore.Revision
	Created bool
	difference
}

func (c *console) object(r request, v statecore.View) (p objectPage, _ error) {
	p.Namespace, p.ID = r.namespace(), r.Get("id")
	// The one past the page is what the last is compared with.
	all, err := v.Revisions(p.Namespace, p.ID, r.number("before"), revisionsInPage+1)
	if err != nil {
		return p, err
	}
	if len(all) == 0 {
		return p, fmt.Errorf("object %.80q in namespace %.80q: %w", p.ID, p.Namespace, statecore.ErrNotFound)
	}
	if o, gone := v.Object(p.Namespace, p.ID); gone == nil {
		p.Current = &o
		p.Body, p.Cut = generous.set(o.Body, "\n")
	}
	for i, each := range first(all, revisionsInPage) {
		rev := revision{Revision: each, Created: i+1 == len(all) || all[i+1].Deleted}
		before := map[string]any{}
		if !rev.Created {
			before = contentOf(all[i+1].Object)
		}
		if !each.Deleted {
			rev.difference = compare(before, contentOf(each.Object))
		}
		p.Revisions = append(p.Revisions, rev)
	}
	var next int64
	if len(all) > revisionsInPage {
		next = all[revisionsInPage-1].Seq
	}
	p.Pager = r.pageOn("object", "before", next)
	return p, nil
}

// A verification is the last that was asked for here. It reads the whole ledger, so no page does one unasked.
type verification struct {
	statecore.Verification
	Began time.Time
}

type chainList struct {
	Chains   []ledger.Chain
	Verified *verification
}

func (c *console) chains(_ request, v statecore.View) (chainList, error) {
	chains, err := v.Ledger().Chains(maxNamespaces)
	return chainList{chains, c.verified.Load()}, err
}

func (c *console) verify(r request) (outcome, error) {
	began := time.Now()
	found, err := control.Verify.Call(r, c.operator, control.Scope{})
	if err == nil {
		c.verified.Store(&verification{found, began})
	}
	return outcome{}, err
}

type claimList struct {
	scope
	Claims []claim.Claim
	Pager  pager
}

func (c *console) claims(r request, v statecore.View) (l claimList, err error) {
	if l.scope, err = r.scope(v); err != nil {
		return l, err
	}
	var next int64
	l.Claims, err = v.Claims().Before(l.Namespace, r.number("before"), pageSize+1)
	if len(l.Claims) > pageSize {
		l.Claims = l.Claims[:pageSize]
		next = l.Claims[pageSize-1].Seq
	}
	l.Pager = r.pageOn("claims", "before", next)
	return l, err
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
				b.Detail = fmt.Sprint(step.ID, " · an earlier claim")
				b.Link = pageLink("proof", "ns", r.namespace(), "id", p.ClaimID)
			case claim.State:
				b.Detail = fmt.Sprint(step.ID, " · object ", p.ObjectID)
				b.Link = pageLink("object", "ns", cmp.Or(p.Namespace, r.namespace()), "id", p.ObjectID)
			case claim.Source:
				b.Detail = fmt.Sprint(step.ID, " · assumed")
				b.Class = "assumed"
			}
		}
		for _, used := range step.Uses {
			if earlier, found := place[used]; found {
				b.parents = append(b.parents, earlier)
			}
		}
		place[step.ID] = i
		boxes = append(boxes, b)
	}
	return proofPage{record, layOut(boxes)}, err
}

// The measures of a graph, in pixels.
const (
	boxWidth, boxHeight = 200, 54
	gapX, gapY          = 24, 44
	edgeRoom            = 4
)

// A graph is a directed acyclic one, drawn from the top down.
type graph struct {
	Width, Height int
	Boxes         []box
	Edges         []string // SVG paths
}

type box struct {
	Title, Detail, Tip, Class, Link string
	X, Y                            int
	// parents are indexes of earlier boxes.
	parents []int
}

// layOut puts each box in the row above its nearest child, and centres the rows.
func layOut(boxes []box) graph {
	if len(boxes) == 0 {
		return graph{}
	}
	dropShortcuts(boxes)
	height := make([]int, len(boxes))
	for i, b := range slices.Backward(boxes) {
		for _, parent := range b.parents {
			height[parent] = max(height[parent], height[i]+1)
		}
	}
	rows, widest := make([][]int, slices.Max(height)+1), 0
	for i, h := range height {
		row := len(rows) - 1 - h
		rows[row] = append(rows[row], i)
		widest = max(widest, len(rows[row]))
	}
	g := graph{Width: widest*(boxWidth+gapX) - gapX + 2*edgeRoom, Height: len(rows)*(boxHeight+gapY) - gapY + 2*edgeRoom, Boxes: boxes}
	for y, row := range rows {
		for x, i := range row {
			b := &boxes[i]
			b.X, b.Y = edgeRoom+(2*x+widest-len(row))*(boxWidth+gapX)/2, edgeRoom+y*(boxHeight+gapY)
			b.Title, b.Detail = term.Clip(visible(b.Title), 22), term.Clip(visible(b.Detail), 28)
		}
	}
	for _, b := range boxes {
		for _, i := range b.parents {
			g.Edges = append(g.Edges, curve(boxes[i].X+boxWidth/2, boxes[i].Y+boxHeight, b.X+boxWidth/2, b.Y))
		}
	}
	return g
}

// dropShortcuts removes the edges that a longer path implies, which would run behind its boxes.
func dropShortcuts(boxes []box) {
	ancestors := make([]big.Int, len(boxes))
	for i := range boxes {
		own := &ancestors[i]
		for _, parent := range boxes[i].parents {
			own.Or(own, &ancestors[parent])
		}
		boxes[i].parents = slices.DeleteFunc(boxes[i].parents, func(parent int) bool { return own.Bit(parent) == 1 })
		for _, parent := range boxes[i].parents {
			own.SetBit(own, parent, 1)
		}
	}
}

// curve joins two points, and is upright at both.
func curve(x1, y1, x2, y2 int) string {
	return fmt.Sprintf("M%d %dC%[1]d %[5]d %[3]d %[5]d %[3]d %[4]d", x1, y1, x2, y2, (y1+y2)/2)
}
