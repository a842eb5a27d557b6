package monitor

import (
	"fmt"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Warnings are the reasons to doubt that the property was put to the test. misspelt
// says that a name in it is known never to occur, which explains an idle predicate better.
func (c *Checker) Warnings(misspelt bool) (all []string) {
	if c.Steps == 0 {
		return []string{"no event is in its scope, so nothing was checked; look at the source, the namespace and forall"}
	}
	for i, predicate := range c.formula.Predicates {
		if !misspelt && c.Decided&(1<<i) == 0 {
			all = append(all, fmt.Sprintf("no event has what %.120s looks at, so that was false throughout; is it spelt right?", jsonv.Encode(predicate)))
		}
	}
	if !misspelt && len(all) == 0 && c.formula.Vacuous(c.True) {
		all = append(all, "the if of a leads_to was never true, so its then went unchecked; are its values spelt right?")
	}
	if c.Erased > 0 {
		all = append(all, fmt.Sprintf("traces may have gaps: %d of the events have been erased", c.Erased))
	}
	if c.Untimed > 0 && c.formula.Timed() {
		all = append(all, fmt.Sprintf("%d of %d steps have no time, and were taken to follow at once", c.Untimed, c.Steps))
	}
	if c.Backward > 0 {
		all = append(all, fmt.Sprintf("%d of %d steps go back in time by more than a within, and were taken to follow at once", c.Backward, c.Steps))
	}
	if c.Unpaired > 0 {
		all = append(all, fmt.Sprintf("more than %d calls awaited their results at once, so %d results went unchecked", maxAwaited, c.Unpaired))
	}
	return all
}
