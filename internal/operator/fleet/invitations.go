package fleet

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

const (
	DefaultLife = 7 * 24 * time.Hour
	MaxLife     = 366 * 24 * time.Hour
	// DefaultDailyLimit lets an admin publish a few packs on one day.
	DefaultDailyLimit = 100

	maxInvitations = 1000
)

// An Invitation admits one named member or, if it is reusable, any number under names that start with its own.
type Invitation struct {
	Name     string    `json:"name"`
	Reusable bool      `json:"reusable"`
	Expires  time.Time `json:"expires"`
}

// invitations are by network and the hash of the ticket, which the ledger never has.
const invitations table.Of[Invitation] = "invitation"

// An InviteRequest is for a ticket that the caller has made.
type InviteRequest struct {
	Network string `json:"network,omitempty"`
	Invitation
	TicketHash capsule.Digest `json:"ticket_hash"`
}

// Invite replaces any earlier invitation for the same one member.
func (d *Desk) Invite(ctx context.Context, in InviteRequest) (_ Invitation, err error) {
	if in.Name != "" || !in.Reusable {
		if in.Name, err = invite.ParseMember(in.Name); err != nil {
			return in.Invitation, invalid("%v", err)
		}
	}
	if life := time.Until(in.Expires); life > MaxLife || in.Expires.IsZero() {
		return in.Invitation, invalid("an invitation must expire, after at most 366 days")
	}
	return in.Invitation, d.atHub(ctx, in.Network, func(h *hubTx) error {
		taken, err := memberPeers.Has(h, nameKey(h.fleet.ID, in.Name))
		if err != nil {
			return err
		}
		if taken && !in.Reusable {
			return conflict("%s has a member named %s; choose another name, or first run: thymus fleet remove %[2]s", h.fleet.Name, in.Name)
		}
		_, open, err := h.void(func(i Invitation) bool { return !in.Reusable && !i.Reusable && strings.EqualFold(i.Name, in.Name) })
		if err != nil {
			return err
		}
		if len(open) >= maxInvitations {
			return conflict(
				"%s has its limit of %d open invitations; void some with: thymus fleet remove NAME",
				h.fleet.Name,
				maxInvitations,
			)
		}
		return invitations.Set(h, h.key(in.TicketHash.String()), in.Invitation)
	})
}

// void ends some invitations, and forgets those that have expired. It names the rest.
func (h *hubTx) void(chosen func(Invitation) bool) (voided int, open []string, _ error) {
	all, err := invitations.List(h, h.key(""))
	if err != nil {
		return 0, nil, err
	}
	for _, each := range all {
		switch i := each.Value; {
		case time.Now().After(i.Expires):
		case chosen(i):
			voided++
		default:
			open = append(open, i.Name)
			continue
		}
		if err := invitations.Remove(h, each.Key); err != nil {
			return 0, nil, err
		}
	}
	return voided, open, nil
}

// A refusal is what a hub tells a node that it will not have.
type refusal string

func (r refusal) Error() string { return string(r) }

func isRefusal(err error) bool {
	_, is := errors.AsType[refusal](err)
	return is
}

const (
	errRemoved refusal = "this node has been removed from the network"
	errUnknown refusal = "the hub does not know this node; ask for a new invitation"
	errSpent   refusal = "the invitation has been used, voided or forgotten; ask for a new one"
	errExpired refusal = "the invitation has expired; ask for a new one"
)

// admitByTicket can be repeated, as the member may have missed the answer.
func (h *hubTx) admitByTicket(peer string, ticket []byte, as string) (member, error) {
	hash := capsule.DigestOf(ticket).String()
	m, known, err := members.Get(h, h.key(peer))
	if err != nil || known && !m.Removed && m.Ticket == hash {
		return m, err
	}
	i, err := h.validInvitation(peer, hash, m.Removed)
	if err != nil {
		return m, err
	}
	if !known || m.Removed {
		if m, err = h.newMember(peer); err != nil {
			return m, err
		}
	}
	name := i.Name
	if i.Reusable {
		name, err = h.nameUnder(i, m, as)
	} else {
		err = invitations.Remove(h, h.key(hash))
	}
	if err != nil {
		return m, err
	}
	if err := h.name(&m, name); err != nil {
		return m, err
	}
	m.Ticket = hash
	return m, h.givePass(&m)
}

// validInvitation lets a node that was removed come back only by one that was made afterwards.
func (h *hubTx) validInvitation(peer, hash string, removed bool) (none Invitation, _ error) {
	made, open, err := invitations.Latest(h, h.key(hash))
	if err != nil {
		return none, err
	}
	left, _, err := members.Latest(h, h.key(peer))
	switch {
	case err != nil:
		return none, err
	case removed && (!open || made < left):
		return none, errRemoved
	case !open:
		return none, errSpent
	}
	i, err := invitations.At(h, made)
	if err == nil && time.Now().After(i.Expires) {
		err = errExpired
	}
	return i, err
}

// nameUnder lets a node with a reusable invitation name itself, but not as someone who is invited.
func (h *hubTx) nameUnder(i Invitation, m member, as string) (string, error) {
	if as == "" || m.Name != "" {
		return cmp.Or(m.Name, madeUpName(i.Name, m.Peer)), nil
	}
	as, err := invite.ParseMember(as)
	if err != nil {
		return "", refusal(err.Error())
	}
	all, err := table.Values(invitations.List(h, h.key("")))
	for _, other := range all {
		if !other.Reusable && strings.EqualFold(other.Name, as) {
			return "", refusal("the name " + as + " is kept for someone else")
		}
	}
	return as, err
}

// admitBySecret gives a pass to a member from before the network had a hub. Once the secret
// is closed, that takes having been seen while it was open.
func (h *hubTx) admitBySecret(peer string, proof []byte, secret invite.Secret) (m member, _ error) {
	if len(secret) == 0 || subtle.ConstantTimeCompare(proof, secret.Proof(peer, h.fleet.Hub)) != 1 {
		return m, errUnknown
	}
	if err := h.noteOnSecret(peer); err != nil {
		return m, err
	}
	m, err := present(h.View, h.fleet.ID, peer)
	if err != nil || m.Pass != nil {
		return m, err
	}
	return m, h.givePass(&m)
}

func (h *hubTx) givePass(m *member) (err error) {
	m.Pass, err = capsule.SignPass(capsule.Pass{Network: h.fleet.ID, Peer: m.Peer, ID: m.PassID}, h.issuer)
	if err != nil {
		return err
	}
	if err := h.save(*m); err != nil {
		return err
	}
	return h.announce(m.Name + " has joined")
}

// present returns the member that a peer is, or a refusal.
func present(v statecore.View, network, peer string) (member, error) {
	m, known, err := members.Get(v, key(network, peer))
	switch {
	case err != nil:
		return m, err
	case !known:
		return m, errUnknown
	case m.Removed:
		return m, errRemoved
	}
	return m, nil
}
