package repro

import (
	"github.com/thymus-network/thymus/repro/internal/formats"
	"github.com/thymus-network/thymus/statecore/event"
)

// Plain returns an event for a person to read, with what came of a call freed of the host's wrapping.
func Plain(e event.Event) event.Event {
	e.Result = formats.PlainResult(e.Result)
	if failure := formats.PlainText(e.Error); failure != "" {
		e.Error = failure
	}
	return e
}
