package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (t *retest) tolerance(ctx context.Context) (finding, error) {
	set, err := t.localRepair()
	if err != nil {
		return finding{}, err
	}
	needed := neededFields(set, t.sealed.Capsule.Reproduction)
	c := newCounter(set)
	if t.Waived != nil {
		c.waived = func(h capsule.Hit) (bool, error) { return t.Waived(t.sealed.CID, h) }
	}
	tally, err := c.backtest(ctx, t.History, needed.strike)
	t.report.Tolerance = tally
	if err != nil {
		return finding{}, err
	}
	counts, err := tryEveryday(ctx, t.Aliases, [][]*rules.Program{set.Programs()})
	if err != nil {
		return finding{}, err
	}
	tally.Everyday = counts[0]

	// Everyday work stands in for a history that is too short. A longer one must
	// have the fields itself, or the repair would be silent here.
	borrowed := 0
	if tally.Events < t.MinEvents && !t.NoStandIn && t.failsInEverydayTool() {
		borrowed = tally.Everyday.Events - tally.Everyday.Unread
	}
	if borrowed > 0 {
		for _, run := range everyday.Runs() {
			needed.strike(run)
		}
	}
	if borrowed+tally.OK.Runs+tally.Unknown.Runs+tally.Failed.Runs > 0 {
		tally.Missing = needed.remaining()
	}
	// That a repair cannot be evaluated here is for a person to look into: an alias or tuning may mend it.
	return t.weigh(c.judged(), borrowed)
}

// failsInEverydayTool reports whether the reproduction ends in a tool that coding
// agents use. Their sessions say nothing for a rule on refunds that matches every tool.
func (t *retest) failsInEverydayTool() bool {
	reproduction := t.sealed.Capsule.Reproduction
	last := reproduction[len(reproduction)-1]
	return last.Op == event.Call && everyday.Uses(last.Tool)
}

// weigh gives the verdict on a backtest, which so many everyday events bear out.
func (t *retest) weigh(tally *capsule.Tolerance, borrowed int) (finding, error) {
	exposure := fmt.Sprintf("it would have acted in %d of %s", tally.Failed.Hit, term.Count(tally.Failed.Runs, "failed run"))
	if tally.Failed.Runs == 0 {
		exposure = "no failed run is in scope"
	}
	inScope := term.Count(tally.Events, "event")
	if borrowed > 0 {
		inScope += " and " + term.Count(borrowed, "everyday call")
	}
	if unread := tally.Everyday.Unread; unread > 0 {
		exposure += "; it cannot read " + term.Count(unread, "everyday command") + " given as argv"
	}
	harm, against := Harm(tally), tally.OK.Hit+tally.Unknown.Hit
	switch {
	case harm != "":
		return fail(capsule.Autoimmune, "%s", harm)
	case against > 0:
		return fail(capsule.NeedsReview, "it hits %s not marked as failed; %s", term.Count(against, "run"), exposure)
	case tally.Errors > 0:
		return fail(capsule.NeedsReview, "it could not be evaluated on %s", term.Count(tally.Errors, "local event"))
	case tally.Everyday.Hit > 0:
		return fail(capsule.NeedsReview, "it hits %s, such as %s", term.Count(tally.Everyday.EventsHit, "everyday call"), tally.Everyday.Examples[0])
	case tally.Events+borrowed < t.MinEvents:
		return fail(capsule.Untested, "%s in scope outside failed runs, and a test takes %d; %s", inScope, t.MinEvents, exposure)
	case len(tally.Missing) > 0:
		return fail(capsule.Untested, "it needs %s, which no run in scope has; an alias may help", strings.Join(tally.Missing, ", "))
	case tally.Waived > 0:
		return pass("%s in scope untouched, but for %s; %s", inScope, term.Count(tally.Waived, "waived hit"), exposure)
	}
	return pass("%s in scope untouched; %s", inScope, exposure)
}

// localRepair is the repair as it would run here.
func (t *retest) localRepair() (*rules.Set, error) {
	programs := slices.Clone(t.sealed.Programs.Repair)
	for i, p := range programs {
		if t.Tune == nil || len(p.Params) == 0 {
			continue
		}
		tuned, err := t.Tune(t.sealed.CID, p.Rule)
		if err == nil {
			programs[i], err = rules.Compile(tuned)
		}
		if err != nil {
			return nil, err
		}
	}
	return rules.NewSet(t.Aliases, t.adopted(programs)...), nil
}
