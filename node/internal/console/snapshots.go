package console

import (
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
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
	notice := fmt.Sprintf("Took a snapshot of %s in %s.", count(taken.Objects, "object"), taken.Namespace)
	return outcome{Notice: notice, Go: pageLink("snapshots", "ns", taken.Namespace)}, err
}

type snapshotPage struct {
	snapshot.Contents
	Objects []heldObject
	Pager   pager
	// Since is what has happened to its objects up to now, and Changed has the first of those.
	Since   snapshot.Difference
	Changed []changedObject
}

type heldObject struct {
	ID, Type, Seq string
	Glimpse       []token
}

type changedObject struct {
	ID, Change string
	difference
}

func (c *console) snapshot(r request) (_ any, err error) {
	var p snapshotPage
	ref := control.SnapshotRef{ID: r.Get("id")}
	if p.Contents, err = control.ShowSnapshot.Call(r, c.operator, ref); err != nil {
		return nil, err
	}
	if p.Since, err = control.DiffSnapshots.Call(r, c.operator, ref); err != nil {
		return nil, err
	}
	for _, object := range first(p.Since.Objects, pageSize) {
		p.Changed = append(p.Changed, changedFrom(object))
	}
	p.Held, p.Pager = slicePage(r, "snapshot", p.Held, pageSize)
	for _, o := range p.Held {
		member := func(key string) string { return fmt.Sprint(o[key]) }
		p.Objects = append(p.Objects, heldObject{member("id"), member("type"), member("commit_seq"), glimpse.inline(o["body"])})
	}
	return p, nil
}

func changedFrom(object snapshot.Change) changedObject {
	shown := changedObject{ID: object.ID, Change: object.Change}
	for _, f := range object.Fields {
		before, _ := jsonv.Decode(f.From) // a side that is absent has no JSON
		after, _ := jsonv.Decode(f.To)
		shown.note(f.Path, jsonv.Change{Old: before, New: after, Added: f.From == nil, Removed: f.To == nil})
	}
	return shown
}
