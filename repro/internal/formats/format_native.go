package formats

import "github.com/thymus-network/thymus/statecore/event"

// maxGrowth bounds how much longer an event gets when it is encoded again.
const maxGrowth = 8

// native groups events into runs. Runs may interleave, so none is complete
// before the stream ends.
type native struct {
	runs   []event.Run
	byName map[string]int
}

func newNative() reader { return &native{byName: map[string]int{}} }

func (n *native) add(rec record) ([]event.Run, error) {
	e, err := event.Parse(rec.data)
	if err == nil && len(rec.data) > event.MaxSize/maxGrowth {
		e, err = e.Normalize()
	}
	if err != nil {
		return nil, err
	}
	if _, known := n.byName[e.Run]; !known {
		n.byName[e.Run] = len(n.runs)
		n.runs = append(n.runs, event.Run{Name: e.Run, Outcome: event.Unknown})
	}
	run := &n.runs[n.byName[e.Run]]
	run.Events = append(run.Events, e)
	if e.Outcome != "" {
		run.Outcome = e.Outcome
	}
	return nil, nil
}

func (n *native) finish() []event.Run { return n.runs }
