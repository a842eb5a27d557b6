package console

import (
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

type snapshotList struct {
	scope
	Good  []snapshot.Info
	Rows  []snapshotRow
	Width int
	Pager pager
}

// A snapshotRow has its slice of the DAG: a dot, and the lines that cross the row.
type snapshotRow struct {
	snapshot.Info
	X     int
	Lines []string // SVG paths, in a row that is 100 high
}

func (c *console) snapshots(r request, v statecore.View) (l snapshotList, err error) {
	if l.scope, err = r.scope(v); err != nil {
		return l, err
	}
	list, good, err := v.Snapshots().Before(l.Namespace, r.number("before"), pageSize+1)
	var next int64
	if len(list) > pageSize {
		list = list[:pageSize]
		next = list[pageSize-1].Entry
	}
	l.Rows, l.Width = drawLanes(list)
	l.Good = good
	l.Pager = r.pageOn("snapshots", "before", next)
	return l, err
}

const laneWidth = 18

// drawLanes draws snapshots, newest first, as a history of commits is drawn:
// each lane is a line on its way down to a parent.
func drawLanes(list []snapshot.Info) (rows []snapshotRow, width int) {
	var awaited []string // by lane; empty if it is free
	x := func(lane int) int { return lane*laneWidth + laneWidth/2 }
	laneFor := func(id string) int {
		if lane := slices.Index(awaited, id); lane >= 0 {
			return lane
		}
		if lane := slices.Index(awaited, ""); lane >= 0 {
			return lane
		}
		awaited = append(awaited, "")
		return len(awaited) - 1
	}
	for _, s := range list {
		own := laneFor(s.ID)
		row := snapshotRow{Info: s, X: x(own)}
		for lane, id := range awaited {
			if id == s.ID {
				row.Lines = append(row.Lines, curve(x(lane), 0, row.X, 50))
				awaited[lane] = ""
			} else if id != "" {
				row.Lines = append(row.Lines, curve(x(lane), 0, x(lane), 100))
			}
		}
		for i, parent := range s.Parents {
			lane := own
			if i > 0 {
				lane = laneFor(parent)
			}
			row.Lines = append(row.Lines, curve(row.X, 50, x(lane), 100))
			awaited[lane] = parent
		}
		rows = append(rows, row)
	}
	return rows, len(awaited) * laneWidth
}

func (c *console) takeSnapshot(r request) (outcome, error) {
	taken, err := control.TakeSnapshot.Call(r, c.operator, control.NewSnapshot{Namespace: r.namespace()})
	return outcome{Notice: "Took a snapshot of " + count(taken.Objects, "object") + "."}, err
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

func (c *console) chains(r request) (any, error) {
	chains, err := statecore.Read(r, c.Store, func(v statecore.View) ([]ledger.Chain, error) { return v.Ledger().Chains(maxNamespaces) })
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
