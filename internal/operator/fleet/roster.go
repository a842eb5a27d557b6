package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A roster is the latest that a node has of a network. Until a hub has signed one, it is empty.
type roster struct {
	capsule.Roster
	Envelope []byte `json:"envelope"`

	seq int64 // the entry that it was read from
}

// rosters are by network.
const rosters table.Of[roster] = "roster"

// roster is asked for at each message to a member, so it decodes only a new one. v must be a committed view.
func (d *Desk) roster(v statecore.View, network string) (*roster, error) {
	seq, found, err := rosters.Latest(v, network)
	if !found || err != nil {
		return new(roster), err
	}
	if known, ok := d.rosters.Load(network); ok && known.(*roster).seq == seq {
		return known.(*roster), nil
	}
	r, err := rosters.At(v, seq)
	if err != nil {
		return nil, err
	}
	r.seq = seq
	d.rosters.Store(network, &r)
	return &r, nil
}

// signRoster brings the roster up to the rollouts, and adds some removed passes to it.
func (h *hubTx) signRoster(removed ...string) error {
	before, _, err := rosters.Get(h, h.fleet.ID)
	if err != nil {
		return err
	}
	staged, err := table.Values(rollouts.List(h, h.key("")))
	if err != nil {
		return err
	}
	// The clock keeps a hub that was restored from a backup ahead of what its members have.
	next := capsule.Roster{Network: h.fleet.ID, Serial: max(before.Serial+1, time.Now().Unix())}
	next.Removed = slices.Sorted(slices.Values(slices.Concat(before.Removed, removed)))
	for _, r := range staged {
		next.Rollouts = append(next.Rollouts, capsule.Rollout{Capsules: r.Capsules, Enforcing: r.Passes})
	}
	envelope, err := capsule.SignRoster(next, h.issuer)
	if err != nil {
		return conflict("the roster of %s has no room for that; finish some rollouts, or start a new network (%v)", h.fleet.Name, err)
	}
	return rosters.Set(h, h.fleet.ID, roster{Roster: next, Envelope: envelope})
}

func (m Membership) issuer() (capsule.ID, error) {
	id, err := peeraddr.Signer(m.Hub)
	return capsule.ID(id), err
}

// keepRoster takes a roster if it is the hub's and newer, and holds back what it withholds from this node.
func keepRoster(tx *statecore.Tx, m Membership, envelope []byte) error {
	known, _, err := rosters.Get(tx, m.ID)
	if err != nil {
		return err
	}
	if envelope != nil {
		issuer, err := m.issuer()
		if err != nil {
			return err
		}
		given, err := capsule.OpenRoster(envelope, m.ID, issuer)
		if err != nil {
			return err
		}
		if given.Serial > known.Serial {
			known = roster{Roster: given, Envelope: envelope}
			if err := rosters.Set(tx, m.ID, known); err != nil {
				return err
			}
		}
	}
	if m.IsHub {
		return nil
	}
	return registry.Withhold(tx, m.ID, m.Admin, known.Withheld(m.PassID))
}

// ErrNotMember is wrapped by the error of a peer's pass that does not count.
var ErrNotMember = errors.New("the peer is not a member")

// A Door tells a transport whom it may exchange one network's documents with.
type Door struct {
	desk    *Desk
	network string
}

func (d *Desk) Door(network string) Door { return Door{d, network} }

// Pass returns this node's, which is nil at the hub.
func (o Door) Pass(ctx context.Context) ([]byte, error) {
	return statecore.Read(ctx, o.desk.Store, func(v statecore.View) ([]byte, error) {
		m, _, err := memberships.Get(v, o.network)
		return m.Pass, err
	})
}

// Roster returns the one in force, as it was signed.
func (o Door) Roster(ctx context.Context) (serial int64, envelope []byte, _ error) {
	r, err := statecore.Read(ctx, o.desk.Store, func(v statecore.View) (*roster, error) { return o.desk.roster(v, o.network) })
	if err != nil {
		return 0, nil, err
	}
	return r.Serial, r.Envelope, nil
}

// CheckSecret returns nil while the network's secret is enough to be a member.
func (o Door) CheckSecret(ctx context.Context) error {
	return o.desk.Store.View(ctx, func(v statecore.View) error {
		m, _, err := memberships.Get(v, o.network)
		if err == nil && m.admitted() && !m.SecretOpen {
			return fmt.Errorf("%w: the network's secret is closed", ErrNotMember)
		}
		return err
	})
}

// Learn takes a newer roster from any member.
func (o Door) Learn(ctx context.Context, envelope []byte) error {
	return o.desk.Store.Update(ctx, func(tx *statecore.Tx) error {
		m, _, err := memberships.Get(tx, o.network)
		if err != nil {
			return err
		}
		return keepRoster(tx, m, envelope)
	})
}

// Check returns nil if a peer is the hub, or has a pass of the hub's that the roster has not removed.
func (o Door) Check(ctx context.Context, peer string, pass []byte) error {
	return o.desk.Store.View(ctx, func(v statecore.View) error {
		m, _, err := memberships.Get(v, o.network)
		if err != nil || peer == m.Hub {
			return err
		}
		id, err := passID(v, m, peer, pass)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrNotMember, err)
		}
		r, err := o.desk.roster(v, o.network)
		if err == nil && r.HasRemoved(id) {
			err = fmt.Errorf("%w: it has been removed", ErrNotMember)
		}
		return err
	})
}

// passID goes by the hub's own list where there is one.
func passID(v statecore.View, m Membership, peer string, pass []byte) (string, error) {
	if m.IsHub {
		listed, err := present(v, m.ID, peer)
		if err == nil && listed.Pass == nil {
			err = errUnknown
		}
		return listed.PassID, err
	}
	return m.openPass(peer, pass)
}

func (m Membership) openPass(peer string, pass []byte) (id string, _ error) {
	issuer, err := m.issuer()
	if err != nil {
		return "", err
	}
	p, by, err := capsule.OpenPass(pass, m.ID, peer)
	if err == nil && (by != issuer || p.ID == "") {
		err = errors.New("its pass is not the hub's")
	}
	return p.ID, err
}
