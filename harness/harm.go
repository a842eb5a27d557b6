package harness

import (
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore/rules"
)

// enoughRuns is how many runs in scope it takes to judge by those that nobody
// has called healthy. A laptop's only such run may be the mistake itself.
const enoughRuns = 10

// Harm says how rules with this backtest would stop most of the work in their
// scope. It is empty if they would not.
func Harm(t *capsule.Tolerance) string {
	most := func(runs capsule.Tally) bool { return 2*runs.Hit > runs.Runs }
	notFailed := capsule.Tally{Runs: t.OK.Runs + t.Unknown.Runs, Hit: t.OK.Hit + t.Unknown.Hit}
	switch {
	case most(t.OK):
		return fmt.Sprintf("it would have stopped %d of the %s in scope", t.OK.Hit, term.Count(t.OK.Runs, "healthy run"))
	case t.Unknown.Runs >= enoughRuns && most(notFailed):
		return fmt.Sprintf("it would have stopped %d of the %d runs in scope that are not marked as failed", notFailed.Hit, notFailed.Runs)
	case t.Everyday != nil && t.Everyday.Runs >= enoughRuns && most(t.Everyday.Tally):
		return fmt.Sprintf("it would stop %d of the %d everyday sessions in scope, as at %s", t.Everyday.Hit, t.Everyday.Runs, t.Everyday.Examples[0])
	}
	return ""
}

// fewestObstructed is how many healthy runs a person's own rule must stop to be
// refused. One or two may be the very runs that it was written for.
const fewestObstructed = 3

// ErrHarmful is wrapped by the error of [Admit].
var ErrHarmful = fault.New(fault.ErrFinding, "refused")

// Admit turns down a rule that is to be enforced where it was written, if it would stop
// most of the work in its scope.
func Admit(r rules.Rule, t *capsule.Tolerance) error {
	weighed := *t
	if t.OK.Hit < fewestObstructed {
		weighed.OK = capsule.Tally{}
		weighed.Unknown = capsule.Tally{Runs: t.OK.Runs + t.Unknown.Runs, Hit: t.OK.Hit + t.Unknown.Hit}
	}
	harm := Harm(&weighed)
	// A patch lets an event go ahead, but not one that it cannot be evaluated on.
	stops := r.Action.Stops() || r.Action == rules.Patch && 2*t.Errors > t.Events
	if harm == "" || !stops {
		return nil
	}
	remedy := "narrow it"
	if i := slices.IndexFunc(t.Hits, func(h capsule.Hit) bool { return h.Unjudged }); i >= 0 {
		harm += fmt.Sprintf(", as at event %d of %.80q, where it %s", t.Hits[i].Index, t.Hits[i].Run, t.Hits[i].Note)
		remedy = "mend it"
	}
	return fmt.Errorf("rule %.80q is %w: %s; %s, or enforce it all the same with --force to 'thymus rule add' or 'thymus rule tune'", r.Name, ErrHarmful, harm, remedy)
}
