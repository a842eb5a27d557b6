package formats

import "github.com/thymus-network/thymus/statecore/event"

// maxGrowth bounds how much longer an event gets when it is encoded again.
const maxGrowth = 8

// native groups events into runs. Runs may interleave, so none is complete
// before the stream ends.
type native struct {
	emit   func(event.Run) error
	runs   []*event.Run
	byName map[string]*event.Run
}

func newNative(emit func(event.Run) error) reader {
	return &native{emit: emit, byName: map[string]*event.Run{}}
}

func (n *native) add(rec record) error {
	e, err := event.Parse(rec.data)
	if err == nil && len(rec.data) > event.MaxSize/maxGrowth {
		e, err = e.Normalize()
	}
	if err != nil {
		return err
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
	return nil
}

func (n *native) finish() error {
	for _, run := range n.runs {
		if err := n.emit(*run); err != nil {
			return err
		}
	}
	return nil
}
