package console

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

type runList struct {
	scope
	runFilter
	Runs  []knownRun
	Pager pager
}

// A runFilter leaves out no run by a field that is empty.
type runFilter struct {
	Prefix, Outcome, Tool, Agent string
	Stopped                      bool
}

func (f runFilter) Narrows() bool { return f != runFilter{} }

type knownRun struct {
	ledger.RunSummary
	control.About
}

func knowRun(v statecore.View, ns string, summary ledger.RunSummary) (run knownRun, err error) {
	run.RunSummary = summary
	run.About, err = control.AboutRun(v, ns, run.Name)
	return run, err
}

// maxBatches is how many times a page of runs reads more of them, in search of those that the filter wants.
const maxBatches = 40

func (c *console) runs(r request, v statecore.View) (l runList, err error) {
	if l.scope, err = r.scope(v); err != nil {
		return l, err
	}
	l.runFilter = runFilter{r.typed("name"), r.Get("outcome"), r.typed("tool"), r.typed("agent"), r.Get("stopped") != ""}
	cursor := r.Get("from")
	for range maxBatches {
		var batch []ledger.RunSummary
		if batch, cursor, err = l.batch(v, cursor); err != nil {
			return l, err
		}
		for _, summary := range batch {
			if err := l.consider(v, summary); err != nil {
				return l, err
			}
		}
		if cursor == "" || len(l.Runs) >= pageSize || len(batch) < pageSize {
			break
		}
	}
	l.Pager = r.pageOn("runs", "from", cursor)
	return l, nil
}

// batch returns the runs that follow a cursor, and the next cursor unless that is the end. A cursor
// is a run's name if they go by name, and otherwise an entry.
func (l *runList) batch(v statecore.View, cursor string) (_ []ledger.RunSummary, next string, _ error) {
	if l.Prefix == "" {
		before, _ := strconv.ParseInt(cursor, 10, 48) // anything else is the start
		runs, floor, err := v.Ledger().RunsBefore(l.Namespace, max(before, 0), pageSize)
		if floor != 0 {
			next = strconv.FormatInt(floor, 10)
		}
		return runs, next, err
	}
	runs, err := v.Ledger().RunsNamed(l.Namespace, l.Prefix, cursor, pageSize+1)
	if len(runs) > pageSize {
		next = runs[pageSize-1].Name
	}
	return first(runs, pageSize), next, err
}

// consider lists a run if the filter wants it.
func (l *runList) consider(v statecore.View, summary ledger.RunSummary) error {
	if l.Outcome != "" && l.Outcome != string(summary.Outcome) || l.Stopped && summary.Stopped == 0 {
		return nil
	}
	if l.Tool != "" {
		if tools, err := v.Ledger().ToolsIn(l.Namespace, summary.Name); err != nil || !hasPart(l.Tool, tools...) {
			return err
		}
	}
	run, err := knowRun(v, l.Namespace, summary)
	if hasPart(l.Agent, run.Agent) {
		l.Runs = append(l.Runs, run)
	}
	return err
}

const eventsInPage = 100

type runPage struct {
	knownRun
	Namespace string
	Moments   []moment
	// At is the entry to scroll to.
	At      int64
	Earlier string
	Pager   pager
}

func (c *console) run(r request, v statecore.View) (p runPage, err error) {
	p.Namespace, p.At = r.namespace(), r.number("at")
	summary, err := v.Ledger().Summary(p.Namespace, r.Get("run"))
	if err != nil {
		return p, err
	}
	if p.knownRun, err = knowRun(v, p.Namespace, summary); err != nil {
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
	// Text is a message or a result that is text, which is hard to read with JSON's escapes.
	Text   string
	Tokens []token
}

func (c *console) event(r request, v statecore.View) (p eventPage, err error) {
	if p.excerpt, err = brief.excerpt(v, r.namespace(), r.number("seq"), 0); err != nil {
		return p, err
	}
	stored, err := v.Ledger().Event(r.namespace(), r.number("seq"))
	if err != nil {
		return p, err
	}
	e := stored.Happened()
	result, _ := repro.Plain(e).Result.(string)
	p.Text = cmp.Or(e.Text, result)
	p.Tokens, _ = whole.set(e.Value(), "\n")
	return p, nil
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

// mark also retests the capsule that the request names, if any: one that a mark has let through goes back with it.
func (c *console) mark(r request) (outcome, error) {
	ns, run := r.namespace(), r.Get("run")
	undo, err := c.remark(r, ns, run)
	if err != nil {
		return outcome{}, err
	}
	marking := control.Marking{Ref: incident.Ref{Namespace: ns, Run: run}, Outcome: event.Outcome(r.Get("outcome"))}
	if _, err := control.Mark.Call(r, c.operator, marking); err != nil {
		return outcome{}, err
	}
	if r.Has("cid") {
		return c.retest(r)
	}
	return outcome{Notice: fmt.Sprintf("Marked as %s.", marking.Outcome), Undo: undo}, nil
}

// remark returns the action that gives a run its present outcome again.
func (c *console) remark(r request, ns, run string) (string, error) {
	now, err := statecore.ReadLedger(r, c.Store, func(db ledger.Reader) (event.Outcome, error) { return db.Outcome(ns, run) })
	return link("mark", "ns", ns, "run", run, "outcome", now, "cid", r.Get("cid")), err
}
