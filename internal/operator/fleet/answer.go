package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
)

// Knows reports whether a peer is a member, and so may send a whole report.
func (d *Desk) Knows(ctx context.Context, network, peer string) bool {
	return d.Store.View(ctx, func(v statecore.View) error {
		_, err := present(v, network, peer)
		return err
	}) == nil
}

// Answer is a hub's reply to a peer that the transport has authenticated. An ordinary check-in writes nothing to the ledger.
func (d *Desk) Answer(ctx context.Context, n registry.Network, peer string, in CheckIn) (Reply, error) {
	reply, err := d.answer(ctx, n, peer, in)
	if why, refused := errors.AsType[refusal](err); refused {
		return Reply{Refusal: string(why), Removed: why == errRemoved}, nil
	}
	return reply, err
}

func (d *Desk) answer(ctx context.Context, n registry.Network, peer string, in CheckIn) (r Reply, _ error) {
	if in.Version != wireVersion {
		return r, fmt.Errorf("a check-in has format %d, and this release reads %d", in.Version, wireVersion)
	}
	m, err := d.recognise(ctx, n, peer, in)
	if err != nil {
		return r, err
	}
	latest, err := statecore.Read(ctx, d.Store, func(v statecore.View) (*roster, error) { return d.roster(v, n.ID) })
	if err != nil {
		return r, err
	}
	// A hub that was restored from a backup learns of later removals from its members.
	if latest.HasRemoved(m.PassID) {
		return r, errRemoved
	}
	if err := d.noteKey(ctx, n, m, in.Key); err != nil {
		return r, err
	}
	if in.Report != nil {
		if err := in.Report.check(); err != nil {
			return r, refusal("the hub cannot read the report: " + err.Error())
		}
	}
	r.Again = d.board.note(m.PassID, in.Reports, in.Report)

	if in.Ticket != nil || in.Proof != nil {
		r.Name, r.Pass = m.Name, m.Pass
	}
	if in.Serial < latest.Serial {
		r.Roster = latest.Envelope
	}
	if key := d.Registry.Key(); in.Admin != key.ID() {
		r.Key, err = capsule.SignPass(capsule.Pass{Network: n.ID, Peer: d.peer()}, key)
	}
	return r, err
}

func (d *Desk) recognise(ctx context.Context, n registry.Network, peer string, in CheckIn) (m member, _ error) {
	if in.Ticket == nil && in.Proof == nil {
		return statecore.Read(ctx, d.Store, func(v statecore.View) (member, error) { return present(v, n.ID, peer) })
	}
	secret, _ := d.secrets().NetworkSecret(n.ID) // a network that has always had a hub has none
	err := d.atHub(ctx, n.Name, func(h *hubTx) (err error) {
		if in.Ticket != nil {
			m, err = h.admitByTicket(peer, in.Ticket, in.As)
		} else {
			m, err = h.admitBySecret(peer, in.Proof, secret)
		}
		return err
	})
	return m, err
}

// noteKey gives a member's publisher key its name. The key must have signed, or a member could pose as any publisher.
func (d *Desk) noteKey(ctx context.Context, n registry.Network, m member, pass []byte) error {
	if pass == nil {
		return nil
	}
	_, id, err := capsule.OpenPass(pass, n.ID, m.Peer)
	if err != nil || slices.Contains(m.Keys, id) || len(m.Keys) >= maxKeys {
		return err
	}
	return d.atHub(ctx, n.Name, func(h *hubTx) error {
		m, err := present(h.View, n.ID, m.Peer)
		if err != nil || slices.Contains(m.Keys, id) {
			return err
		}
		m.Keys = append(m.Keys, id)
		return h.save(m)
	})
}
