package httpapi

import (
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

func (a *api) capture(x *exchange) error {
	var r snapshot.Request
	if err := decodeOptional(x.body, &r); err != nil {
		return err
	}
	if len(r.Release) > 0 {
		if err := x.allow(captoken.Lease); err != nil {
			return err
		}
	}
	taken, err := a.store.TakeSnapshot(x.ctx, x.ns, r)
	return x.reply(map[string]any{
		"id": taken.ID, "ns": taken.Namespace, "agent": taken.Agent, "scope": taken.Scope, "trigger": taken.Trigger,
		"time": taken.Time, "position": taken.Position, "dropped": taken.Dropped, "released": taken.Released,
	}, err)
}

func (a *api) handover(x *exchange) error {
	agent := x.r.URL.Query().Get("agent")
	if agent == "" {
		return invalid("say whose hand-over, with ?agent=NAME")
	}
	if err := a.store.NoteRead(x.ctx, x.ns, map[string]any{"op": "handover", "agent": agent}); err != nil {
		return err
	}
	return x.reply(a.store.Snapshots().Resume(x.ctx, x.ns, agent))
}
