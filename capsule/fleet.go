package capsule

import (
	"errors"
	"slices"
)

const (
	kindPass   Kind = "pass"
	kindRoster Kind = "roster"
)

// A Pass says that a node belongs to a network. A hub signs one for each member, with its transport
// key. Signed by a publisher's key, and with no ID, it says that the node is that publisher's.
type Pass struct {
	Network string `json:"network"`
	Peer    string `json:"peer"`
	// ID is how a roster names the pass.
	ID string `json:"id,omitempty"`
}

type passPayload struct {
	statement
	Pass
}

func SignPass(p Pass, key *Key) ([]byte, error) {
	return signStatement(kindPass, passPayload{statementBy(key), p}, key)
}

// OpenPass verifies that a pass is for one peer in one network. It returns who
// has signed, which the caller has still to judge. Its errors are those of [Open].
func OpenPass(data []byte, network, peer string) (Pass, ID, error) {
	var p passPayload
	_, err := openStatement(kindPass, data, &p, func(Signed) error {
		if p.Network != network || p.Peer != peer {
			return errors.New("it is for another node or network")
		}
		return nil
	})
	return p.Pass, p.Publisher, err
}

// A Roster is a hub's word on its network. It takes the place of any with a lower serial.
type Roster struct {
	Network string `json:"network"`
	Serial  int64  `json:"serial"`
	// Removed has the IDs of the passes that no longer count, in order.
	Removed  []string  `json:"removed,omitempty"`
	Rollouts []Rollout `json:"rollouts,omitempty"`
}

// A Rollout keeps capsules in shadow on every member but some.
type Rollout struct {
	Capsules []string `json:"capsules"`
	// Enforcing has the IDs of those members' passes.
	Enforcing []string `json:"enforcing,omitempty"`
}

func (r *Roster) HasRemoved(pass string) bool {
	_, found := slices.BinarySearch(r.Removed, pass)
	return found
}

// Withheld returns the capsules that the holder of a pass is not to enforce yet.
func (r *Roster) Withheld(pass string) (cids []string) {
	for _, rollout := range r.Rollouts {
		if !slices.Contains(rollout.Enforcing, pass) {
			cids = append(cids, rollout.Capsules...)
		}
	}
	return cids
}

type rosterPayload struct {
	statement
	Roster
}

// SignRoster fails for one that members could not open.
func SignRoster(r Roster, key *Key) ([]byte, error) {
	r.Removed = slices.Compact(slices.Sorted(slices.Values(r.Removed)))
	data, err := signStatement(kindRoster, rosterPayload{statementBy(key), r}, key)
	if err != nil {
		return nil, err
	}
	_, err = OpenRoster(data, r.Network, key.ID())
	return data, err
}

// OpenRoster verifies that a roster is a hub's, for one network. Its errors are those of [Open].
func OpenRoster(data []byte, network string, hub ID) (Roster, error) {
	var p rosterPayload
	_, err := openStatement(kindRoster, data, &p, func(Signed) error {
		switch {
		case p.Publisher != hub || p.Network != network:
			return errors.New("it is another hub's, or another network's")
		case p.Serial < 1 || !slices.IsSorted(p.Removed):
			return errors.New("it must have a serial of at least 1, and its removals in order")
		}
		return nil
	})
	return p.Roster, err
}
