package rules

import (
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// A World is what lies outside a run, as it stood just before an event.
type World interface {
	Object(before *event.Event, typ, id string) (any, error)
	// Calls returns the calls of other runs that were let through and are filed
	// under key, from a time on. [Set.Keys] says what to file a call under.
	Calls(before *event.Event, key Key, since time.Time) ([]*event.Event, error)
}

// A Key files a call by its tool and one argument's value.
type Key [16]byte

func keyOf(l dialect.Lookup) (key Key) {
	blake3.DeriveKey("thymus call key v1", []byte(l.Index()+"\x00"+jsonv.Key(l.Value)), key[:])
	return key
}

// past joins a run's trail and the world into what a condition sees.
type past struct {
	now     event.Event
	trail   *Trail
	world   World
	aliases *alias.Table
	memo    *dialect.Memo
	// sketches has the events that were taken from an archive, by entry, since rules tell events apart by their address.
	sketches map[int64]*sketch
	// These note what has been asked for.
	readRun, readWorld bool
}

func newPast(e event.Event, t *Trail, w World, aliases *alias.Table) *past {
	return &past{now: beforeItsResult(e), trail: t, world: w, aliases: aliases, memo: new(dialect.Memo)}
}

// beforeItsResult is how a rule sees an event. The gate comes before the call, so not even a replay may show its result.
func beforeItsResult(e event.Event) event.Event {
	e.Result, e.Returned, e.Error = nil, false, ""
	return e
}

func (p *past) input(params map[string]any) dialect.Input {
	return dialect.Input{Event: &p.now, Past: p, Aliases: p.aliases, Params: params, Memo: p.memo}
}

// evaluate is for the gate, where a person may have excused some things.
func (p *past) evaluate(rule *Program, allowed []Objection) dialect.Result {
	in := p.input(rule.prepared)
	in.Triggers = rule.triggers
	in.Excused = func(thing Thing, byYesToo bool) bool {
		p.readRun = true
		objection := Objection{rule.Name, rule.Capsule, thing}
		return slices.Contains(allowed, objection) || byYesToo && rule.Action == Ask && p.trail.run().approved(objection)
	}
	return rule.condition.Eval(in)
}

func (p *past) Events() dialect.Events {
	p.readRun = true
	return &earlier{past: p, steps: p.trail.run().soFar(), all: true}
}

func (p *past) UserMessages() dialect.Events {
	o := p.trail.run()
	o.mu.Lock()
	said := o.said
	o.mu.Unlock()
	return p.some(said)
}

func (p *past) Calls(l dialect.Lookup) dialect.Events { return p.some(p.trail.calls(l, p.aliases)) }

func (p *past) some(positions []int32) dialect.Events {
	p.readRun = true
	return &earlier{past: p, steps: p.trail.run().soFar(), positions: positions}
}

// earlier lists all of a run's steps, or those at some positions.
type earlier struct {
	past      *past
	steps     []step
	all       bool
	positions []int32
}

func (l *earlier) Len() int {
	if l.all {
		return len(l.steps)
	}
	return len(l.positions)
}

func (l *earlier) position(i int) int {
	if l.all {
		return i
	}
	return int(l.positions[i])
}

func (l *earlier) Op(i int) event.Op { return l.steps[l.position(i)].kind.Value().op }

func (l *earlier) At(i int) *event.Event {
	p, at := l.past, &l.steps[l.position(i)]
	if at.held != nil {
		return at.held
	}
	s := p.sketches[at.seq]
	if s == nil {
		if p.sketches == nil {
			p.sketches = map[int64]*sketch{}
		}
		s = newSketch(p.trail.outline.stepAt(l.position(i)))
		p.sketches[at.seq] = s
	}
	return &s.Event
}

// sketchOf returns nil for an event that is whole.
func (p *past) sketchOf(e *event.Event) *sketch {
	if s := p.sketches[e.Gate.Seq]; s != nil && &s.Event == e {
		return s
	}
	return nil
}

func (p *past) Load(events ...*event.Event) {
	var wanted []*sketch
	for _, e := range events {
		if s := p.sketchOf(e); s != nil && !s.loaded {
			wanted = append(wanted, s)
		}
	}
	p.trail.load(wanted...)
}

func (p *past) LoadResult(e *event.Event) {
	if s := p.sketchOf(e); s != nil && p.trail.load(s) {
		p.trail.loadResult(s)
	}
}

func (p *past) Object(typ, id string) (any, error) {
	p.readWorld = true
	return p.world.Object(&p.now, typ, id)
}

func (p *past) Across(l dialect.Lookup, since time.Time) ([]*event.Event, error) {
	p.readWorld = true
	others, err := p.world.Calls(&p.now, keyOf(l), since)
	own := p.Calls(l)
	all := slices.DeleteFunc(slices.Concat(others, dialect.Last(p, own, own.Len())), func(call *event.Event) bool {
		return call.Time.Before(since) || call.Time.After(p.now.Time)
	})
	slices.SortStableFunc(all, func(a, b *event.Event) int { return a.Time.Compare(b.Time) })
	return all, err
}
