package statecore

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/rules/shell"
	"github.com/thymus-network/thymus/statecore/table"
)

// An Allowance lifts one rule's objection to one thing, for the calls that are made in one project.
type Allowance struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	rules.Objection
}

const allowanceTable table.Of[Allowance] = "allowance"

// maxAllowances bounds what the gate reads when it is about to stop a call.
const maxAllowances = 1000

func (v View) Allowances() ([]Allowance, error) { return table.Values(allowanceTable.List(v, "")) }

// judgeAllowing judges a call again if it is stopped in a project that has allowances. It also returns the hits that those have lifted.
func (v View) judgeAllowing(set *rules.Set, e event.Event, t *rules.Trail, ns string) (_ rules.Decision, lifted []rules.Hit, _ error) {
	first := set.Judge(e, t, world{v, ns})
	if !first.Action.Stops() || first.Retry || e.Op != event.Call || e.Context.Cwd == "" {
		return first, nil, nil
	}
	all, err := v.Allowances()
	var allowed []rules.Objection
	for _, a := range all {
		if shell.Under(shell.Env{}.Resolve(e.Context.Cwd), a.Project) {
			allowed = append(allowed, a.Objection)
		}
	}
	if len(allowed) == 0 {
		return first, nil, err
	}
	d := set.JudgeAllowing(allowed, e, t, world{v, ns})
	stands := func(h rules.Hit) bool {
		return slices.ContainsFunc(d.Hits, func(again rules.Hit) bool { return again.Program == h.Program })
	}
	return d, slices.DeleteFunc(first.Hits, stands), nil
}

// Allow lifts all that the rules have against some calls now, in the project of each. Nothing else of the calls
// is recorded. A rule that denies is lifted only by force.
func (s *Store) Allow(ctx context.Context, ns string, force bool, calls ...event.Event) (made []Allowance, _ error) {
	for _, call := range calls {
		_, err := s.submit(ctx, ns, call, nil, func(tx *Tx, call event.Event) (Decision, error) {
			more, err := tx.allowAll(ns, call, force)
			made = append(made, more...)
			return Decision{}, err
		})
		if err != nil {
			return nil, err
		}
	}
	return made, nil
}

// maxRounds bounds the judging of one call. A rule may name a second thing only once the first is allowed.
const maxRounds = 10

func (tx *Tx) allowAll(ns string, call event.Event, force bool) (made []Allowance, _ error) {
	for range maxRounds {
		d, err := tx.judge(ns, newPayload(call, conditions{}))
		if err != nil || !d.Action.Stops() {
			return made, err
		}
		more, err := tx.allowHits(&call, storedHits(d.Hits), force)
		if err != nil || len(more) == 0 {
			return made, err
		}
		made = append(made, more...)
	}
	return made, nil
}

// AllowStopped lifts what the rules had against a call that was stopped, in the project that it was made in.
func (s *Store) AllowStopped(ctx context.Context, ns string, seq int64, force bool) (made []Allowance, _ error) {
	err := s.Update(ctx, func(tx *Tx) error {
		p, err := tx.loadPayload(ns, seq)
		if err == nil {
			made, err = tx.allowHits(&p.Sent, p.Hits, force)
		}
		return err
	})
	return made, err
}

func (tx *Tx) allowHits(call *event.Event, hits []ledger.Hit, force bool) (made []Allowance, _ error) {
	project, err := projectOf(call)
	if err != nil {
		return nil, err
	}
	for _, h := range hits {
		if !h.Action.Stops() {
			continue
		}
		if h.Action == rules.Deny && !force {
			return nil, ledger.Conflict("the rule %.80q denies that outright; to allow it all the same, add --force", h.Rule)
		}
		things := h.Things
		if len(things) == 0 {
			things = []rules.Thing{rules.Whole(call)}
		}
		for _, objection := range rules.Objections(h.Rule, h.Capsule, things...) {
			a := newAllowance(project, objection)
			if err := allowanceTable.Set(tx, a.ID, a); err != nil {
				return nil, err
			}
			made = append(made, a)
		}
	}
	if n, err := allowanceTable.CountUpTo(tx, maxAllowances+1); err != nil || n <= maxAllowances {
		return made, err
	}
	return nil, ledger.Invalid("there may be %d allowances; remove some, or tune the rule", maxAllowances)
}

func newAllowance(project string, o rules.Objection) Allowance {
	sum := blake3.Sum256([]byte(strings.Join([]string{project, o.Capsule, o.Rule, string(o.Thing)}, "\x00")))
	return Allowance{ID: hex.EncodeToString(sum[:6]), Project: project, Objection: o}
}

// projectOf returns the checkout that a call is made in, or else its directory.
func projectOf(call *event.Event) (string, error) {
	if call.Op != event.Call || call.Context.Cwd == "" {
		return "", ledger.Invalid("only a call that says where it is made can be allowed in a project; tune or narrow the rule instead")
	}
	place := shell.Env{Cwd: call.Context.Cwd, Home: call.Context.Home}
	project, home := place.Resolve("."), place.Resolve("~")
	// Some keep their home directory in git.
	if facts := call.Context.Facts; facts != nil && facts.Root != "" && !shell.Under(home, place.Resolve(facts.Root)) {
		project = place.Resolve(facts.Root)
	}
	if project == "/" || shell.Under(home, project) {
		return "", ledger.Invalid("%s holds every project; allow it from within the one that needs it", project)
	}
	return project, nil
}

// Disallow takes an allowance back.
func (tx *Tx) Disallow(id string) (Allowance, error) {
	a, found, err := allowanceTable.Get(tx, id)
	if err != nil {
		return a, err
	}
	if !found {
		return a, ledger.NotFound("allowance %.40q", id)
	}
	return a, allowanceTable.Remove(tx, id)
}
