package main

import (
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// noCalls is said of traces in which nothing that an agent did was found.
const noCalls = "No call was read. If the agent made some, its log keeps them in a form that Thymus does not know; convert it to native events."

// tellRead says how much of the traces was understood.
func (a *app) tellRead(read repro.Count) {
	a.notes.Line("Read %s.", read.Summary())
	if read.Empty() {
		a.notes.Line("warning: %s", noCalls)
	}
}

func countOf(runs []event.Run) repro.Count {
	var read repro.Count
	read.Add(runs...)
	return read
}

func (a *app) warnOfUnseen(all []rules.Unseen) {
	for _, u := range all {
		a.notes.Line("warning: %s: %s", u.Rule, u.String())
	}
}
