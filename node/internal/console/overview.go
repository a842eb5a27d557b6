package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Agents are looked for in the latest entries of the namespaces that were written last.
const (
	agentNamespaces = 12
	agentEntries    = 200
)

// fewRows is how many rows each list on the overview has.
const fewRows = 6

type overview struct {
	waiting
	InShadow int
	// Stopping, Watching and Shadow count rules. Only the first keep an event from happening as sent.
	Stopping, Watching, Shadow int
	Adopted                    int // of those that stop
	Suspended                  bool
	Agents                     []agent
	Exposed                    int // agents that no rule could stop
	Chart                      chart
	Firings                    []firing
	Peers                      []control.PeerState
	Connected, AllPeers        int
}

type agent struct {
	ledger.Caller
	Rules int
}

func (c *console) overview(r request) (_ any, err error) {
	var o overview
	if o.waiting, err = c.waiting(r); err != nil {
		return nil, err
	}
	if o.InShadow, err = c.Registry.Count(r, registry.Shadow, maxCount); err != nil {
		return nil, err
	}
	peers, err := control.Peers.Call(r, c.operator, control.None{})
	if err != nil {
		return nil, err
	}
	for _, p := range peers {
		if p.State == control.Connected || p.State == control.Relayed {
			o.Connected++
		}
	}
	// "away" sorts first, and those are the ones to look at.
	slices.SortFunc(peers, func(a, b control.PeerState) int {
		return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.ID, b.ID))
	})
	o.Peers, o.AllPeers = first(peers, fewRows), len(peers)
	return &o, c.Store.View(r, func(v statecore.View) error {
		p := periodNamed(r.Get("period"))
		starts := p.starts(time.Now())
		counts, err := c.activity.between(v, starts)
		if err != nil {
			return err
		}
		o.Chart = p.chart(starts, counts)
		firings, err := c.activity.firings(v)
		if err != nil {
			return err
		}
		o.Firings = first(latest(firings, func(f firing) bool { return !f.Shadow }), fewRows)
		return o.readProtection(v)
	})
}

func first[T any](all []T, n int) []T { return all[:min(len(all), n)] }

func (o *overview) readProtection(v statecore.View) error {
	installed, err := v.Rules()
	if err != nil {
		return err
	}
	var stopping []statecore.Installed
	for _, r := range installed {
		switch {
		case r.Shadow:
			o.Shadow++
		case r.Property != nil || r.Action == rules.Watch:
			o.Watching++
		case r.Capsule != "":
			o.Adopted++
			fallthrough
		default:
			stopping = append(stopping, r)
		}
	}
	names, err := v.Ledger().Namespaces(agentNamespaces)
	if err != nil {
		return err
	}
	for _, ns := range names {
		callers, err := v.Ledger().Callers(ns, agentEntries)
		if err != nil {
			return err
		}
		for _, caller := range callers {
			a := agent{Caller: caller}
			for _, r := range stopping {
				if r.AppliesIn(ns) {
					a.Rules++
				}
			}
			o.Agents = append(o.Agents, a)
			if a.Rules == 0 {
				o.Exposed++
			}
		}
	}
	slices.SortStableFunc(o.Agents, func(a, b agent) int { return cmp.Or(min(a.Rules, 1)-min(b.Rules, 1), b.Last.Compare(a.Last)) })
	o.Agents = first(o.Agents, fewRows)
	o.Stopping = len(stopping)
	o.Suspended, err = v.Suspended()
	return err
}
