package snapstore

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
	"github.com/thymus-network/thymus/statecore/ledger"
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

func (p *handoverPayload) Rows(int64) []ledger.Row {
	return []ledger.Row{ledger.Handovers.Row(p.Agent, p.Holder, p.Root)}
}

func (p *handoverPayload) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(p.Salt+p.Root)))
}

// lastHandover returns an agent's as of an entry. It has no root if there was none.
func (r Reader) lastHandover(ns, agent, holder string, upTo int64) (handoverPayload, error) {
	p := handoverPayload{Agent: agent, Holder: holder}
	seq, err := r.db.LastHandover(ns, agent, holder, upTo)
	if seq != 0 {
		_, err = r.db.Load(ns, seq, &p)
	}
	return p, err
}

// Resume returns the last hand-over that the actor of ctx made under an agent's
// name, with what has since become of each call that was in flight.
func (s *Store) Resume(ctx context.Context, ns, agent string) (resumed snapshot.Resumption, _ error) {
	s.parts.RLock()
	defer s.parts.RUnlock()
	holder := actor.Holder(actor.Of(ctx))
	p, err := read(ctx, s, func(r Reader) (handoverPayload, error) { return r.lastHandover(ns, agent, holder, ledger.End) })
	if err != nil {
		return resumed, err
	}
	if p.Root == "" {
		return resumed, ledger.NotFound("a hand-over of agent %.80q", agent)
	}
	resumed = snapshot.Resumption{Snapshot: p.Snapshot, Agent: agent, Trigger: p.Trigger, Time: p.Time, Version: p.Version}
	if resumed.Handover, err = s.readHandover(ctx, p); err != nil {
		return resumed, err
	}
	calls := resumed.Handover.InFlight
	return resumed, s.db.View(ctx, func(r ledger.Reader) (err error) {
		for i := range calls {
			if calls[i].Fate, err = s.fate(r, ns, p, calls[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) readHandover(ctx context.Context, p handoverPayload) (h snapshot.Handover, _ error) {
	reader := s.healingReader(nil)
	data, err := reader.Bytes(ctx, p.Root)
	if len(reader.Damaged)+len(reader.Healed) > 0 {
		// An agent that asks again and again raises one alarm.
		if _, told := s.alarmed.LoadOrStore(p.Root, true); !told {
			where := "the hand-over of snapshot " + short(p.Snapshot)
			err = errors.Join(err, s.reportDamage(ctx, "security", where, reader.Healed, reader.Damaged))
		}
	}
	if err != nil {
		return h, err
	}
	return h, jsonv.Unmarshal(data, &h)
}

// fate looks a call up. Ids are easy to guess, so another agent's call is unknown.
func (s *Store) fate(r ledger.Reader, ns string, of handoverPayload, c snapshot.Call) (_ *snapshot.Fate, err error) {
	numbered, _ := strconv.ParseInt(c.ID, 10, 64)
	seqs := []int64{numbered}
	if c.ID == "" && c.CallID != "" {
		if seqs, err = r.CallsWithID(ns, c.Run, c.CallID); err != nil {
			return nil, err
		}
	}
	for _, seq := range seqs {
		stored, err := r.Event(ns, seq)
		if errors.Is(err, ledger.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		var signed struct{ By string }
		if _, err := r.Load(ns, seq, &signed); err != nil {
			return nil, err
		}
		e := &stored.Sent
		sameCall := e.Op == event.Call && cmp.Or(c.Tool, e.Tool) == e.Tool && (c.ID != "" || c.Args == nil || jsonv.Equal(c.Args, e.Args))
		sameAgent := actor.Holder(signed.By) == of.Holder && cmp.Or(e.Agent, of.Agent) == of.Agent
		if sameCall && sameAgent && stored.Decision != "" {
			return s.fateAt(r, ns, seq)
		}
	}
	return &snapshot.Fate{Status: "unknown"}, nil
}

func (s *Store) fateAt(r ledger.Reader, ns string, seq int64) (*snapshot.Fate, error) {
	action, seq, err := s.host.Decision(r, ns, seq)
	switch {
	case err != nil:
		return nil, err
	case action == rules.Ask:
		return &snapshot.Fate{Status: "held"}, nil
	case action.Stops():
		return &snapshot.Fate{Status: "stopped"}, nil
	}
	call, err := r.SettledCall(ns, seq, ledger.End)
	if err != nil {
		return nil, err
	}
	return &snapshot.Fate{
		Status: string(call.Status()), Finished: call.Status() != event.Pending, Uncertain: call.Uncertain(),
		Result: call.Result, Error: call.Error,
	}, nil
}
