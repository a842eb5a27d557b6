package registry

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// An Attested stance is the latest that one node has taken on a capsule.
type Attested struct {
	By capsule.ID `json:"by"`
	capsule.Stance
	// Trusted and Name are this node's view of the signer, as of now.
	Trusted bool   `json:"trusted"`
	Name    string `json:"name,omitempty"`
	// Member is set, at a hub, if Name is a member's.
	Member bool `json:"member,omitempty"`
}

// attestations are by CID and signer.
const attestations table.Of[Attested] = "attestation"

// isVote reports whether a stance speaks for a capsule. A retest that passed says
// nothing of intent, and a node that only follows a quorum would be its echo.
func isVote(s capsule.Stance) bool {
	return s.Status == string(Enforced) && s.Basis != string(ByQuorum)
}

// replaces orders stances with no clock. Two of one serial come from a restored
// backup, and then the one that is no vote wins.
func replaces(s, old capsule.Stance) bool {
	if s.Serial == old.Serial && isVote(s) == isVote(old) {
		return fmt.Sprint(s) > fmt.Sprint(old)
	}
	return s.Serial > old.Serial || s.Serial == old.Serial && isVote(old)
}

// votes counts the trusted publishers that enforce a capsule. It asks after each
// of them, so strangers' attestations cost nothing and count for nothing.
func (r *Registry) votes(v statecore.View, cid string) (int, error) {
	if some, err := attestations.Page(v, pair(cid, ""), "", 1); len(some) == 0 || err != nil {
		return 0, err
	}
	all, err := trustedKeys.List(v, "")
	if err != nil {
		return 0, err
	}
	roots := map[capsule.ID]bool{}
	for _, each := range all {
		a, _, err := attestations.Get(v, pair(cid, each.Key))
		if err != nil {
			return 0, err
		}
		if isVote(a.Stance) && !each.Value.Retired && a.By != r.self() {
			roots[each.Value.Root] = true
		}
	}
	return len(roots), nil
}

// welcomesAttestation takes a second signature on trust only once, since anyone can add one.
func (r *Registry) welcomesAttestation(v statecore.View, l capsule.Label) (bool, error) {
	if _, trusted, err := r.trustOf(v, l.Signers[0], ""); !trusted || err != nil {
		return false, err
	}
	known, err := attestations.Has(v, pair(l.Subject, l.Signers[0]))
	return len(l.Signers) == 1 || !known, err
}

func (r *Registry) addAttestation(tx *statecore.Tx, a *capsule.Attestation, network string) error {
	c, err := lookUp(tx.View, a.Subject)
	if err != nil {
		return err
	}
	own := a.Publisher == r.self()
	if own && c != nil && network != "" && !slices.Contains(c.Told, network) {
		c.Told = append(c.Told, network)
		if err := c.save(tx); err != nil {
			return err
		}
	}
	key := pair(a.Subject, a.Publisher)
	old, _, err := attestations.Get(tx.View, key)
	if err != nil || !replaces(a.Stance, old.Stance) {
		return err
	}
	if err := attestations.Set(tx, key, Attested{By: a.Publisher, Stance: a.Stance}); err != nil {
		return err
	}
	if isVote(a.Stance) && !isVote(old.Stance) {
		if err := signed.Set(tx, pair(a.Publisher, a.Subject), a.Subject); err != nil {
			return err
		}
	}
	_, trusted, err := r.trustOf(tx.View, a.Publisher, "")
	if err != nil || c == nil || own {
		return err
	}
	if isConflict(a.Stance) && (slices.Contains(c.Signers, r.self()) || c.Status == Published) {
		if err := reportConflict(tx, c, a, trusted); err != nil {
			return err
		}
	}
	if !trusted {
		return nil
	}
	return r.review(tx, c)
}

// conflicts counts the reports on each of the node's own capsules.
const conflicts table.Of[int] = "conflicts"

// reportConflict tells of the first few, and then each time that they have doubled.
// A fleet's nodes are often strangers to their admin, and anyone can pose as one.
func reportConflict(tx *statecore.Tx, c *record, a *capsule.Attestation, trusted bool) error {
	const few = 8
	n, _, err := conflicts.Get(tx.View, c.CID)
	if err != nil {
		return err
	}
	n++
	if err := conflicts.Set(tx, c.CID, n); err != nil {
		return err
	}
	if !trusted && n > few && bits.OnesCount(uint(n)) > 1 {
		return nil
	}
	name, err := memberName(tx.View, a.Publisher)
	if err != nil {
		return err
	}
	return raise(tx, c, "conflict", fmt.Sprintf(
		"at %s it is %s, with the verdict %s; it hits %d or more runs that had not failed (report %d)",
		cmp.Or(name, a.Publisher.Short()), a.Status, a.Verdict, a.Conflicts, n))
}

// isConflict reports whether an admin's capsule is at odds with a node.
func isConflict(s capsule.Stance) bool {
	return s.Basis == string(ByAdmin) &&
		(s.Conflicts > 0 || s.Verdict == capsule.NeedsReview || s.Status == string(Rejected) || s.Status == string(Held))
}

// stance returns the node's last published stance on a capsule, and its present one.
func (r *Registry) stance(v statecore.View, c *record) (last, now capsule.Stance, _ error) {
	own, _, err := attestations.Get(v, pair(c.CID, r.self()))
	return own.Stance, capsule.Stance{
		Subject: c.CID, Serial: own.Serial, Status: string(c.Status), Verdict: c.Verdict, Basis: string(c.Basis), Counts: c.Retest.Counts,
	}, err
}

// attest publishes the node's stance where the capsule is, if that is due:
// because of the policy, to report a conflict, or to keep an earlier word true.
// Strangers' capsules get none unasked, or every node would multiply a flood.
func (r *Registry) attest(tx *statecore.Tx, c *record) error {
	if len(c.Copies)+len(c.Told) == 0 || c.Verdict == "" || c.Status == Revoked {
		return nil
	}
	last, now, err := r.stance(tx.View, c)
	if err != nil || now == last {
		return err
	}
	reported, err := r.isFleetAdmins(tx.View, c)
	if err != nil {
		return err
	}
	decided := c.Status == Enforced || c.Status == Held || c.Status == Rejected
	due := len(c.Told) > 0 || isConflict(now) && !reported || r.policy.Attest && decided && c.Basis != ""
	if len(r.policy.SignOff) > 0 {
		due = isVote(last) && !isVote(now) // taking a word back never waits for a signature
	}
	if !due {
		return nil
	}
	if c.Told, err = audience(tx.View, c); err != nil || len(c.Told) == 0 {
		return err
	}
	now.Serial++
	a, err := capsule.Attest(now, r.Key())
	if err != nil {
		return err
	}
	for _, network := range c.Told {
		if _, err := r.admit(tx, a, route{network: network, published: true}); err != nil {
			return err
		}
	}
	return nil
}

// audience returns the networks that have had the node's stance on a capsule, and those
// that have the capsule. A private node tells the public one only once its operator has.
func audience(v statecore.View, c *record) ([]string, error) {
	private, err := everPrivate(v)
	if err != nil {
		return nil, err
	}
	all := slices.Clone(c.Told)
	for network := range c.Copies {
		if network != Public || !private {
			all = append(all, network)
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// refuseStale keeps an attestation that waited for its sign-off from leaving once it is untrue.
func refuseStale(v statecore.View, a *capsule.Attestation) error {
	c, err := lookUp(v, a.Subject)
	if c != nil && string(c.Status) != a.Status {
		return fmt.Errorf("%w: the attestation says %s, and the capsule is now %s; attest it again", ErrUnfit, a.Status, c.Status)
	}
	return err
}

// Attestation signs the node's present stance on a capsule, for [Registry.Publish].
func (r *Registry) Attestation(ctx context.Context, cid string) (*capsule.Attestation, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (*capsule.Attestation, error) {
		c, err := find(v, cid)
		if err != nil {
			return nil, err
		}
		if c.Verdict == "" {
			return nil, fmt.Errorf("%w: it has not been retested yet", ErrUnfit)
		}
		if err := refuseRevoked(v, &c.Entry); err != nil {
			return nil, err
		}
		last, now, err := r.stance(v, c)
		if err != nil {
			return nil, err
		}
		if now != last {
			now.Serial++
		}
		return capsule.Attest(now, r.Key())
	})
}
