package console

import (
	"errors"
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

type runList struct {
	scope
	Prefix string
	Runs   []ledger.RunSummary
	Pager  pager
}

func (c *console) runs(r request, v statecore.View) (l runList, err error) {
	if l.scope, err = r.scope(v); err != nil {
		return l, err
	}
	l.Prefix = strings.TrimSpace(r.Get("name"))
	if l.Prefix == "" {
		var next int64
		l.Runs, next, err = v.Ledger().RunsBefore(l.Namespace, r.number("before"), pageSize)
		l.Pager = r.pageOn("runs", "before", next)
		return l, err
	}
	next := ""
	l.Runs, err = v.Ledger().RunsNamed(l.Namespace, l.Prefix, r.Get("after"), pageSize+1)
	if len(l.Runs) > pageSize {
		l.Runs = l.Runs[:pageSize]
		next = l.Runs[pageSize-1].Name
	}
	l.Pager = r.pageOn("runs", "after", next)
	return l, err
}

// eventsInPage is how much of a run a page shows.
const eventsInPage = 100

type runPage struct {
	ledger.RunSummary
	Namespace string
	Moments   []moment
	// At is the entry to scroll to.
	At      int64
	Earlier string
	Pager   pager
}

func (c *console) run(r request, v statecore.View) (p runPage, err error) {
	p.Namespace, p.At = r.namespace(), r.number("at")
	if p.RunSummary, err = v.Ledger().Summary(p.Namespace, r.Get("run")); err != nil {
		return p, err
	}
	from := int(r.number("from"))
	r.Del("at")
	if p.At != 0 {
		_, index, err := v.Ledger().RunOf(p.Namespace, p.At)
		if err != nil {
			return p, err
		}
		from = index - index%eventsInPage
	}
	if p.Moments, err = brief.history(v, p.Namespace, p.Name, from, eventsInPage); err != nil {
		return p, err
	}
	next := from + eventsInPage
	more, err := v.Steps(p.Namespace, p.Name, next, 1)
	p.Pager = r.pageOn("run", "from", next*len(more))
	if from > 0 {
		p.Earlier = pageLink("run", "ns", p.Namespace, "run", p.Name, "from", max(0, from-eventsInPage))
	}
	return p, err
}

type eventPage struct {
	excerpt
	Tokens []token
}

func (c *console) event(r request, v statecore.View) (p eventPage, err error) {
	if p.excerpt, err = brief.excerpt(v, r.namespace(), r.number("seq"), 0); err != nil {
		return p, err
	}
	decision, err := v.Decision(r.namespace(), r.number("seq"))
	p.Tokens, _ = whole.set(decision.Event.Value(), "\n")
	return p, err
}

// eventRef names the event at an entry, which unlike its index no erasure changes.
func (c *console) eventRef(r request) (incident.Ref, error) {
	return statecore.Read(r, c.Store, func(v statecore.View) (incident.Ref, error) {
		run, index, err := v.Ledger().RunOf(r.namespace(), r.number("seq"))
		if err != nil {
			return incident.Ref{}, err
		}
		ref := incident.Place{Namespace: r.namespace(), Run: run, Index: index}.Ref()
		_, err = v.Ledger().Locate(ref.Namespace, ref.Run)
		if errors.Is(err, statecore.ErrNotFound) {
			return ref, nil
		}
		if err != nil {
			return ref, err
		}
		return ref, fmt.Errorf("%w: another run is named %.80q, so this event cannot be named", statecore.ErrConflict, ref.Run)
	})
}

func (c *console) mark(r request) (outcome, error) {
	m, err := control.Mark.Call(r, c.operator, control.Marking{
		Ref: incident.Ref{Namespace: r.namespace(), Run: r.Get("run")}, Outcome: event.Outcome(r.Get("outcome")),
	})
	return outcome{Notice: fmt.Sprintf("Marked as %s.", m.Outcome)}, err
}
