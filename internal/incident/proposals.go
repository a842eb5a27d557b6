package incident

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// MaxWaiting is how many proposals may wait before agents' further ones are refused.
const MaxWaiting = 50

// proposals has those that wait, by their rules' names.
const proposals table.Of[Proposal] = ledger.AboutRun + "proposal"

// A Proposal is a model's rule that has passed its tests, and waits for a person.
type Proposal struct {
	Place
	Candidate
	Why    string `json:"why,omitempty"`
	Author string `json:"author"`
	// Unasked is set if an agent has made it. Why is then the agent's account, and not the operator's.
	Unasked  bool      `json:"unasked,omitempty"`
	Proposed time.Time `json:"proposed"`
}

// propose stores p under a name that no rule has, and returns that name. An agent can
// never change what waits under a name: a person may be reading it.
func propose(tx *statecore.Tx, p Proposal) (string, error) {
	p.Proposed = time.Now().UTC()
	wanted := p.Rule
	for n := 1; ; n++ {
		p.Rule.Name = numbered(wanted.Name, n)
		earlier, waits, err := proposals.Get(tx.View, p.Rule.Name)
		if err != nil {
			return "", err
		}
		sameEvent := waits && earlier.key() == p.key()
		switch {
		case sameEvent && !p.Unasked && !earlier.Unasked:
			return p.Rule.Name, proposals.Set(tx, p.Rule.Name, p)
		case sameEvent && earlier.Rule.Equal(p.Rule):
			return p.Rule.Name, nil
		case !waits && isFree(tx.View, p.Rule):
			return p.Rule.Name, add(tx, p)
		}
	}
}

func add(tx *statecore.Tx, p Proposal) error {
	if !p.Unasked {
		return proposals.Set(tx, p.Rule.Name, p)
	}
	count, err := Waiting(tx.View)
	if err != nil {
		return err
	}
	if count >= MaxWaiting {
		return fmt.Errorf("%w: %d proposals already wait for a person; ask the user to go through them with 'thymus incident'",
			statecore.ErrConflict, count)
	}
	if err := proposals.Set(tx, p.Rule.Name, p); err != nil {
		return err
	}
	// Alerts go to other systems, so this one has none of the agent's words.
	return alerts.Warn(tx, "proposal", "an agent has proposed a rule, which waits for you; see thymus incident")
}

// Waiting counts the proposals, up to [MaxWaiting].
func Waiting(v statecore.View) (int, error) { return proposals.CountUpTo(v, MaxWaiting) }

func waiting(v statecore.View, name string) (Proposal, error) {
	p, found, err := proposals.Get(v, name)
	if !found && err == nil {
		err = fmt.Errorf("proposal %.80q: %w; 'thymus incident' lists those that wait", name, statecore.ErrNotFound)
	}
	return p, err
}

// A Pending is a proposal with its event, as a person is shown it.
type Pending struct {
	Proposal
	// Event is nil if retention has erased it.
	Event *event.Event `json:"event,omitempty"`
}

// latestProposals returns the latest first, with their backtests as they were when proposed.
func latestProposals(v statecore.View) ([]Pending, error) {
	all, err := table.Values(proposals.Before(v, 0, 2*MaxWaiting))
	if err != nil {
		return nil, err
	}
	pending := make([]Pending, len(all))
	for i, p := range all {
		pending[i].Proposal = p
		if pending[i].Event, err = pending[i].find(v); err != nil && !errors.Is(err, statecore.ErrNotFound) {
			return nil, err
		}
	}
	return pending, nil
}

// find reads the event at a place, and brings its index up to date.
func (p *Place) find(v statecore.View) (*event.Event, error) {
	_, index, err := v.Ledger().RunOf(p.Namespace, p.Seq)
	if err != nil {
		return nil, err
	}
	p.Index = index
	steps, err := v.Steps(p.Namespace, p.Run, index, 1)
	if err != nil {
		return nil, err
	}
	return &steps[0].Event, nil
}

func (w *Workflow) Discard(ctx context.Context, name string) error {
	return w.Store.Update(ctx, func(tx *statecore.Tx) error {
		p, err := waiting(tx.View, name)
		if err != nil {
			return err
		}
		if err := unlist(tx, p); err != nil {
			return err
		}
		return proposals.Remove(tx, name)
	})
}

// longestStem leaves room in a rule's name for a number.
const longestStem = 74

func numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	return fmt.Sprint(term.Clip(name, longestStem), "-", n)
}
