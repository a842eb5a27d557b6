package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

const (
	MaxMembers = 1000
	// maxKeys is how many publisher keys one member may have had.
	maxKeys = 16
)

// A member is a node that a hub has admitted.
type member struct {
	Name   string    `json:"name"`
	Peer   string    `json:"peer"`
	Joined time.Time `json:"joined"`
	// Pass is nil while it goes by the network's secret.
	Pass   []byte `json:"pass,omitempty"`
	PassID string `json:"pass_id"`
	// Ticket is the hash of the one that it came with.
	Ticket  string       `json:"ticket,omitempty"`
	Keys    []capsule.ID `json:"keys,omitempty"` // the latest last
	Removed bool         `json:"removed,omitempty"`
}

const (
	// members are by network and peer ID. Those who were removed stay, to be refused.
	members table.Of[member] = "member"
	// memberPeers has the peer IDs of the others, by network and name in lower case.
	memberPeers table.Of[string] = "member-peer"
)

func nameKey(network, name string) string { return key(network, strings.ToLower(name)) }

// membersOf lists the present ones by name.
func membersOf(v statecore.View, network string) ([]member, error) {
	all, err := table.Values(members.List(v, key(network, "")))
	all = slices.DeleteFunc(all, func(m member) bool { return m.Removed })
	slices.SortFunc(all, func(a, b member) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return all, err
}

func memberNamed(v statecore.View, fleet Membership, name string) (m member, _ error) {
	peer, found, err := memberPeers.Get(v, nameKey(fleet.ID, strings.TrimSpace(name)))
	if err != nil {
		return m, err
	}
	if !found {
		return m, fault.New(statecore.ErrNotFound, "%s has no member %.80q; see: thymus fleet", fleet.Name, name)
	}
	m, _, err = members.Get(v, key(fleet.ID, peer))
	return m, err
}

// onSecret names the members that have no pass yet.
func onSecret(v statecore.View, network string) (names []string, _ error) {
	all, err := membersOf(v, network)
	for _, m := range all {
		if m.Pass == nil {
			names = append(names, m.Name)
		}
	}
	return names, err
}

// NameOf returns the name of the member that a peer is, at a hub, or "".
func NameOf(v statecore.View, peer string) (string, error) {
	fleets, err := table.Values(memberships.List(v, ""))
	if err != nil {
		return "", err
	}
	for _, fleet := range fleets {
		if m, found, err := members.Get(v, key(fleet.ID, peer)); found || err != nil {
			return m.shownName(), err
		}
	}
	return "", nil
}

// shownName tells one who was removed from a later member of the same name.
func (m member) shownName() string {
	if m.Removed {
		return m.Name + " (removed)"
	}
	return m.Name
}

func (h *hubTx) save(m member) error {
	for _, id := range m.Keys {
		if err := registry.NameMember(h.Tx, id, m.shownName()); err != nil {
			return err
		}
	}
	return members.Set(h, h.key(m.Peer), m)
}

// newMember does not save it.
func (h *hubTx) newMember(peer string) (member, error) {
	named, err := h.Ledger().Records(string(memberPeers), h.key(""))
	if err == nil && len(named) >= MaxMembers {
		err = refusal(fmt.Sprintf("the network has its limit of %d members", MaxMembers))
	}
	id := make([]byte, 8)
	rand.Read(id)
	return member{Peer: peer, PassID: hex.EncodeToString(id), Joined: time.Now().UTC()}, err
}

// name gives a member a name that no other has.
func (h *hubTx) name(m *member, name string) error {
	holder, taken, err := memberPeers.Get(h, nameKey(h.fleet.ID, name))
	if err != nil {
		return err
	}
	if taken && holder != m.Peer {
		return refusal("the network has another member named " + name)
	}
	if m.Name != "" {
		if err := memberPeers.Remove(h, nameKey(h.fleet.ID, m.Name)); err != nil {
			return err
		}
	}
	m.Name = name
	return memberPeers.Set(h, nameKey(h.fleet.ID, name), m.Peer)
}

// madeUpName is for a node whose invitation names nobody.
func madeUpName(prefix, peer string) string {
	return cmp.Or(prefix, "node") + "-" + strings.ToLower(peer[len(peer)-6:])
}

// NoteOnSecret lists, at a hub, some peers that have shown the network's secret. They can then be removed by name.
func (d *Desk) NoteOnSecret(ctx context.Context, n registry.Network, peers []string) error {
	for _, peer := range peers {
		known, err := statecore.Read(ctx, d.Store, func(v statecore.View) (bool, error) { return members.Has(v, key(n.ID, peer)) })
		if err == nil && !known {
			err = d.atHub(ctx, n.Name, func(h *hubTx) error { return h.noteOnSecret(peer) })
		}
		if err != nil && !isRefusal(err) {
			return err
		}
	}
	return nil
}

func (h *hubTx) noteOnSecret(peer string) error {
	if known, err := members.Has(h, h.key(peer)); known || err != nil || !h.fleet.SecretOpen {
		return err
	}
	m, err := h.newMember(peer)
	if err != nil {
		return err
	}
	if err := h.name(&m, madeUpName("", peer)); err != nil {
		return err
	}
	return h.save(m)
}

// A MemberRef names a member or an invitation.
type MemberRef struct {
	Network string `json:"network,omitempty"`
	Name    string `json:"name"`
}

// A Removal says what has gone with a member.
type Removal struct {
	MemberRef
	// Member is not set if the name had only been invited.
	Member bool `json:"member"`
	// Voided counts the invitations that no longer work, and Open names those that still do.
	Voided int      `json:"voided"`
	Open   []string `json:"open"`
	// CutOff names the members that went by the network's secret, which the removal has closed.
	CutOff []string `json:"cut_off"`
	// Trusted has the member's keys that this node still trusts.
	Trusted []capsule.ID `json:"trusted"`
}

// Remove shuts a member out, and voids all that it may have kept and that would admit anyone but another named member.
func (d *Desk) Remove(ctx context.Context, ref MemberRef) (r Removal, _ error) {
	trusted, err := d.Registry.Trusted(ctx)
	if err != nil {
		return r, err
	}
	var pass string
	err = d.atHub(ctx, ref.Network, func(h *hubTx) (err error) {
		r = Removal{MemberRef: MemberRef{h.fleet.Name, ref.Name}}
		m, unknown := memberNamed(h.View, h.fleet, ref.Name)
		r.Member = unknown == nil
		r.Voided, r.Open, err = h.void(func(i Invitation) bool { return strings.EqualFold(i.Name, ref.Name) || r.Member && i.Reusable })
		switch {
		case err != nil:
			return err
		case !r.Member && r.Voided == 0:
			return unknown
		case !r.Member:
			return nil
		}
		r.Name, pass = m.Name, m.PassID
		for _, p := range trusted {
			if slices.Contains(m.Keys, p.ID) || slices.Contains(m.Keys, p.Current) {
				r.Trusted = append(r.Trusted, p.ID)
			}
		}
		if err := h.remove(m); err != nil || !h.fleet.SecretOpen {
			return err
		}
		h.fleet.SecretOpen = false
		if r.CutOff, err = onSecret(h.View, h.fleet.ID); err != nil {
			return err
		}
		return memberships.Set(h, h.fleet.ID, h.fleet)
	})
	if err == nil && r.Member {
		d.board.forget(pass)
	}
	return r, err
}

func (h *hubTx) remove(m member) error {
	m.Removed = true
	if err := h.save(m); err != nil {
		return err
	}
	if err := memberPeers.Remove(h, nameKey(h.fleet.ID, m.Name)); err != nil {
		return err
	}
	if err := h.announce(m.Name + " was removed"); err != nil {
		return err
	}
	return h.signRoster(m.PassID)
}

func (h *hubTx) announce(news string) error {
	return alerts.Raise(h.Tx, alerts.Alert{Kind: "fleet", Severity: alerts.Info, Message: h.fleet.Name + ": " + news})
}
