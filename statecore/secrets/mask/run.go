package mask

import (
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// shortestShared is the length from which a value means the same wherever it stands in
// a run. A shorter password may be a word, such as root.
const shortestShared = 12

// A Memory has the stand-ins that a run has had so far. The zero value is empty.
type Memory struct{ standIns map[string]bool }

// Note takes in the run's next event, as it is stored.
func (m *Memory) Note(e *event.Event) {
	for _, v := range jsonv.Walk(carried(e)) {
		text, _ := v.(string)
		for _, standIn := range secrets.StandIns(text) {
			if m.standIns == nil {
				m.standIns = map[string]bool{}
			}
			m.standIns[standIn] = true
		}
	}
}

// Agree makes a masked event agree with its run. The scanner goes by a value's
// surroundings, so it may find it in one event and not in the next, and a rule would take
// the two for different values. So a value that the run has masked is masked here too.
// And one that is known, because the ledger has it in clear already, stays as it is.
func (m *Masker) Agree(e event.Event, originals Originals, run *Memory, known func(value string) bool) event.Event {
	inClear := Originals{}
	for standIn, secret := range originals {
		if len(secret) >= shortestShared && !run.standIns[standIn] && known(secret) {
			inClear[standIn] = secret
		}
	}
	if len(inClear) > 0 {
		e = withCarried(e, inClear.Restore(carried(&e)))
	}
	if len(run.standIns) == 0 {
		return e
	}

	asBefore := func(value string) string {
		if len(value) < shortestShared {
			return value
		}
		standIn := m.standIn(value)
		if !run.standIns[standIn] {
			return value
		}
		originals[standIn] = value
		return standIn
	}
	return withCarried(e, jsonv.MapStrings(carried(&e), func(_ jsonv.Path, text string) string {
		return longWord.ReplaceAllStringFunc(asBefore(text), asBefore)
	}))
}

var longWord = regexp.MustCompile(`[\w+/~-][\w+/~.-]{10,}[\w+/~-]=*`)

// Has reports whether a value stands anywhere in what an event carries.
func Has(e *event.Event, value string) bool {
	for _, v := range jsonv.Walk(carried(e)) {
		if text, _ := v.(string); strings.Contains(text, value) {
			return true
		}
	}
	return false
}

// carried returns the parts of a call, a result or a message that are masked.
func carried(e *event.Event) any { return []any{e.Args, e.Result, e.Error, e.Text} }

func withCarried(e event.Event, carried any) event.Event {
	parts := carried.([]any)
	e.Args, e.Result, e.Error, e.Text = parts[0], parts[1], parts[2].(string), parts[3].(string)
	return e
}
