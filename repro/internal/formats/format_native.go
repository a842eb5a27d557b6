package formats

import "github.com/thymus-network/thymus/statecore/event"

// maxGrowth bounds how much longer an event gets when it is encoded again.
const maxGrowth = 8

// native groups events into runs. Runs may interleave, so none is complete
// before the stream ends.
type native struct {
	runs   []*event.Run
	byName map[string]*event.Run
}

func newNative() reader { return &native{byName: map[string]*event.Run{}} }

func (n *native) add(rec record) ([]event.Run, error) {
	e, err := event.Parse(rec.data)
	if err == nil && len(rec.data) > event.MaxSize/maxGrowth {
		e, err = e.Normalize()
	}
	if err != nil {
		return nil, err
	}
	run := n.byName[e.Run]
	if run == nil {
		run = &event.Run{Name: e.Run, Outcome: event.Unknown}
		n.byName[e.Run] = run
		n.runs = append(n.runs, run)
	}
	run.Events = append(run.Events, e)
	if e.Outcome != "" {
		run.Outcome = e.Outcome
	}
	return nil, nil
}

func (n *native) finish() (runs []event.Run) {
	for _, run := range n.runs {
		runs = append(runs, *run)
	}
	return runs
}
