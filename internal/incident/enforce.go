package incident

import (
	"context"
	"errors"
	"fmt"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// Enforced says under what name a rule is at the gate, and what became of its capsule.
type Enforced struct {
	Name string `json:"name"`
	CID  string `json:"cid,omitempty"`
	// Refusal says why there is no capsule. The rule is enforced all the same.
	Refusal string `json:"refusal,omitempty"`
}

// A Resolution is a rule for an incident, as the operator has written or edited it.
type Resolution struct {
	Ref
	Rule  rules.Rule         `json:"rule"`
	Tests []ruletest.Example `json:"tests,omitempty"`
}

// Enforce is a person's acceptance of a rule for an incident. It puts the rule at the
// gate with its tests, marks the run as failed, and drafts the capsule.
func (w *Workflow) Enforce(ctx context.Context, r Resolution) (Enforced, error) {
	in, err := statecore.Read(ctx, w.Store, func(v statecore.View) (learn.Incident, error) { return harmless(ctx, v, r.Ref, r.Rule) })
	if err != nil {
		return Enforced{}, err
	}
	if in.Run.Outcome != event.Failed {
		if err := w.Store.Mark(ctx, in.Run.Namespace, in.Run.Name, event.Failed); err != nil {
			return Enforced{}, err
		}
	}
	var done Enforced
	err = w.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
		done.Name, err = install(tx, placeOf(in), r.Rule, r.Tests)
		return err
	})
	if err != nil {
		return Enforced{}, err
	}

	r.Rule.Name = done.Name
	p, err := rules.Compile(r.Rule)
	if err != nil {
		return done, err
	}
	built, err := w.CaptureIncident(ctx, p, upTo(in), lookAlikes(r.Tests)...)
	switch {
	case errors.Is(err, immune.ErrRefused):
		done.Refusal = err.Error()
	case err != nil:
		return done, fmt.Errorf("the rule %s is enforced, but its capsule could not be drafted: %w", done.Name, err)
	default:
		done.CID = built.CID
		if err := noteOrigin(ctx, w.Store, built.CID, upTo(in)); err != nil {
			return done, err
		}
	}
	return done, w.Reconsider(ctx)
}

// Try says what a rule for an incident would have done, with the incident's run counted as failed. It changes nothing.
func Try(ctx context.Context, v statecore.View, r Resolution) (harness.Trial, error) {
	in, err := locate(v, r.Ref)
	if err != nil {
		return harness.Trial{}, err
	}
	return trial(ctx, v, in, r.Rule)
}

// harmless locates an incident, provided that r would not stop most work. It may
// have been edited since it was shown, and the history may have changed.
func harmless(ctx context.Context, v statecore.View, ref Ref, r rules.Rule) (learn.Incident, error) {
	in, err := locate(v, ref)
	if err != nil {
		return in, err
	}
	tried, err := trial(ctx, v, in, r)
	if err != nil {
		return in, err
	}
	return in, harness.Admit(r, tried.Backtest)
}

// install returns the name that r is enforced by: its own, unless another rule has that.
func install(tx *statecore.Tx, at Place, r rules.Rule, tests []ruletest.Example) (string, error) {
	if err := resolve(tx, at, r.Name); err != nil {
		return "", err
	}
	for wanted, n := r.Name, 2; !isFree(tx.View, r); n++ {
		r.Name = numbered(wanted, n)
	}
	if len(tests) > 0 {
		if err := keptTests.Set(tx, r.Name, ruleTests{at, tests}); err != nil {
			return "", err
		}
	}
	return r.Name, tx.SetRule(statecore.Installed{Rule: r})
}

// resolve notes that an incident has its rule. That one waits no longer, and nor do
// the others that the operator's author has written for it.
func resolve(tx *statecore.Tx, at Place, chosen string) error {
	all, err := table.Values(proposals.List(tx.View, ""))
	if err != nil {
		return err
	}
	for _, p := range all {
		if p.key() != at.key() || p.Unasked && p.Rule.Name != chosen {
			continue
		}
		if err := proposals.Remove(tx, p.Rule.Name); err != nil {
			return err
		}
	}
	l, _, err := listings.Get(tx.View, at.key())
	if err != nil {
		return err
	}
	l.Place, l.Resolved = at, true
	return listings.Set(tx, at.key(), l)
}

// isFree reports whether r, under its name, would replace no local rule but itself.
// One that looks for the same failure but does less about it is another rule.
func isFree(v statecore.View, r rules.Rule) bool {
	standing, err := v.RuleAsWritten("", r.Name)
	return err != nil || standing.Equal(r) && len(standing.Namespaces) == 0
}

// keptTests has the tests that came with local rules, by the rules' names.
const keptTests table.Of[ruleTests] = ledger.AboutRun + "tests"

type ruleTests struct {
	Place
	Tests []ruletest.Example `json:"tests"`
}

// RunTests tries a local rule, or a new version of one, on the tests that came with it.
func RunTests(v statecore.View, p *rules.Program) ([]ruletest.Result, error) {
	kept, _, err := keptTests.Get(v, p.Name)
	results := make([]ruletest.Result, len(kept.Tests))
	for i, test := range kept.Tests {
		results[i] = test.Result(p)
	}
	return results, err
}

// MoveTests has a rule's tests follow it to a new name.
func MoveTests(tx *statecore.Tx, from, to string) error {
	kept, found, err := keptTests.Get(tx, from)
	if !found || err != nil {
		return err
	}
	if err := ForgetTests(tx, from); err != nil {
		return err
	}
	return keptTests.Set(tx, to, kept)
}

func ForgetTests(tx *statecore.Tx, rule string) error { return keptTests.Remove(tx, rule) }

type DraftRequest struct {
	Violation string       `json:"violation"`
	Title     string       `json:"title,omitempty"`
	Repair    []rules.Rule `json:"repair,omitempty"`
	// Supersedes is the whole CID of the node's own capsule that it corrects.
	Supersedes string `json:"supersedes,omitempty"`
}

type Built struct {
	CID string `json:"cid"`
	immune.Provenance
	Envelope []byte `json:"envelope,omitempty"`
}

// Draft builds the capsule for a violation, with the look-alikes among its rule's tests.
func Draft(ctx context.Context, s *immune.System, o DraftRequest) (Built, error) {
	recipe := immune.Recipe{Title: o.Title, Supersedes: o.Supersedes}
	for _, r := range o.Repair {
		p, err := rules.Compile(r)
		if err != nil {
			return Built{}, invalid("repair %.80q: %w", r.Name, err)
		}
		recipe.Repair = append(recipe.Repair, p)
	}
	violation, err := statecore.Read(ctx, s.Store, func(v statecore.View) (statecore.Violation, error) { return v.Violation(o.Violation) })
	if err != nil {
		return Built{}, err
	}
	recipe.LookAlikes, err = statecore.Read(ctx, s.Store, func(v statecore.View) ([][]event.Event, error) {
		kept, _, err := keptTests.Get(v, violation.Rule.Name)
		return lookAlikes(kept.Tests), err
	})
	if err != nil {
		return Built{}, err
	}
	built, err := s.Capture(ctx, violation.ID, recipe)
	if err != nil {
		return Built{}, err
	}
	return Built{built.CID, built.Provenance, built.Bytes}, noteOrigin(ctx, s.Store, built.CID, violation.Run)
}

// An Origin is the event that a capsule was built from. It names no run, so
// erasing the run leaves nothing of it here.
type Origin struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
}

// Origins has them by CID.
const Origins table.Of[Origin] = "capsule-origin"

func noteOrigin(ctx context.Context, store *statecore.Store, cid string, run event.Run) error {
	if len(run.Events) == 0 {
		return nil
	}
	origin := Origin{run.Namespace, run.Events[len(run.Events)-1].Gate.Seq}
	return store.Update(ctx, func(tx *statecore.Tx) error { return Origins.Set(tx, cid, origin) })
}
