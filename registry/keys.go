package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A rotation is what is known of a key's retirement.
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
		err = cmp.Or(err, offer(tx, network, l, true))
	}
	return true, cmp.Or(err, withdraw(tx, c), r.move(tx, c, Revoked, revokedBecause(l)))
}

// enforcedFrom has the publishers of whom a capsule has been enforced.
const enforcedFrom table.Of[bool] = "enforced-from"

// noteEnforced also changes the outlook, as the publisher may be a stranger whose
// revocation was passed over.
func noteEnforced(tx *statecore.Tx, c *record, from Status) error {
	if c.Status != Enforced || from == Enforced {
		return nil
	}
	return enforcedFrom.Set(tx, string(c.Publisher), true)
}

// matters reports whether a key's word can change what is enforced here.
func (r *Registry) matters(v statecore.View, id capsule.ID) (bool, error) {
	trusted, trustErr := voices.Has(v, string(id))
	enforced, err := enforcedFrom.Has(v, string(id))
	return trusted || enforced || id == r.self(), cmp.Or(err, trustErr)
}

// weighRevocation finds room for the first revocation of anything that is held or trusted here.
func (r *Registry) weighRevocation(v statecore.View, l capsule.Label) (Interest, error) {
	by := l.Signers[0]
	if known, err := revocations.Has(v, pair(l.Subject, by)); known || err != nil {
		return Stranger, err
	}
	some, signedErr := signed.Page(v, pair(by, ""), "", 1)
	trusted, trustErr := voices.Has(v, string(by))
	matters, mattersErr := r.matters(v, by)
	c, err := lookUp(v, l.Subject)
	held := l.Subject == string(by) && len(some) > 0 || c != nil && c.Publisher == by
	err = cmp.Or(err, signedErr, trustErr, mattersErr)
	switch {
	case trusted || by == r.self() || held && matters:
		return Welcome, err
	case held:
		return owed, err
	}
	return Stranger, err
}

func (r *Registry) addRevocation(tx *statecore.Tx, rev *capsule.Revocation) error {
	key := pair(rev.Revokes, rev.Publisher)
	if known, err := revocations.Has(tx.View, key); known || err != nil {
		return err
	} else if err := revocations.Set(tx, key, rev.Label()); err != nil {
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
		if trusted, err := voices.Has(v, string(id)); trusted || err != nil {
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
		return cmp.Or(rotations.Set(tx, string(rot.Publisher), rotation{Forked: true}),
			r.keyChanged(tx, "has named two successors, so it may be stolen; neither it nor they count any more", rot.Publisher))
	}
	return cmp.Or(
		rotations.Set(tx, string(rot.Publisher), rotation{CID: rot.CID, Successor: rot.Successor, Keeps: rot.Keeps, Follows: rot.Follows}),
		predecessors.Set(tx, pair(rot.Successor, rot.CID), rot.Label()),
		r.keyChanged(tx, "has been replaced by "+string(rot.Successor), rot.Publisher, rot.Successor))
}

// keyChanged acts on news of a key, and tells the operator if it or a related one matters here.
func (r *Registry) keyChanged(tx *statecore.Tx, news string, id capsule.ID, related ...capsule.ID) error {
	matters, err := false, sweep(tx, id)
	for _, each := range append(related, id) {
		this, mattersErr := r.matters(tx.View, each)
		matters, err = matters || this, cmp.Or(err, mattersErr)
	}
	if err != nil || !matters {
		return err
	}
	return cmp.Or(alerts.Raise(tx, alerts.Alert{Kind: "key", Severity: alerts.Warning, Publisher: id, Message: fmt.Sprintf("the key %s %s", id, news)}), r.hearVoices(tx))
}

// forebears returns the rotations to a key that count. A retired key's word is
// not enough, so only the one that its own rotation names does.
func forebears(v statecore.View, id capsule.ID) ([]table.Record[capsule.Label], error) {
	rotated, retired, err := rotations.Get(v, string(id))
	if err != nil || retired && rotated.Follows == "" {
		return nil, err
	}
	return predecessors.Page(v, pair(id, rotated.Follows), "", maxLineage)
}

// offerForebears sends along the rotations by which peers come to trust a key.
func offerForebears(tx *statecore.Tx, network string, id capsule.ID) error {
	for range maxLineage {
		earlier, err := table.Values(forebears(tx.View, id))
		if len(earlier) == 0 || err != nil {
			return err
		} else if err := offer(tx, network, earlier[0], true); err != nil {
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
		revoked, revokedErr := revocations.Has(v, pair(id, id))
		rotated, retired, rotatedErr := rotations.Get(v, string(id))
		earlier, err := forebears(v, id)
		if err = cmp.Or(err, revokedErr, rotatedErr); err != nil {
			return nil, err
		} else if revoked || rotated.Forked {
			continue
		}
		line[id] = retired
		if retired {
			queue = append(queue, rotated.Successor)
		}
		for _, l := range earlier {
			queue = append(queue, capsule.ID(l.Value.Subject))
		}
	}
	return line, nil
}

// A KeyState is what has become of a key.
type KeyState struct {
	Revoked   bool
	Successor capsule.ID // if it was rotated, once
	// Follows is the CID of the rotation that brought it in, if any.
	Follows string
	// Standing lists the capsules that it has signed and that are neither drafts nor revoked.
	Standing []string
}

// KeyState returns what is known of a key.
func (r *Registry) KeyState(ctx context.Context, id capsule.ID) (KeyState, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (s KeyState, _ error) {
		rotated, _, rotatedErr := rotations.Get(v, string(id))
		revoked, revokedErr := revocations.Has(v, pair(id, id))
		cids, err := table.Values(signed.List(v, pair(id, "")))
		earlier, earlierErr := forebears(v, id)
		if len(earlier) > 0 {
			s.Follows = strings.TrimPrefix(earlier[0].Key, pair(id, ""))
		}
		s.Successor, s.Revoked = rotated.Successor, revoked || rotated.Forked
		for _, cid := range cids {
			if c, err := lookUp(v, cid); err != nil {
				return s, err
			} else if c != nil && c.Status != Revoked && c.Status != Draft && slices.Contains(c.Signers, id) {
				s.Standing = append(s.Standing, cid)
			}
		}
		return s, cmp.Or(err, rotatedErr, revokedErr, earlierErr)
	})
}
