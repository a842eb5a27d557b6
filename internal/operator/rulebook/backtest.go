package rulebook

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
	"github.com/thymus-network/thymus/statecore/temporal"
)

// A version is a local rule that is about to be installed, with the tuned values that it would run with.
type version struct {
	statecore.Installed
	tuning map[string]any
}

// withTuning keeps those of some values that still fit a rule's parameters.
func withTuning(r statecore.Installed, values map[string]any) version {
	fitting := map[string]any{}
	for name, value := range values {
		if _, unfit := r.Tuned(map[string]any{name: value}); unfit == nil {
			fitting[name] = value
		}
	}
	return version{r, fitting}
}

func withStandingTuning(v statecore.View, placed []statecore.Installed) (versions []version, _ error) {
	for _, r := range placed {
		tuning, err := v.Tuning("", r.Name)
		if err != nil {
			return nil, err
		}
		versions = append(versions, withTuning(r, tuning))
	}
	return versions, nil
}

func (r version) compile() (p *rules.Program, err error) {
	tuned := r.Rule
	if len(r.tuning) > 0 {
		tuned, err = r.Tuned(r.tuning)
	}
	if err == nil {
		p, err = rules.Compile(tuned)
	}
	if err != nil {
		return nil, ledger.Invalid("rule %.80q: %w", r.Name, err)
	}
	return p, nil
}

// overruled warns of each parameter that a version changes in vain, as a tuned value stands in for it.
func (r version) overruled(standing rules.Rule) (warnings []string) {
	for _, name := range jsonv.Keys(r.tuning) {
		if !jsonv.Equal(r.Params[name], standing.Params[name]) && !jsonv.Equal(r.Params[name], r.tuning[name]) {
			warnings = append(warnings, fmt.Sprintf("its parameter %s stays tuned to %s; to end that: %s",
				name, jsonv.Encode(r.tuning[name]), term.Command("thymus", "rule", "tune", r.Name, "--reset")))
		}
	}
	return warnings
}

// backtest says what rules would have done to everyday work, and to the history of the namespaces that each is for.
func backtest(ctx context.Context, v statecore.View, versions []version) ([]AddedRule, error) {
	together := map[string][]int{}
	for i, r := range versions {
		where := strings.Join(r.Namespaces, "\n")
		together[where] = append(together[where], i)
	}
	added := make([]AddedRule, len(versions))
	for _, where := range jsonv.Keys(together) {
		var group []version
		for _, i := range together[where] {
			group = append(group, versions[i])
		}
		tried, err := narrowed{v, group[0].Namespaces}.backtest(ctx, group)
		if err != nil {
			return nil, err
		}
		for nth, i := range together[where] {
			added[i] = tried[nth]
		}
	}
	return added, nil
}

// A narrowed history has only the runs of some namespaces or, with none, of all.
type narrowed struct {
	statecore.View
	namespaces []string
}

func (h narrowed) has(ns string) bool {
	return len(h.namespaces) == 0 || slices.Contains(h.namespaces, ns)
}

func (h narrowed) hasRun(run event.Run) bool { return h.has(run.Namespace) }

func (h narrowed) History(set *rules.Set) iter.Seq2[event.Run, error] {
	return only(h.View.History(set), h.hasRun)
}

func (h narrowed) Excerpts(set *rules.Set) iter.Seq2[event.Run, error] {
	return only(h.View.Excerpts(set), h.hasRun)
}

func (h narrowed) Happenings(ns string) temporal.Source {
	return only(h.View.Happenings(ns), func(e *event.Happening) bool { return h.has(e.Namespace) })
}

func only[T any](all func(func(T, error) bool), wanted func(T) bool) func(func(T, error) bool) {
	return func(yield func(T, error) bool) {
		for each, err := range all {
			if (err != nil || wanted(each)) && !yield(each, err) {
				return
			}
		}
	}
}

func (h narrowed) backtest(ctx context.Context, versions []version) (_ []AddedRule, err error) {
	programs := make([]*rules.Program, len(versions))
	for i, r := range versions {
		if programs[i], err = r.compile(); err != nil {
			return nil, err
		}
	}
	aliases, err := h.Aliases()
	if err != nil {
		return nil, err
	}
	trials, err := harness.Try(ctx, aliases, programs, h)
	if err != nil {
		return nil, err
	}
	added := make([]AddedRule, len(programs))
	var own []*rules.Program
	for i, p := range programs {
		standing, missing := h.RuleAsWritten("", p.Name)
		trial := trials[i]
		added[i] = AddedRule{Name: p.Name, Action: p.Action, Replaced: missing == nil, Backtest: trial.Backtest, Partial: trial.Partial}
		if p.Property == nil {
			added[i].Warnings, err = failingTests(h.View, p)
		} else if !trial.Partial {
			added[i].Warnings, err = propertyWarnings(ctx, rules.NewSet(aliases, p), h)
		}
		if err != nil {
			return nil, err
		}
		if p.Property == nil && !starter.Has(versions[i].Rule) {
			own = append(own, p)
			added[i].Warnings = append(added[i].Warnings, versions[i].overruled(standing.Rule)...)
		}
	}
	unseen, err := harness.Unseen(ctx, rules.NewSet(aliases, own...), h)
	for _, u := range unseen {
		i := slices.IndexFunc(added, func(r AddedRule) bool { return r.Name == u.Rule })
		added[i].Warnings = append(added[i].Warnings, u.String())
	}
	return added, err
}
