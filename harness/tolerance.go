package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/term"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (t *retest) tolerance(ctx context.Context) (finding, error) {
	set, err := t.localRepair()
	if err != nil {
		return finding{}, err
	}
	needed := neededFields(set, t.sealed.Capsule.Reproduction)
	c := counter{set: set}
	if t.Waived != nil {
		c.waived = func(h capsule.Hit) (bool, error) { return t.Waived(t.sealed.CID, h) }
	}
	tally, err := c.backtest(ctx, t.History, needed.strike)
	t.report.Tolerance = tally
	if err != nil {
		return finding{}, err
	}
	if tally.OK.Runs+tally.Unknown.Runs+tally.Failed.Runs > 0 {
		tally.Missing = needed.remaining()
	}

	exposure := fmt.Sprintf("it would have acted in %d of %s", tally.Failed.Hit, term.Count(tally.Failed.Runs, "failed run"))
	if tally.Failed.Runs == 0 {
		exposure = "no failed run is in scope"
	}
	switch against := tally.OK.Hit + tally.Unknown.Hit; {
	case 2*tally.OK.Hit > tally.OK.Runs:
		return fail(capsule.Autoimmune, "it would have stopped %d of the %s in scope", tally.OK.Hit, term.Count(tally.OK.Runs, "healthy run"))
	case against > 0:
		return fail(capsule.NeedsReview, "it hits %s not marked as failed; %s", term.Count(against, "run"), exposure)
	case tally.Errors > 0:
		return fail(capsule.NeedsReview, "it could not be evaluated on %s", term.Count(tally.Errors, "local event"))
	case tally.Events < t.MinEvents:
		return fail(capsule.Untested, "%s in scope outside failed runs, and a test takes %d; %s", term.Count(tally.Events, "event"), t.MinEvents, exposure)
	case len(tally.Missing) > 0:
		return fail(capsule.Untested, "it needs %s, which no run in scope has; an alias may help", strings.Join(tally.Missing, ", "))
	}
	if tally.Waived > 0 {
		return pass("%s in scope untouched, but for %s; %s", term.Count(tally.Events, "event"), term.Count(tally.Waived, "waived hit"), exposure)
	}
	return pass("%s in scope untouched; %s", term.Count(tally.Events, "event"), exposure)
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
