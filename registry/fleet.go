package registry

import (
	"context"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// What a fleet needs of the registry. Members, reports and rollouts themselves are in package fleet.

// memberNames has, at a hub, the member that each key belongs to.
const memberNames table.Of[string] = "member-name"

// NameMember has a key's capsules and attestations shown under a member's name. It gives no trust.
func NameMember(tx *statecore.Tx, key capsule.ID, name string) error {
	if err := memberNames.Set(tx, string(key), name); err != nil {
		return err
	}
	published, err := signedBy(tx.View, key)
	if err != nil {
		return err
	}
	for _, c := range published {
		if c.Publisher != key {
			continue
		}
		c.Member = name
		if err := c.save(tx); err != nil {
			return err
		}
	}
	return nil
}

// MemberName returns the name that [NameMember] has given a key, or "".
func (r *Registry) MemberName(ctx context.Context, key capsule.ID) (string, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (string, error) { return memberName(v, key) })
}

func memberName(v statecore.View, key capsule.ID) (string, error) {
	name, _, err := memberNames.Get(v, string(key))
	return name, err
}

func signedBy(v statecore.View, key capsule.ID) ([]*record, error) {
	cids, err := table.Values(signed.List(v, pair(key, "")))
	if err != nil {
		return nil, err
	}
	all, err := lookUpAll(v, cids)
	return slices.DeleteFunc(all, func(c *record) bool { return !slices.Contains(c.Signers, key) }), err
}

// A Shared capsule is one that a network has, and how it stands here.
type Shared struct {
	Entry
	// AtGate is the capsule whose rules stand for it, which may be a duplicate.
	AtGate string
	// Replaces is the capsule that it supersedes, past any that are revoked.
	Replaces string
	// Waiting is set if only the daily limit keeps it in shadow, and Eased if it asks after a storm.
	Waiting, Eased bool
	// Counts are those of its latest retest.
	Counts capsule.Counts
}

// SharedBy returns a network's capsules that a key, or one linked to it by rotations, has signed and that are not revoked.
func SharedBy(v statecore.View, network string, key capsule.ID) (all []Shared, _ error) {
	line, err := lineage(v, key)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(line)) {
		capsules, err := signedBy(v, id)
		if err != nil {
			return nil, err
		}
		for _, c := range capsules {
			if _, has := c.Copies[network]; !has || c.Status == Revoked || seen[c.CID] {
				continue
			}
			seen[c.CID] = true
			s, err := c.shared(v)
			if err != nil {
				return nil, err
			}
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b Shared) int { return a.Received.Compare(b.Received) })
	return all, nil
}

func (c *record) shared(v statecore.View) (Shared, error) {
	installed, _, err := installations.Get(v, c.RepairID)
	if err != nil {
		return Shared{}, err
	}
	replaces, err := pastRevoked(v, c.Supersedes)
	if err != nil {
		return Shared{}, err
	}
	storm, _, err := storms.Get(v, c.RepairID)
	return Shared{
		Entry: c.Entry, Replaces: replaces, AtGate: installed.CID, Counts: c.Retest.Counts,
		Waiting: c.Status == Shadow && c.Deferred, Eased: c.Status == Enforced && storm.Eased,
	}, err
}

func pastRevoked(v statecore.View, cid string) (string, error) {
	for cid != "" {
		c, err := lookUp(v, cid)
		if err != nil || c == nil || c.Status != Revoked {
			return cid, err
		}
		cid = c.Supersedes
	}
	return "", nil
}

// Version grows whenever any capsule's entry changes.
func Version(v statecore.View) (int64, error) { return records.Version(v) }

// A withholding is the capsules that a network's admin has not yet rolled out to this node.
type withholding struct {
	Admin capsule.ID `json:"admin"`
	CIDs  []string   `json:"cids"`
}

// withholdings are by network.
const withholdings table.Of[withholding] = "withheld"

// Withhold keeps some of an admin's own capsules in shadow, in place of those of the last call for that network.
func Withhold(tx *statecore.Tx, network string, admin capsule.ID, cids []string) error {
	before, _, err := withholdings.Get(tx.View, network)
	if err != nil || before.Admin == admin && slices.Equal(before.CIDs, cids) {
		return err
	}
	if err := withholdings.Set(tx, network, withholding{admin, cids}); err != nil {
		return err
	}
	for _, cid := range slices.Concat(before.CIDs, cids) {
		known, err := records.Has(tx.View, cid)
		if known && slices.Contains(before.CIDs, cid) != slices.Contains(cids, cid) {
			err = enqueue(tx, cid, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isWithheld lets no admin hold back another publisher's capsule.
func isWithheld(v statecore.View, c *record) (bool, error) {
	all, err := table.Values(withholdings.List(v, ""))
	if err != nil {
		return false, err
	}
	for _, w := range all {
		if !slices.Contains(w.CIDs, c.CID) {
			continue
		}
		line, err := lineage(v, w.Admin)
		if _, own := line[c.Publisher]; own || err != nil {
			return own, err
		}
	}
	return false, nil
}

// fleetAdmin returns a voucher if it is an admin by a fleet's invitation, and else the zero value.
func fleetAdmin(v statecore.View, voucher string) (Publisher, error) {
	p, _, err := publishers.Get(v, voucher)
	if !p.Admin || !p.Fleet {
		return Publisher{}, err
	}
	return p, err
}

func (r *Registry) isFleetAdmins(v statecore.View, c *record) (bool, error) {
	by, err := r.vouch(v, &c.Entry)
	if err != nil {
		return false, err
	}
	admin, err := fleetAdmin(v, by.root)
	return admin.Fleet, err
}

// DailyLimit returns how many capsules a key may have enforced here in 24 hours.
func (r *Registry) DailyLimit(v statecore.View, key capsule.ID) (int, error) {
	trusted, _, err := trustedKeys.Get(v, string(key))
	if err != nil {
		return 0, err
	}
	return r.dailyLimit(v, string(trusted.Root))
}

func (r *Registry) dailyLimit(v statecore.View, voucher string) (int, error) {
	admin, err := fleetAdmin(v, voucher)
	return max(r.policy.DailyEnforcements, admin.DailyLimit), err
}
