package repro

import (
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Count says how much has been read. A log can be in a known format and still
// hide its calls, and rules that find nothing in it have then not been tried.
type Count struct {
	Runs  int `json:"runs"`
	Calls int `json:"calls"`
	// Writes counts puts and deletes.
	Writes int `json:"writes"`
	// Idle counts the runs with neither a call nor a write.
	Idle int `json:"idle_runs"`
}

// Add counts runs.
func (c *Count) Add(runs ...event.Run) {
	for _, run := range runs {
		before := c.Calls + c.Writes
		for _, e := range run.Events {
			switch e.Op {
			case event.Call:
				c.Calls++
			case event.Put, event.Delete:
				c.Writes++
			}
		}
		c.Runs++
		if c.Calls+c.Writes == before {
			c.Idle++
		}
	}
}

// Empty reports whether nothing that an agent did has been read.
func (c Count) Empty() bool { return c.Calls+c.Writes == 0 }

// Summary gives the count in words, such as "40 calls in 12 runs".
func (c Count) Summary() string {
	summary := term.Count(c.Calls, "call")
	if c.Writes > 0 {
		summary += " and " + term.Count(c.Writes, "write")
	}
	summary += " in " + term.Count(c.Runs, "run")
	if c.Idle > 0 && !c.Empty() {
		summary += ", of which " + term.Count(c.Idle, "run") + " had none"
	}
	return summary
}
