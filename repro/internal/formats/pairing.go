package formats

import (
	"cmp"
	"fmt"
	"strings"
)

// An openCall is a call that waits for its result.
type openCall struct {
	call
	label    string // its id in events, which no other open call has
	turn     int
	alone    bool // the only call of its message
	answered bool
}

// openCalls pairs results with calls, whose ids may repeat or be missing.
// Answered calls leave the lists lazily, which keeps the cost linear.
type openCalls struct {
	byID    map[string][]*openCall // oldest first
	batches [][]*openCall          // by message, oldest first
	labels  map[string]bool
	serial  int
}

// add opens the calls of one message.
func (o *openCalls) add(turn int, calls []call) []*openCall {
	if o.byID == nil {
		o.byID, o.labels = map[string][]*openCall{}, map[string]bool{}
	}
	batch := make([]*openCall, len(calls))
	for i, c := range calls {
		batch[i] = &openCall{call: c, label: o.newLabel(c.id), turn: turn, alone: len(calls) == 1}
		if c.id != "" {
			o.byID[c.id] = append(o.byID[c.id], batch[i])
		}
	}
	o.batches = append(o.batches, batch)
	return batch
}

func (o *openCalls) newLabel(id string) string {
	// Some gateways carry a model's signed reasoning in the id, which an event has no room for.
	const longest = 1000
	if len(id) > longest || strings.Contains(id, "\x00") {
		id = ""
	}
	label := id
	for label == "" || o.labels[label] {
		o.serial++
		label = fmt.Sprintf("%s#%d", cmp.Or(id, "call"), o.serial)
	}
	o.labels[label] = true
	return label
}

// take closes and returns the call that a result with this id answers, or nil.
func (o *openCalls) take(id string) *openCall {
	c := o.latest(id)
	if c == nil {
		// Order decides only where one side has no id to go by.
		c = o.nextInOrder()
		if c == nil || c.id != "" && id != "" {
			return nil
		}
	}
	c.answered = true
	delete(o.labels, c.label)
	return c
}

func (o *openCalls) latest(id string) *openCall {
	for calls := o.byID[id]; len(calls) > 0; calls = o.byID[id] {
		if c := calls[len(calls)-1]; !c.answered {
			return c
		}
		o.byID[id] = calls[:len(calls)-1]
	}
	return nil
}

// nextInOrder starts from the latest message, so that one call that was never
// answered does not shift every result after it.
func (o *openCalls) nextInOrder() *openCall {
	for len(o.batches) > 0 {
		last := len(o.batches) - 1
		switch batch := o.batches[last]; {
		case len(batch) == 0:
			o.batches = o.batches[:last]
		case batch[0].answered:
			o.batches[last] = batch[1:]
		default:
			return batch[0]
		}
	}
	return nil
}
