// Package incident leads from an event that went wrong to a rule at the gate.
//
// [Workflow.List] finds such events. [Workflow.Report] searches for rules against one. A model
// can write others from [Workflow.Brief], and [Workflow.Prove] tests its answers. Either way the
// rules only wait, until a person takes one with [Workflow.Choose] or [Workflow.Enforce].
package incident

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// A Workflow handles the incidents of one node.
type Workflow struct {
	*immune.System
	// Masker takes the secrets out of all that a model is shown.
	Masker *mask.Masker
	// Scanned saves reading the runs that have not changed since [Workflow.List] last did.
	Scanned *Scanned
	// Reconsider retests the capsules that may have waited for a run's outcome.
	Reconsider func(context.Context) error
}

// A Ref names one event as RUN:INDEX, or a run's last action as RUN. The namespace
// is needed only if several have that run.
type Ref struct {
	Namespace string `json:"ns,omitempty"`
	Run       string `json:"run"`
}

type Place struct {
	Namespace string `json:"ns,omitempty"`
	Run       string `json:"run"`
	Index     int    `json:"index"`
	// Seq is its ledger entry, which unlike its index no erasure changes.
	Seq int64 `json:"seq,omitempty"`
}

func (p Place) Ref() Ref { return Ref{Namespace: p.Namespace, Run: inquiry.Ref(p.Run, p.Index)} }

func (p Place) key() string { return fmt.Sprint(p.Namespace, "/", p.Seq) }

func placeOf(in learn.Incident) Place {
	return Place{Namespace: in.Run.Namespace, Run: in.Run.Name, Index: in.Index, Seq: in.Run.Events[in.Index].Gate.Seq}
}

// upTo returns an incident's run as far as its event.
func upTo(in learn.Incident) event.Run {
	run := in.Run
	run.Events = run.Events[:in.Index+1]
	return run
}

var indexSuffix = regexp.MustCompile(`^(.+):(\d{1,9})$`)

// noIndex stands for a reference that names only a run.
const noIndex = -1

// split finds the run that a reference names. A run's name may itself end like an index, and then wins.
func (r Ref) split(v statecore.View) (ns, run string, index int, err error) {
	ns, err = v.Ledger().Locate(r.Namespace, r.Run)
	parts := indexSuffix.FindStringSubmatch(r.Run)
	if parts == nil || !errors.Is(err, statecore.ErrNotFound) {
		return ns, r.Run, noIndex, err
	}
	index, _ = strconv.Atoi(parts[2]) // it has few enough digits
	ns, err = v.Ledger().Locate(r.Namespace, parts[1])
	return ns, parts[1], index, err
}

func locate(v statecore.View, ref Ref) (learn.Incident, error) {
	ns, name, index, err := ref.split(v)
	if err != nil {
		return learn.Incident{}, err
	}
	run, err := v.Run(ns, name)
	if err != nil {
		return learn.Incident{}, err
	}
	if index == noIndex {
		index = learn.LastAction(run)
	}
	return valid(run, index)
}

// valid checks that a rule could be about an event.
func valid(run event.Run, index int) (learn.Incident, error) {
	in := learn.Incident{Run: run, Index: index}
	if err := in.Validate(); err != nil {
		return in, invalid("%w", err)
	}
	return in, nil
}

// A Candidate is a rule that would have stopped an incident, with the evidence for it.
type Candidate struct {
	learn.Candidate
	harness.Trial
	// Tests are the author's retellings and look-alikes.
	Tests []ruletest.Example `json:"tests,omitempty"`
}

// A Diagnosis is an incident, and the rules that would have stopped it, the best first.
type Diagnosis struct {
	Place
	Event      event.Event `json:"event"`
	Candidates []Candidate `json:"candidates"`
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", statecore.ErrInvalid, fmt.Errorf(format, args...))
}
