package incident

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// listings has, for each event, the candidates that were last shown for it. The
// search gives others as the history changes, and a choice means one of those shown.
const listings table.Of[listing] = ledger.AboutRun + "listing"

type listing struct {
	Place
	Candidates []Candidate `json:"candidates"`
	// Discarded names those of them that may no longer be chosen.
	Discarded []string `json:"discarded,omitempty"`
	// Resolved is set once a rule has been enforced for the event.
	Resolved bool `json:"resolved,omitempty"`
}

// recentListings is how far back the listing of a run is looked for, if no index is given.
const recentListings = 200

var errNotShown = ledger.Conflict("no candidates have been shown for that event")

// remember notes what a person has been shown, for [Workflow.Choose].
func (w *Workflow) remember(ctx context.Context, shown Diagnosis) error {
	return w.Store.Update(ctx, func(tx *statecore.Tx) error {
		l, _, err := listings.Get(tx.View, shown.key())
		if err != nil {
			return err
		}
		l.Place, l.Candidates, l.Discarded = shown.Place, shown.Candidates, nil
		return listings.Set(tx, shown.key(), l)
	})
}

// unlist keeps a discarded proposal from being chosen. The numbers of the other candidates hold.
func unlist(tx *statecore.Tx, p Proposal) error {
	l, found, err := listings.Get(tx.View, p.key())
	if !found || err != nil {
		return err
	}
	l.Discarded = append(l.Discarded, p.Rule.Name)
	return listings.Set(tx, p.key(), l)
}

// A Choice is one of the candidates that were shown for an event or, with no run, a proposal.
type Choice struct {
	Ref
	// Choose is its name, or its number from 1.
	Choose string `json:"choose"`
	// Patch takes the form of it that mends events.
	Patch bool `json:"patch,omitempty"`
	// Proposed, if set, is when the proposal that is meant was made.
	Proposed time.Time `json:"proposed,omitzero"`
	// OrSearch takes it from the search's, if none have been shown.
	OrSearch bool `json:"or_search,omitempty"`
}

// Chosen is the candidates that a choice was among, and what has come of it.
type Chosen struct {
	Diagnosis
	// Number is that of the chosen one, from 1.
	Number   int       `json:"chosen,omitempty"`
	Enforced *Enforced `json:"enforced,omitempty"`
}

// Choose enforces the candidate that a choice means.
func (w *Workflow) Choose(ctx context.Context, c Choice) (Chosen, error) {
	chosen, err := statecore.Read(ctx, w.Store, c.find)
	if errors.Is(err, errNotShown) && c.OrSearch {
		if _, err := w.Report(ctx, Report{Ref: c.Ref, Remember: true}); err != nil {
			return Chosen{}, err
		}
		chosen, err = statecore.Read(ctx, w.Store, c.find)
	}
	if err != nil {
		return Chosen{}, err
	}
	candidate := chosen.Candidates[chosen.Number-1]
	done, err := w.Enforce(ctx, Resolution{Ref: chosen.Ref(), Rule: c.Rule(candidate), Tests: candidate.Tests})
	chosen.Enforced = &done
	return chosen, err
}

func (c Choice) find(v statecore.View) (Chosen, error) {
	l, err := among(v, c)
	if err != nil {
		return Chosen{}, err
	}
	position, err := c.position(l.Candidates)
	if err != nil {
		return Chosen{}, err
	}
	if name := l.Candidates[position].Rule.Name; slices.Contains(l.Discarded, name) {
		return Chosen{}, ledger.Conflict("the proposal %s has been discarded", name)
	}
	e, err := l.find(v)
	if err != nil {
		return Chosen{}, err
	}
	return Chosen{Diagnosis: Diagnosis{l.Place, *e, l.Candidates}, Number: position + 1}, nil
}

// among returns what was shown for a choice's event. A proposal for that event
// has been shown in a list of its own.
func among(v statecore.View, c Choice) (listing, error) {
	p, notWaiting := waiting(v, c.Choose)
	alone := listing{Place: p.Place, Candidates: []Candidate{p.Candidate}}
	if notWaiting == nil && !c.Proposed.IsZero() && !c.Proposed.Equal(p.Proposed) {
		return listing{}, ledger.Conflict("the proposal %s has been replaced since it was shown; read it again", c.Choose)
	}
	if c.Run == "" {
		return alone, notWaiting
	}
	ns, run, index, err := c.split(v)
	if err != nil {
		return listing{}, err
	}
	isMeant := func(at Place) bool {
		_, err := at.find(v)
		return at.Namespace == ns && at.Run == run && err == nil && (index == noIndex || at.Index == index)
	}
	l, err := listingOf(v, ns, run, index)
	if _, unlisted := c.position(l.Candidates); unlisted != nil && notWaiting == nil && isMeant(p.Place) {
		return alone, nil
	}
	return l, err
}

// listingOf takes, with no index, the run's latest: its last action may be another by now.
func listingOf(v statecore.View, ns, run string, index int) (listing, error) {
	if index == noIndex {
		recent, err := table.Values(listings.Before(v, 0, recentListings))
		if i := slices.IndexFunc(recent, func(l listing) bool { return l.Namespace == ns && l.Run == run }); i >= 0 {
			return recent[i], nil
		}
		return listing{}, errors.Join(err, errNotShown)
	}
	steps, err := v.Steps(ns, run, index, 1)
	if len(steps) == 0 || err != nil {
		return listing{}, errors.Join(err, errNotShown)
	}
	l, found, err := listings.Get(v, Place{Namespace: ns, Seq: steps[0].Event.Gate.Seq}.key())
	if !found && err == nil {
		err = errNotShown
	}
	return l, err
}

func (c Choice) position(candidates []Candidate) (int, error) {
	i := slices.IndexFunc(candidates, func(shown Candidate) bool { return shown.Rule.Name == c.Choose })
	// A model names its own rule, and could name it as another's number.
	if number, err := strconv.Atoi(c.Choose); err == nil && c.Run != "" {
		i = number - 1
	}
	switch {
	case i < 0 || i >= len(candidates):
		return 0, invalid("there is no candidate %.80s; the incident has %s", c.Choose, term.Count(len(candidates), "candidate"))
	case c.Patch && candidates[i].Patched == nil:
		return 0, invalid("no patch makes the event valid under candidate %.80s; leave out --patch", c.Choose)
	}
	return i, nil
}

func (c Choice) Rule(chosen Candidate) rules.Rule {
	if c.Patch {
		return *chosen.Patched
	}
	return chosen.Rule
}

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
		return ledger.Conflict("%d proposals already wait for a person; ask the user to go through them with 'thymus incident'", count)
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
