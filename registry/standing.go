package registry

import (
	"cmp"
	"context"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// sightings has the capsules by fingerprint and CID.
const sightings table.Of[string] = "sighting"

// A Failure is the capsules that report one failure with one repair, and have one status.
type Failure struct {
	// Entry is that of the capsule whose rules are installed, or else of the first.
	Entry
	// Sightings counts the publishers that have reported it.
	Sightings int `json:"seen_by"`
	// Also lists the other capsules.
	Also []string `json:"also,omitempty"`
}

// Failures is [Registry.List] with each failure once.
func (r *Registry) Failures(ctx context.Context) ([]Failure, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Failure, error) {
		all, err := inOrderOfArrival(v)
		if err != nil {
			return nil, err
		}
		atGate, err := table.Values(installations.List(v, ""))
		if err != nil {
			return nil, err
		}
		installed := map[string]bool{}
		for _, s := range atGate {
			installed[s.CID] = true
		}
		type group struct {
			fingerprint, repair string
			status              Status
		}
		type sighting struct {
			group
			by capsule.ID
		}
		failures := []Failure{}
		place := map[group]int{}
		seen := map[sighting]bool{}
		for _, c := range all {
			g := group{c.Fingerprint, cmp.Or(c.RepairID, c.CID), c.Status}
			if c.Status == Draft || c.Status == Published {
				g.repair = c.CID // the operator acts on each of their own
			}
			i, known := place[g]
			switch {
			case !known:
				i = len(failures)
				place[g] = i
				failures = append(failures, Failure{Entry: c.Entry})
			case installed[c.CID]:
				failures[i].Also = append(failures[i].Also, failures[i].CID)
				failures[i].Entry = c.Entry
			default:
				failures[i].Also = append(failures[i].Also, c.CID)
			}
			if s := (sighting{g, c.Publisher}); !seen[s] {
				seen[s] = true
				failures[i].Sightings++
			}
		}
		return failures, nil
	})
}

type Standing struct {
	Entry
	// Networks names those that have it from here.
	Networks []string `json:"networks"`
	// Offered is set if any has had it, also one that the node has left.
	Offered bool `json:"offered"`
	// Own is set if it was drafted or published here.
	Own bool `json:"own"`
	// EnforcedIn is the capsule that enforces the same repair, if this one does not.
	EnforcedIn string `json:"enforced_in,omitempty"`
	// Attestations has the trusted ones first.
	Attestations []Attested `json:"attestations"`
	// Votes counts the trusted publishers that enforce it, of the Quorum that the policy asks for.
	Votes  int `json:"votes"`
	Quorum int `json:"quorum"`
	// Sightings are other capsules of the same failure.
	Sightings []Entry `json:"sightings"`
}

// IsDiscarded reports whether it is a draft that the operator has turned down.
func (s Standing) IsDiscarded() bool { return s.Own && s.Status == Rejected && !s.Offered }

// Standing gathers what is known of a capsule. Of strangers' attestations, and
// of sightings, it gives up to limit. With 0 that is 500.
func (r *Registry) Standing(ctx context.Context, cid string, limit int) (Standing, error) {
	limit = cmp.Or(limit, pageSize)
	return statecore.Read(ctx, r.store, func(v statecore.View) (Standing, error) {
		c, err := find(v, cid)
		if err != nil {
			return Standing{}, err
		}
		s := Standing{Entry: c.Entry, Quorum: r.policy.Quorum, Networks: []string{}, Sightings: []Entry{}}
		s.Offered, s.Own = len(c.Copies) > 0, c.Own || c.Status.isOwn()
		if s.EnforcedIn, err = enforcedTwin(v, c); err != nil {
			return s, err
		}
		all, err := joined(v)
		if err != nil {
			return s, err
		}
		for _, n := range holding(all, c.Copies) {
			s.Networks = append(s.Networks, n.Name)
		}
		others, err := table.Values(sightings.Page(v, pair(c.Fingerprint, ""), "", limit))
		if err != nil {
			return s, err
		}
		for _, cid := range others {
			other, err := find(v, cid)
			if err != nil {
				return s, err
			}
			if cid != c.CID {
				s.Sightings = append(s.Sightings, other.Entry)
			}
		}
		if s.Votes, err = r.votes(v, c.CID); err != nil {
			return s, err
		}
		s.Attestations, err = attestedOf(v, c.CID, limit)
		return s, err
	})
}

func attestedOf(v statecore.View, cid string, limit int) ([]Attested, error) {
	found := []Attested{}
	keys, err := trustedKeys.List(v, "")
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		a, attested, err := attestations.Get(v, pair(cid, key.Key))
		if err != nil {
			return nil, err
		}
		if attested && !key.Value.Retired {
			root, _, err := publishers.Get(v, string(key.Value.Root))
			if err != nil {
				return nil, err
			}
			a.Trusted, a.Name = true, root.Name
			found = append(found, a)
		}
	}
	trusted := slices.Clone(found)
	others, err := table.Values(attestations.Page(v, pair(cid, ""), "", limit))
	if err != nil {
		return nil, err
	}
	for _, a := range others {
		if !slices.ContainsFunc(trusted, func(t Attested) bool { return t.By == a.By }) {
			found = append(found, a)
		}
	}
	for i, a := range found {
		name, err := memberName(v, a.By)
		if err != nil {
			return nil, err
		}
		if name != "" {
			found[i].Name, found[i].Member = name, true
		}
	}
	return found, nil
}
