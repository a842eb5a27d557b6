package incident

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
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

// errNotShown reports a choice for an event whose candidates nobody has been shown.
var errNotShown = fmt.Errorf("%w: no candidates have been shown for that event", statecore.ErrConflict)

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
		return Chosen{}, fmt.Errorf("%w: the proposal %s has been discarded", statecore.ErrConflict, name)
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
		return listing{}, fmt.Errorf("%w: the proposal %s has been replaced since it was shown; read it again",
			statecore.ErrConflict, c.Choose)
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
