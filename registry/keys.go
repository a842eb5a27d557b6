package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

type rotation struct {
	CID       string     `json:"cid"`
	Successor capsule.ID `json:"successor"`
	Keeps     []string   `json:"keeps,omitempty"`
	Follows   string     `json:"follows,omitempty"`
	// Forked is set if the key has signed two. One may be a thief's, and with no
	// clock to say which, neither counts, and nor does the key.
	Forked bool `json:"forked,omitempty"`
}

const (
	// revocations are by what they revoke and who signed. They are kept even for
	// capsules not seen yet, which may come later.
	revocations table.Of[capsule.Label] = "revocation"
	rotations   table.Of[rotation]      = "rotation"
	// predecessors are the rotations that lead to a key, by that key and their CID.
	predecessors table.Of[capsule.Label] = "predecessor"
)

// revocationOf returns the revocation of a capsule or of its publisher's key.
func revocationOf(v statecore.View, e *Entry) (capsule.Label, bool, error) {
	l, found, err := revocations.Get(v, pair(e.CID, e.Publisher))
	if found || err != nil {
		return l, found, err
	}
	return revocations.Get(v, pair(e.Publisher, e.Publisher))
}

func revokedBecause(l capsule.Label) string {
	if isKey(l.Subject) {
		return "its publisher's key has been revoked"
	}
	return "its publisher has revoked it"
}

func isKey(subject string) bool { return strings.HasPrefix(subject, "did:") }

func refuseRevoked(v statecore.View, e *Entry) error {
	l, revoked, err := revocationOf(v, e)
	if revoked {
		return fmt.Errorf("%w: %s", ErrUnfit, revokedBecause(l))
	}
	return err
}

// applyRevocation ends a capsule that has been revoked, and reports whether it
// has been. The revocation goes wherever the capsule has gone.
func (r *Registry) applyRevocation(tx *statecore.Tx, c *record) (bool, error) {
	l, revoked, err := revocationOf(tx.View, &c.Entry)
	if !revoked || err != nil {
		return false, err
	}
	for network := range c.Copies {
		if err := offer(tx, network, l, true); err != nil {
			return true, err
		}
	}
	if err := withdraw(tx, c); err != nil {
		return true, err
	}
	return true, r.move(tx, c, Revoked, revokedBecause(l))
}

// enforcedFrom has the publishers of whom a capsule has been enforced. It counts towards
// [Registry.InterestVersion], as one may be a stranger whose revocation was passed over.
const enforcedFrom table.Of[bool] = "enforced-from"

// matters reports whether the word of any of some keys can change what is enforced here.
func (r *Registry) matters(v statecore.View, ids ...capsule.ID) (bool, error) {
	for _, id := range ids {
		if trusted, err := trustedKeys.Has(v, string(id)); trusted || err != nil {
			return trusted, err
		}
		if enforced, err := enforcedFrom.Has(v, string(id)); enforced || err != nil {
			return enforced, err
		}
	}
	return slices.Contains(ids, r.self()), nil
}

// interestInRevocation finds room for the first revocation of anything that is held or trusted here.
func (r *Registry) interestInRevocation(v statecore.View, l capsule.Label) (Interest, error) {
	by := l.Signers[0]
	if known, err := revocations.Has(v, pair(l.Subject, by)); known || err != nil {
		return Stranger, err
	}
	if trusted, err := trustedKeys.Has(v, string(by)); trusted || by == r.self() || err != nil {
		return Welcome, err
	}
	some, err := signed.Page(v, pair(by, ""), "", 1)
	if err != nil {
		return Stranger, err
	}
	c, err := lookUp(v, l.Subject)
	held := l.Subject == string(by) && len(some) > 0 || c != nil && c.Publisher == by
	if !held || err != nil {
		return Stranger, err
	}
	if matters, err := r.matters(v, by); matters || err != nil {
		return Welcome, err
	}
	return owed, nil
}

func (r *Registry) addRevocation(tx *statecore.Tx, rev *capsule.Revocation) error {
	key := pair(rev.Revokes, rev.Publisher)
	if known, err := revocations.Has(tx.View, key); known || err != nil {
		return err
	}
	if err := revocations.Set(tx, key, rev.Label()); err != nil {
		return err
	}
	if isKey(rev.Revokes) {
		return r.keyChanged(tx, "has been revoked, and with it all that it published", rev.Publisher)
	}
	c, err := lookUp(tx.View, rev.Revokes)
	if c != nil && c.Publisher == rev.Publisher {
		_, err = r.applyRevocation(tx, c)
	}
	return err
}

func welcomesRotation(v statecore.View, l capsule.Label) (bool, error) {
	for _, id := range l.Signers {
		if trusted, err := trustedKeys.Has(v, string(id)); trusted || err != nil {
			return trusted, err
		}
	}
	return false, nil
}

func (r *Registry) addRotation(tx *statecore.Tx, rot *capsule.Rotation) error {
	known, found, err := rotations.Get(tx.View, string(rot.Publisher))
	switch {
	case err != nil || known.CID == rot.CID || known.Forked:
		return err
	case found:
		if err := rotations.Set(tx, string(rot.Publisher), rotation{Forked: true}); err != nil {
			return err
		}
		return r.keyChanged(tx, "has named two successors, so it may be stolen; neither it nor they count any more", rot.Publisher)
	}
	known = rotation{CID: rot.CID, Successor: rot.Successor, Keeps: rot.Keeps, Follows: rot.Follows}
	if err := rotations.Set(tx, string(rot.Publisher), known); err != nil {
		return err
	}
	if err := predecessors.Set(tx, pair(rot.Successor, rot.CID), rot.Label()); err != nil {
		return err
	}
	return r.keyChanged(tx, "has been replaced by "+string(rot.Successor), rot.Publisher, rot.Successor)
}

// keyChanged acts on news of a key, and tells the operator if it or a related one matters here.
func (r *Registry) keyChanged(tx *statecore.Tx, news string, id capsule.ID, related ...capsule.ID) error {
	if err := sweep(tx, id); err != nil {
		return err
	}
	if matters, err := r.matters(tx.View, append(related, id)...); !matters || err != nil {
		return err
	}
	alert := alerts.Alert{Kind: "key", Severity: alerts.Warning, Publisher: id, Message: fmt.Sprintf("the key %s %s", id, news)}
	if err := alerts.Raise(tx, alert); err != nil {
		return err
	}
	return r.refreshTrustedKeys(tx)
}

// rotationsTo returns the rotations to a key that count. A retired key's word is
// not enough, so only the one that its own rotation names does.
func rotationsTo(v statecore.View, id capsule.ID) ([]table.Record[capsule.Label], error) {
	rotated, retired, err := rotations.Get(v, string(id))
	if err != nil || retired && rotated.Follows == "" {
		return nil, err
	}
	return predecessors.Page(v, pair(id, rotated.Follows), "", maxLineage)
}

// offerRotations sends along the rotations by which peers come to trust a key.
func offerRotations(tx *statecore.Tx, network string, id capsule.ID) error {
	for range maxLineage {
		earlier, err := table.Values(rotationsTo(tx.View, id))
		if len(earlier) == 0 || err != nil {
			return err
		}
		if err := offer(tx, network, earlier[0], true); err != nil {
			return err
		}
		id = capsule.ID(earlier[0].Subject)
	}
	return nil
}

// maxLineage is how many keys trust passes to from one.
const maxLineage = 64

// lineage returns the keys that share a key's trust, and whether each is retired:
// those that it was rotated to, and those rotated to them. Trust does not pass
// through a key that is revoked or forked.
func lineage(v statecore.View, id capsule.ID) (map[capsule.ID]bool, error) {
	line := map[capsule.ID]bool{}
	for queue := []capsule.ID{id}; len(queue) > 0 && len(line) < maxLineage; queue = queue[1:] {
		id := queue[0]
		if _, seen := line[id]; seen {
			continue
		}
		rotated, ended, err := fateOf(v, id)
		if err != nil {
			return nil, err
		}
		if ended {
			continue
		}
		line[id] = rotated.Successor != ""
		if line[id] {
			queue = append(queue, rotated.Successor)
		}
		earlier, err := rotationsTo(v, id)
		if err != nil {
			return nil, err
		}
		for _, l := range earlier {
			queue = append(queue, capsule.ID(l.Value.Subject))
		}
	}
	return line, nil
}

// fateOf returns a key's rotation, if any, and whether it has ended by being revoked or forked.
func fateOf(v statecore.View, id capsule.ID) (_ rotation, ended bool, _ error) {
	rotated, _, err := rotations.Get(v, string(id))
	if err != nil {
		return rotated, false, err
	}
	revoked, err := revocations.Has(v, pair(id, id))
	return rotated, revoked || rotated.Forked, err
}

type KeyState struct {
	Revoked   bool
	Successor capsule.ID // if it was rotated, once
	// Follows is the CID of the rotation that brought it in, if any.
	Follows string
	// Standing lists the capsules that it has signed and that are neither drafts nor revoked.
	Standing []string
}

func (r *Registry) KeyState(ctx context.Context, id capsule.ID) (KeyState, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (s KeyState, _ error) {
		rotated, ended, err := fateOf(v, id)
		if err != nil {
			return s, err
		}
		s.Successor, s.Revoked = rotated.Successor, ended
		earlier, err := rotationsTo(v, id)
		if err != nil {
			return s, err
		}
		if len(earlier) > 0 {
			s.Follows = strings.TrimPrefix(earlier[0].Key, pair(id, ""))
		}
		capsules, err := signedBy(v, id)
		for _, c := range capsules {
			if c.Status != Revoked && c.Status != Draft {
				s.Standing = append(s.Standing, c.CID)
			}
		}
		return s, err
	})
}
