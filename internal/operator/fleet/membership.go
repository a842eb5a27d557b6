package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/peerbook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Membership is this node's place in a network that has a hub.
type Membership struct {
	registry.Network
	// Hub is its peer ID.
	Hub   string `json:"hub"`
	IsHub bool   `json:"is_hub,omitempty"`
	// SecretOpen is set at a hub while the secret of the network's time without one still admits.
	SecretOpen bool `json:"secret_open,omitempty"`

	// Joining is set while a ticket waits to be shown to the hub, and Refusal says why the last was turned down.
	Joining bool   `json:"joining,omitempty"`
	Refusal string `json:"refusal,omitempty"`
	// Reusable is set if that ticket can be handed on.
	Reusable bool `json:"reusable,omitempty"`
	// Member is the name that the hub has given, or before that the one asked for.
	Member  string `json:"member,omitempty"`
	Pass    []byte `json:"pass,omitempty"`
	PassID  string `json:"pass_id,omitempty"`
	Removed bool   `json:"removed,omitempty"`
	// Admin is the hub's publisher key.
	Admin capsule.ID `json:"admin,omitempty"`
	// Reports is set if the node sends them. They count from Since.
	Reports bool      `json:"reports,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}

// memberships are by network.
const memberships table.Of[Membership] = "fleet"

// admitted reports whether the node can show members that it is one.
func (m Membership) admitted() bool { return m.IsHub || m.Pass != nil && !m.Removed }

// An Entry is what a node asks for as it joins. Its ticket must be in the data directory.
type Entry struct {
	invite.Terms
	// As is the name that it asks for, where the invitation names nobody.
	As      string `json:"as,omitempty"`
	Reports bool   `json:"reports,omitempty"`
}

// Enter returns the change that has the node show its ticket at the next check-in. Until it is admitted, it stays what it was.
func (d *Desk) Enter(n registry.Network, e Entry) (func(*statecore.Tx) error, error) {
	self, err := d.identity()
	if err != nil {
		return nil, err
	}
	_, err = peeraddr.Signer(e.Hub)
	if err == nil && e.As != "" {
		e.As, err = invite.ParseMember(e.As)
	}
	if err != nil {
		return nil, invalid("%v", err)
	}
	return func(tx *statecore.Tx) error {
		m, _, err := memberships.Get(tx, n.ID)
		if err != nil {
			return err
		}
		if m.Hub != e.Hub && m.admitted() {
			return conflict("that token names another hub than %s has; to follow it, first run: thymus network leave %[1]s", m.Name)
		}
		m.Network, m.Hub, m.IsHub = n, e.Hub, e.Hub == self.peer
		if m.IsHub {
			return memberships.Set(tx, n.ID, m)
		}
		if !m.admitted() {
			m.Member = e.As
		}
		if !m.Reports {
			m.Since = time.Now().UTC()
		}
		m.Joining, m.Refusal, m.Reusable, m.Reports = true, "", e.Reusable, e.Reports
		d.forgetContact(n.ID)
		return memberships.Set(tx, n.ID, m)
	}, nil
}

// Forget ends a membership. What a rollout has withheld stays so.
func (d *Desk) Forget(ctx context.Context, network string) error {
	d.forgetContact(network)
	err := d.Store.Update(ctx, func(tx *statecore.Tx) error { return memberships.Remove(tx, network) })
	return errors.Join(err, d.secrets().ForgetTicket(network), d.Store.Files().Remove(sentFile(network)))
}

// An Upgrade makes this node the hub of a network that has none.
type Upgrade struct {
	Network string `json:"network"`
	// Close has the network's secret admit nobody new, and the hub speak only with members that have a pass.
	Close bool `json:"close,omitempty"`
	// IfFirst refuses it unless this node has started the network.
	IfFirst bool `json:"if_first,omitempty"`
}

// An Upgraded network may have members that still go by its secret. Once that is closed, they get nothing until they run this release.
type Upgraded struct {
	Network    string   `json:"network"`
	SecretOpen bool     `json:"secret_open"`
	OnSecret   []string `json:"on_secret"`
}

func (d *Desk) Upgrade(ctx context.Context, u Upgrade) (done Upgraded, _ error) {
	self, err := d.identity()
	if err != nil {
		return done, err
	}
	n, err := d.Registry.Network(ctx, u.Network)
	if err != nil {
		return done, err
	}
	if n.ID == registry.Public {
		return done, invalid("the public network has no hub, and no named members; start one with: thymus network create NAME")
	}
	err = d.Store.Update(ctx, func(tx *statecore.Tx) error {
		m, known, err := memberships.Get(tx, n.ID)
		if err != nil {
			return err
		}
		inviters, err := savedIn(tx.View, n)
		switch {
		case err != nil:
			return err
		case known && !m.IsHub && (m.Joining || m.Pass != nil):
			return conflict("%s has a hub, and only that can name members", n.Name)
		case !m.IsHub && u.IfFirst && len(inviters) > 0:
			return conflict(
				"%s has no hub, and another node has started it; to make this one its hub: thymus network upgrade %[1]s",
				n.Name,
			)
		case !m.IsHub:
			m = Membership{Network: n, Hub: self.peer, IsHub: true, SecretOpen: true}
		}
		m.SecretOpen = m.SecretOpen && !u.Close
		done = Upgraded{Network: n.Name, SecretOpen: m.SecretOpen}
		if done.OnSecret, err = onSecret(tx.View, n.ID); err != nil {
			return err
		}
		return memberships.Set(tx, n.ID, m)
	})
	return done, err
}

// savedIn returns the addresses that came with a network's tokens.
func savedIn(v statecore.View, n registry.Network) (addrs []string, _ error) {
	saved, err := peerbook.List(v)
	for _, p := range saved {
		if p.Network == n.Name {
			addrs = append(addrs, p.Addr)
		}
	}
	return addrs, err
}

// A Place says how the node takes part in a network.
type Place struct {
	// Membership has only its Network, if that has no hub that this node knows of.
	Membership
	// BySecret and ByPass say what it shows other members. A hub may take both for a while.
	BySecret, ByPass bool
	Addrs            []string
}

// Places lists all of the node's networks.
func (d *Desk) Places(ctx context.Context) ([]Place, error) {
	networks, err := d.Registry.Networks(ctx)
	if err != nil {
		return nil, err
	}
	return statecore.Read(ctx, d.Store, func(v statecore.View) (all []Place, _ error) {
		for _, n := range networks {
			m, known, err := memberships.Get(v, n.ID)
			if err != nil {
				return nil, err
			}
			m.Network = n
			p := Place{Membership: m, ByPass: m.admitted(), BySecret: !known || m.SecretOpen}
			if known && !m.IsHub && m.Pass == nil && !m.Removed {
				_, missing := d.secrets().NetworkSecret(n.ID)
				p.BySecret = missing == nil
			}
			if p.Addrs, err = savedIn(v, n); err != nil {
				return nil, err
			}
			all = append(all, p)
		}
		return all, nil
	})
}

// A Standing is a membership as its operator is shown it.
type Standing struct {
	Hub    string `json:"hub"`
	Member string `json:"member,omitempty"`
	// State is hub, member, joining, refused or removed.
	State    string `json:"state"`
	Reports  bool   `json:"reports"`
	Reusable bool   `json:"reusable,omitempty"`
	// Refusal says why the hub has turned down the latest invitation, if it has.
	Refusal string `json:"refusal,omitempty"`
	// Reached is when the running node last heard from the hub, and Problem why it then has not.
	Reached time.Time `json:"reached,omitzero"`
	Problem string    `json:"problem,omitempty"`
}

// The states of a [Standing].
const (
	IsHub     = "hub"
	IsMember  = "member"
	IsJoining = "joining"
	IsRefused = "refused"
	IsRemoved = "removed"
)

// Standing is nil for a network with no hub.
func (d *Desk) Standing(m Membership) *Standing {
	if m.Hub == "" {
		return nil
	}
	c := d.contact(m.ID)
	s := &Standing{
		Hub: m.Hub, Member: m.Member, Reports: m.Reports, Reusable: m.Reusable,
		Refusal: m.Refusal, Reached: c.reached, Problem: c.problem,
	}
	switch {
	case m.IsHub:
		s.State = IsHub
	case m.Joining:
		s.State = IsJoining
	case m.admitted():
		s.State = IsMember
	case m.Removed:
		s.State = IsRemoved
	default:
		s.State = IsRefused
	}
	return s
}
