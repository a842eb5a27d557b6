package control

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/browse"
	"github.com/thymus-network/thymus/internal/httpx"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The operations that find rules, and account for them.
var (
	Learn           = define("learn", (*Service).learn)
	ReportIncident  = define("incidents/report", (*Service).reportIncident)
	ResolveIncident = define("incidents/resolve", (*Service).resolveIncident)
	Performances    = define("rules/report", reading(browse.Performances))
)

func (s *Service) learn(ctx context.Context, _ None) (*learn.Lesson, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) (*learn.Lesson, error) {
		listed, err := v.Runs()
		var runs []event.Run
		events := 0
		for _, r := range listed {
			if r.Outcome == event.Unknown {
				continue
			} else if events += r.Events; events > learn.MaxEvents {
				return nil, httpx.BadRequest(learn.ErrTooMany)
			}
			run, err := v.Run(r.Namespace, r.Name)
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
		if err != nil {
			return nil, err
		}
		return learn.FromRuns(ctx, runs, v)
	})
}

// An EventRef names one event as RUN:INDEX, or a run's last action as RUN.
type EventRef = RunRef

var indexSuffix = regexp.MustCompile(`^(.+):(\d{1,9})$`)

// locateEvent reads ref. A run's name may itself end like an index, and then wins.
func locateEvent(v statecore.View, ref EventRef) (in learn.Incident, _ error) {
	ns, err := v.Locate(ref.Namespace, ref.Run)
	in.Index = -1
	if parts := indexSuffix.FindStringSubmatch(ref.Run); parts != nil && errors.Is(err, statecore.ErrNotFound) {
		ref.Run = parts[1]
		in.Index, _ = strconv.Atoi(parts[2])
		ns, err = v.Locate(ref.Namespace, ref.Run)
	}
	if err == nil {
		in.Run, err = v.Run(ns, ref.Run)
	}
	if err != nil {
		return in, err
	}
	if in.Index < 0 {
		in.Index = learn.LastAction(in.Run)
	}
	if err := in.Validate(); err != nil {
		return in, httpx.BadRequest(err)
	}
	return in, nil
}

// A Diagnosis is an incident, and the rules that would have stopped it.
type Diagnosis struct {
	RunRef
	Index      int         `json:"index"`
	Event      event.Event `json:"event"`
	Candidates []Remedy    `json:"candidates"`
}

// A Remedy is a candidate rule, and what it would have done to the history.
type Remedy struct {
	learn.Candidate
	Backtest *capsule.Tolerance `json:"backtest"`
	// Partial is set if the history was too long to go through in time.
	Partial bool `json:"partial,omitempty"`
}

func (s *Service) reportIncident(ctx context.Context, ref EventRef) (Diagnosis, error) {
	in, err := statecore.Read(ctx, s.Store, func(v statecore.View) (learn.Incident, error) { return locateEvent(v, ref) })
	d := Diagnosis{RunRef: RunRef{Namespace: in.Run.Namespace, Run: in.Run.Name}, Index: in.Index, Candidates: []Remedy{}}
	if err == nil && in.Run.Outcome != event.Failed {
		_, err = s.mark(ctx, Marking{d.RunRef, event.Failed})
	}
	if err != nil {
		return d, err
	}
	d.Event = in.Run.Events[in.Index]
	return statecore.Read(ctx, s.Store, func(v statecore.View) (Diagnosis, error) {
		history, err := recentAlike(v, in)
		if err != nil {
			return d, err
		}
		candidates, err := learn.FromIncident(ctx, in, history, v)
		for _, c := range candidates {
			share, cancel := context.WithTimeout(ctx, backtestBudget/time.Duration(len(candidates)))
			tried, err := backtest(share, v, c.Rule)
			if cancel(); err != nil {
				return d, err
			}
			d.Candidates = append(d.Candidates, Remedy{c, tried.Backtest, tried.Partial})
		}
		return d, err
	})
}

// contrastEvents is how much of the history an incident is contrasted with.
const contrastEvents = 20_000

// recentAlike returns the latest other runs that use the incident's tool or type.
func recentAlike(v statecore.View, in learn.Incident) (runs []event.Run, _ error) {
	scope, err := rules.Compile(rules.Rule{Name: "scope", Match: in.Match(), Action: rules.Watch})
	if err != nil {
		return nil, err
	}
	events := 0
	for run, err := range v.History(rules.NewSet(nil, scope)) {
		if err != nil {
			return nil, err
		} else if run.Name == in.Run.Name && run.Namespace == in.Run.Namespace {
			continue
		}
		runs, events = append(runs, run), events+len(run.Events)
		for events > contrastEvents && len(runs) > 1 {
			runs, events = runs[1:], events-len(runs[0].Events)
		}
	}
	return runs, nil
}

// A Resolution is the rule that the operator has chosen for an incident.
type Resolution struct {
	EventRef
	Rule rules.Rule `json:"rule"`
}

// Resolved says under what name the rule is enforced, and what became of its capsule.
type Resolved struct {
	Name string `json:"name"`
	CID  string `json:"cid,omitempty"`
	// Refusal says why there is no capsule. The rule is enforced all the same.
	Refusal string `json:"refusal,omitempty"`
}

func (s *Service) resolveIncident(ctx context.Context, r Resolution) (done Resolved, _ error) {
	in, err := statecore.Read(ctx, s.Store, func(v statecore.View) (learn.Incident, error) { return locateEvent(v, r.EventRef) })
	if err != nil {
		return done, err
	}
	p, err := rules.Compile(r.Rule)
	if err != nil {
		return done, httpx.BadRequest(fmt.Errorf("rule %.80q: %w", r.Rule.Name, err))
	}
	err = s.Store.Update(ctx, func(tx *statecore.Tx) error {
		p.Name = freeName(tx.View, p)
		return tx.SetRule(statecore.Installed{Rule: p.Rule})
	})
	if err != nil {
		return done, err
	}
	in.Run.Events = in.Run.Events[:in.Index+1]
	built, err := s.CaptureIncident(ctx, p, in.Run)
	if err == nil {
		err = s.noteOrigin(ctx, built.CID, in.Run)
	}
	switch done.Name = p.Name; {
	case errors.Is(err, immune.ErrRefused):
		done.Refusal = err.Error()
	case err != nil:
		return done, fmt.Errorf("the rule %s is enforced, but its capsule could not be drafted: %w", p.Name, err)
	default:
		done.CID = built.CID
	}
	return done, s.settle(ctx)
}

// freeName returns a name under which p replaces no local rule but itself.
func freeName(v statecore.View, p *rules.Program) string {
	for name, n := p.Name, 2; ; name, n = fmt.Sprint(p.Name, "-", n), n+1 {
		standing, err := v.Rule("", name)
		if err != nil {
			return name
		}
		if other, err := rules.Compile(standing.Rule); err == nil && other.Fingerprint() == p.Fingerprint() {
			return name
		}
	}
}
