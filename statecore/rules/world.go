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
	// Object returns an object's body, or nil.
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
	memo    dialect.Memo
}

func newPast(e event.Event, t *Trail, w World, aliases *alias.Table) *past {
	// The gate comes before the call, so not even a replay may show its result.
	e.Result, e.Returned, e.Error = nil, false, ""
	return &past{now: e, trail: t, world: w, aliases: aliases}
}

func (p *past) input(params map[string]any) dialect.Input {
	return dialect.Input{Event: &p.now, Past: p, Aliases: p.aliases, Params: params, Memo: &p.memo}
}

func (p *past) Events() []*event.Event { return p.trail.events }

func (p *past) UserMessages() []*event.Event { return p.trail.said }

func (p *past) Calls(l dialect.Lookup) []*event.Event { return p.trail.calls(l, p.aliases) }

func (p *past) Object(typ, id string) (any, error) { return p.world.Object(&p.now, typ, id) }

func (p *past) Across(l dialect.Lookup, since time.Time) ([]*event.Event, error) {
	others, err := p.world.Calls(&p.now, keyOf(l), since)
	all := slices.DeleteFunc(slices.Concat(others, p.Calls(l)), func(call *event.Event) bool {
		return call.Time.Before(since) || call.Time.After(p.now.Time)
	})
	slices.SortStableFunc(all, func(a, b *event.Event) int { return a.Time.Compare(b.Time) })
	return all, err
}
