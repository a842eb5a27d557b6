package httpapi

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

const (
	backlogVersion   = 1
	maxBacklogEvents = 1000
	// gatherTime is twice the time between a client's probes, so replicas that come back together are merged.
	gatherTime = 500 * time.Millisecond
	// maxGathered bounds the transaction, which the gate waits for.
	maxGathered = 5 * maxBacklogEvents
)

type backlogBody struct {
	Version int `json:"version"`
	// Gather is set on a client's first delivery after an outage.
	Gather  bool   `json:"gather"`
	Dropped uint32 `json:"dropped"`
	Events  []struct {
		EventID string          `json:"event_id"`
		NotRun  bool            `json:"not_run"`
		Event   json.RawMessage `json:"event"`
	} `json:"events"`
}

func (a *api) backlog(x *exchange) error {
	var body backlogBody
	if err := decode(x.body, &body); err != nil {
		return err
	}
	b := &statecore.Backlog{Namespace: x.ns, Actor: x.bearer.Actor, Dropped: int(body.Dropped)}
	b.Receipt.Refused = []string{}
	largest := 0
	for _, late := range body.Events {
		largest = max(largest, len(late.Event))
	}
	// A token's limit on size is for one event.
	if err := x.bearer.Allow(captoken.Need{Namespace: x.ns, Verb: captoken.Put, Bytes: int64(largest)}); err != nil {
		return err
	}
	if body.Version != backlogVersion || len(body.Events) > maxBacklogEvents {
		return invalid("a backlog has the version %d, and at most %d events", backlogVersion, maxBacklogEvents)
	}
	for _, late := range body.Events {
		e, err := event.Parse(late.Event)
		if err != nil {
			b.Receipt.Refused = append(b.Receipt.Refused, err.Error())
			continue
		}
		b.Events = append(b.Events, statecore.LateEvent{Event: e, EventID: late.EventID, NotRun: late.NotRun})
	}
	deliver := func(all []*statecore.Backlog) error {
		// Other clients may be waiting for this delivery.
		return a.store.Deliver(context.WithoutCancel(x.ctx), all, alerts.Delivered)
	}
	var err error
	if body.Gather {
		err = a.gatherer.join(b, deliver)
	} else {
		err = deliver([]*statecore.Backlog{b})
	}
	return x.reply(b.Receipt, err)
}

// A gatherer has the backlogs of a namespace that arrive at about the same time delivered as one.
type gatherer struct {
	mu   sync.Mutex
	open map[string]*gathering
}

type gathering struct {
	backlogs []*statecore.Backlog
	events   int
	done     chan struct{}
	err      error
}

func (g *gatherer) join(b *statecore.Backlog, deliver func([]*statecore.Backlog) error) error {
	g.mu.Lock()
	group := g.open[b.Namespace]
	leads := group == nil || group.events+len(b.Events) > maxGathered
	if leads {
		group = &gathering{done: make(chan struct{})}
		g.open[b.Namespace] = group
	}
	group.backlogs = append(group.backlogs, b)
	group.events += len(b.Events)
	g.mu.Unlock()
	if !leads {
		<-group.done
		return group.err
	}

	defer close(group.done)
	time.Sleep(gatherTime)
	g.mu.Lock()
	if g.open[b.Namespace] == group {
		delete(g.open, b.Namespace)
	}
	g.mu.Unlock()
	group.err = deliver(group.backlogs)
	return group.err
}
