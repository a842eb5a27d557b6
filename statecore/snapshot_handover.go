package statecore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A handoverPayload points at a hand-over's parts, which go when it is erased.
// One with no root is written by a restore to a time when the agent had none.
type handoverPayload struct {
	Agent    string           `json:"agent"`
	Holder   string           `json:"holder,omitempty"`
	Snapshot string           `json:"snapshot,omitempty"`
	Trigger  snapshot.Trigger `json:"trigger,omitempty"`
	Time     time.Time        `json:"time,omitzero"`
	Version  snapshot.Version `json:"version,omitzero"`
	Salt     string           `json:"salt,omitempty"`
	Root     string           `json:"root,omitempty"`
}

func (p *handoverPayload) rows(int64) []row {
	return []row{{"handovers", []any{p.Agent, p.Holder, p.Root}}}
}

func (p *handoverPayload) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(p.Salt+p.Root)))
}

func (v View) handoverAt(ns string, seq int64) (p handoverPayload, _ error) {
	e, err := v.entry(ns, seq)
	if err != nil {
		return p, err
	}
	return p, decode(ns, seq, e.payload, &p)
}

// lastHandover returns an agent's as of an entry. It has no root if there was none.
func (v View) lastHandover(ns, agent, holder string, upTo int64) (handoverPayload, error) {
	var seq int64
	found, err := ledger.Get(v.reader, `SELECT seq FROM handovers WHERE ns = ? AND agent = ? AND holder = ? AND seq <= ? ORDER BY seq DESC LIMIT 1`,
		[]any{ns, agent, holder, upTo}, &seq)
	if !found {
		return handoverPayload{Agent: agent, Holder: holder}, err
	}
	return v.handoverAt(ns, seq)
}

// Resume returns the last hand-over that the actor of ctx made under an agent's
// name, with what has since become of each call that was in flight.
func (s *Store) Resume(ctx context.Context, ns, agent string) (r snapshot.Resumption, _ error) {
	s.keeper.parts.RLock()
	defer s.keeper.parts.RUnlock()
	holder := actor.Holder(actorOf(ctx))
	p, err := Read(ctx, s, func(v View) (handoverPayload, error) { return v.lastHandover(ns, agent, holder, wholeRun) })
	if err != nil || p.Root == "" {
		return r, cmp.Or(err, fmt.Errorf("a hand-over of agent %.80q: %w", agent, ErrNotFound))
	}
	r = snapshot.Resumption{Snapshot: p.Snapshot, Agent: agent, Trigger: p.Trigger, Time: p.Time, Version: p.Version}
	if r.Handover, err = s.readHandover(ctx, p); err != nil {
		return r, err
	}
	err = s.View(ctx, func(v View) (err error) {
		for i, call := range r.Handover.InFlight {
			if err == nil {
				r.Handover.InFlight[i].Fate, err = v.fate(ns, p, call)
			}
		}
		return err
	})
	return r, err
}

func (s *Store) readHandover(ctx context.Context, p handoverPayload) (h snapshot.Handover, _ error) {
	reader := s.reader(noneErased, nil)
	data, err := reader.Bytes(ctx, p.Root)
	if len(reader.Damaged)+len(reader.Healed) > 0 {
		// An agent that asks again and again raises one alarm.
		if _, told := s.keeper.alarmed.LoadOrStore(p.Root, true); !told {
			err = errors.Join(err, s.reportDamage(ctx, "security", "the hand-over of snapshot "+short(p.Snapshot), reader.Healed, reader.Damaged))
		}
	}
	if err != nil {
		return h, err
	}
	return h, jsonv.Unmarshal(data, &h)
}

// fate looks a call up. Ids are easy to guess, so another agent's call is unknown.
func (v View) fate(ns string, of handoverPayload, c snapshot.Call) (*snapshot.Fate, error) {
	seq, _ := strconv.ParseInt(c.ID, 10, 64)
	seqs, err := v.seqs(`SELECT seq FROM entries WHERE ns = ? AND seq = ? AND kind = ? AND payload IS NOT NULL`, ns, seq, kindEvent)
	if c.ID == "" && c.CallID != "" {
		seqs, err = v.seqs(`SELECT seq FROM events CROSS JOIN entries USING (ns, seq)
			WHERE ns = ?1 AND run IN (?2, ?2 || '@live') AND +op = 'call' AND payload ->> '$.event.call_id' = ?3 ORDER BY events.seq DESC`, ns, c.Run, c.CallID)
	}
	for _, seq := range seqs {
		p, entry, err := v.event(ns, seq)
		var signed struct{ By string }
		if err = cmp.Or(err, decode(ns, seq, entry.payload, &signed)); err != nil {
			return nil, err
		}
		e := &p.Sent
		same := e.Op == event.Call && cmp.Or(c.Tool, e.Tool) == e.Tool && (c.ID != "" || c.Args == nil || jsonv.Equal(c.Args, e.Args))
		if same && p.Decision != "" && actor.Holder(signed.By) == of.Holder && cmp.Or(e.Agent, of.Agent) == of.Agent {
			return v.fateAt(ns, seq)
		}
	}
	return &snapshot.Fate{Status: "unknown"}, err
}

func (v View) fateAt(ns string, seq int64) (*snapshot.Fate, error) {
	r, err := v.Decision(ns, seq)
	switch {
	case err != nil:
		return nil, err
	case r.Action == rules.Ask:
		return &snapshot.Fate{Status: "held"}, nil
	case r.Action.Stops():
		return &snapshot.Fate{Status: "stopped"}, nil
	}
	call, err := world{v, ns}.settledCall(r.Seq, wholeRun)
	if err != nil {
		return nil, err
	}
	return &snapshot.Fate{
		Status: string(call.Status()), Finished: call.Status() != event.Pending, Uncertain: call.Uncertain(), Result: call.Result, Error: call.Error,
	}, nil
}
