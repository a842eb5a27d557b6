package formats

import (
	"errors"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// A messageList reads messages that stand alone as one run, and each array of them as another.
type messageList struct{ transcript }

func newMessageList() reader { return new(messageList) }

func (l *messageList) add(rec record) (ended []event.Run, _ error) {
	m, err := rec.object()
	if err != nil {
		return nil, err
	}
	if rec.number == 1 {
		ended = l.runs()
		l.transcript = transcript{}
	}
	return ended, l.addItem(m, time.Time{})
}

func (l *messageList) finish() []event.Run { return l.runs() }

// conversations reads records that each hold a run under "messages", as requests and training files do.
type conversations struct{}

func newConversations() reader { return conversations{} }

func (conversations) add(rec record) ([]event.Run, error) {
	r, err := rec.object()
	if err != nil {
		return nil, err
	}
	if r.list("messages") == nil {
		return nil, errUnknownRecord
	}
	t := transcript{run: runName(id(r["id"]))}
	system := map[string]any{"role": "system", "content": r["system"]}
	var unknowns unknownRecords
	for i, m := range append([]any{system}, r.list("messages")...) {
		if err := t.addItem(objectOf(m), time.Time{}); errors.Is(err, errUnknownRecord) {
			unknowns++
		} else if err != nil {
			return nil, fmt.Errorf("message %d: %w", i, err)
		}
	}
	return t.runs(), unknowns.orNil()
}

func (conversations) finish() []event.Run { return nil }
