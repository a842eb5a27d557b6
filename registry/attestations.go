package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
)

// An Attested stance is the latest that one node has taken on a capsule.
type Attested struct {
	By capsule.ID `json:"by"`
	capsule.Stance
	// Trusted and Name are this node's view of the signer, as of now.
	Trusted bool   `json:"trusted"`
	Name    string `json:"name,omitempty"`
}

// attestations are by CID and signer.
const attestations statecore.Table[Attested] = "attestation"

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
	all, err := voices.List(v, "")
	roots := map[capsule.ID]bool{}
	for _, each := range all {
		a, _, getErr := attestations.Get(v, pair(cid, each.Key))
		if err = cmp.Or(err, getErr); isVote(a.Stance) && !each.Value.Retired && a.By != r.self() {
			roots[each.Value.Root] = true
		}
	}
	return len(roots), err
}

// welcomesAttestation takes a second signature on trust only once, since anyone can add one.
func (r *Registry) welcomesAttestation(v statecore.View, l capsule.Label) (bool, error) {
	_, heard, voiceErr := r.voiceOf(v, l.Signers[0], "")
	known, err := attestations.Has(v, pair(l.Subject, l.Signers[0]))
	return heard && (len(l.Signers) == 1 || !known), cmp.Or(err, voiceErr)
}

func (r *Registry) addAttestation(tx *statecore.Tx, a *capsule.Attestation) error {
	key := pair(a.Subject, a.Publisher)
	old, _, err := attestations.Get(tx.View, key)
	if err != nil || !replaces(a.Stance, old.Stance) {
		return err
	}
	err = attestations.Set(tx, key, Attested{By: a.Publisher, Stance: a.Stance})
	if isVote(a.Stance) && !isVote(old.Stance) {
		err = cmp.Or(err, signed.Set(tx, pair(a.Publisher, a.Subject), a.Subject))
	}
	c, findErr := lookUp(tx.View, a.Subject)
	_, trusted, voiceErr := r.voiceOf(tx.View, a.Publisher, "")
	if err = cmp.Or(err, findErr, voiceErr); err != nil || c == nil {
		return err
	} else if a.Publisher == r.self() {
		c.Attested = true
		return c.save(tx)
	}
	if slices.Contains(c.Signers, r.self()) && isConflict(a.Stance) && (trusted || r.strangerAlerts.Allow()) {
		err = raise(tx, c, "conflict", fmt.Sprintf("at %s it is %s, with the verdict %s; it hits %d or more runs that had not failed",
			a.Publisher.Short(), a.Status, a.Verdict, a.Conflicts))
	}
	if trusted {
		err = cmp.Or(err, r.review(tx, c))
	}
	return err
}

// isConflict reports whether an admin's capsule is at odds with a node.
func isConflict(s capsule.Stance) bool {
	return s.Basis == string(ByAdmin) && (s.Conflicts > 0 || s.Verdict == capsule.NeedsReview || s.Status == string(Rejected) || s.Status == string(Held))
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
	if len(c.Copies) == 0 || c.Verdict == "" || c.Status == Revoked {
		return nil
	}
	last, now, err := r.stance(tx.View, c)
	if err != nil || now == last {
		return err
	}
	decided := c.Status == Enforced || c.Status == Held || c.Status == Rejected
	due := c.Attested || isConflict(now) || r.policy.Attest && decided && c.Basis != ""
	if len(r.policy.SignOff) > 0 {
		due = isVote(last) && !isVote(now) // taking a word back never waits for a signature
	}
	if !due {
		return nil
	}
	now.Serial, c.Attested = now.Serial+1, true
	a, err := capsule.Attest(now, r.Key())
	for network := range c.Copies {
		if err == nil {
			_, err = r.admit(tx, a, route{network: network, published: true})
		}
	}
	return err
}

// Attestation signs the node's present stance on a capsule, for [Registry.Publish].
func (r *Registry) Attestation(ctx context.Context, cid string) (*capsule.Attestation, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (*capsule.Attestation, error) {
		c, err := find(v, cid)
		if err != nil {
			return nil, err
		} else if c.Verdict == "" {
			return nil, fmt.Errorf("%w: it has not been retested yet", ErrUnfit)
		}
		last, now, err := r.stance(v, c)
		if err = cmp.Or(err, refuseRevoked(v, &c.Entry)); err != nil {
			return nil, err
		} else if now != last {
			now.Serial++
		}
		return capsule.Attest(now, r.Key())
	})
}
