// Package inquiry is what a model may learn of a node's history: runs in brief, the
// shapes of tools, queries, and why a rule did or did not hit an event.
//
// Start with [Open], which gives only masked runs, and only those within a [Scope].
package inquiry

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/rules/shell"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// An archive reaches back so far. A run that is asked for by name may be older.
const (
	maxRunsPassed = 2000
	maxEvents     = 20_000
	// maxOpening is how many of a run's first events may say where it ran.
	maxOpening = 40
)

// A Scope says which runs of a namespace may be read.
type Scope struct {
	Namespace string `json:"ns"`
	// All lifts the limit to a project.
	All bool `json:"all,omitempty"`
	// Project has the spellings of a directory. A run is in scope if it began there or below.
	Project []string `json:"project,omitempty"`
	// Run is in scope wherever it began.
	Run string `json:"run,omitempty"`
}

// covers does not take the home directory for a project that holds all the others.
func (s Scope) covers(at event.Context) bool {
	place := shell.Env(at)
	cwd, home := place.Resolve("."), place.Resolve("~")
	return slices.ContainsFunc(s.Project, func(dir string) bool {
		dir = place.Resolve(dir)
		holdsAll := dir == "/" || shell.Under(home, dir)
		return cwd == dir || !holdsAll && shell.Under(cwd, dir)
	})
}

// Coverage says what an answer leaves out.
type Coverage struct {
	// Outside counts the runs that were passed over for being another project's.
	Outside int `json:"runs_of_other_projects,omitempty"`
	// Older is set if there are earlier runs than those that were read.
	Older bool `json:"older_runs_left_out,omitempty"`
}

// An Archive is the latest runs within a scope, with their secrets masked. It is a harness.History.
type Archive struct {
	MaskedObjects
	Coverage

	aliases []rules.Alias
	view    statecore.View
	scope   Scope
	names   []string // the latest first
	read    map[string]event.Run
}

// Open finds the runs in scope. The archive lasts as long as the view.
func Open(v statecore.View, scope Scope, masker *mask.Masker) (*Archive, error) {
	aliases, err := v.Aliases()
	if err != nil {
		return nil, err
	}
	a := &Archive{MaskedObjects: MaskedObjects{v, masker}, aliases: aliases, view: v, scope: scope, read: map[string]event.Run{}}
	events := 0
	for run, err := range v.Ledger().LatestRuns(scope.Namespace) {
		if err != nil {
			return nil, err
		}
		if events >= maxEvents || len(a.names)+a.Outside == maxRunsPassed {
			a.Older = true
			break
		}
		inScope, err := a.inScope(run.Name)
		if err != nil {
			return nil, err
		}
		if !inScope {
			a.Outside++
			continue
		}
		a.names = append(a.names, run.Name)
		events += run.Events
	}
	return a, nil
}

func (a *Archive) inScope(run string) (bool, error) {
	if a.scope.All || run == a.scope.Run {
		return true, nil
	}
	for index := range maxOpening {
		steps, err := a.view.Steps(a.scope.Namespace, run, index, 1)
		if len(steps) == 0 || err != nil {
			return false, err
		}
		if at := steps[0].Event.Context; at.Cwd != "" {
			return a.scope.covers(at), nil
		}
	}
	return false, nil
}

// Run returns one run. Another project's is as good as missing.
func (a *Archive) Run(name string) (event.Run, error) {
	if run, known := a.read[name]; known {
		return run, nil
	}
	inScope, err := a.inScope(name)
	if err != nil {
		return event.Run{}, err
	}
	if !inScope {
		return event.Run{}, fmt.Errorf("run %.80q in this project: %w", name, statecore.ErrNotFound)
	}
	run, err := a.view.Run(a.scope.Namespace, name)
	if err != nil {
		return run, err
	}
	a.read[name] = a.Masker.Run(run)
	return a.read[name], nil
}

// Event finds the one that a reference, RUN:INDEX, names.
func (a *Archive) Event(ref string) (event.Run, int, error) {
	colon := strings.LastIndex(ref, ":")
	index, err := strconv.Atoi(ref[colon+1:])
	if colon < 0 || err != nil {
		return event.Run{}, 0, invalid("%.80q is not an event's reference, RUN:INDEX", ref)
	}
	run, err := a.Run(ref[:colon])
	if err == nil && (index < 0 || index >= len(run.Events)) {
		err = noEvent(run, index)
	}
	return run, index, err
}

// Latest yields the runs, the latest first.
func (a *Archive) Latest() iter.Seq2[event.Run, error] { return a.runs(slices.All(a.names)) }

// History yields the runs, the oldest first.
func (a *Archive) History(*rules.Set) iter.Seq2[event.Run, error] {
	return a.runs(slices.Backward(a.names))
}

func (a *Archive) runs(names iter.Seq2[int, string]) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		for _, name := range names {
			run, err := a.Run(name)
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

// MaskedObjects gives a replay the objects that it reads without their secrets.
type MaskedObjects struct {
	Objects repro.Objects
	Masker  *mask.Masker
}

func (m MaskedObjects) ObjectBefore(ns string, before *event.Event, typ, id string) (any, error) {
	body, err := m.Objects.ObjectBefore(ns, before, typ, id)
	masked, _ := m.Masker.Event(event.Event{Body: body})
	return masked.Body, err
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", statecore.ErrInvalid, fmt.Errorf(format, args...))
}
