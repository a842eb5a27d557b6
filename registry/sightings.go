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
		all, listErr := inOrderOfArrival(v)
		taken, err := table.Values(seats.List(v, ""))
		seated := map[string]bool{}
		for _, s := range taken {
			seated[s.CID] = true
		}
		type group struct {
			fingerprint, remedy string
			status              Status
		}
		type sighting struct {
			group
			by capsule.ID
		}
		failures, place, seen := []Failure{}, map[group]int{}, map[sighting]bool{}
		for _, c := range all {
			g := group{c.Fingerprint, cmp.Or(c.Remedy, c.CID), c.Status}
			if c.Status == Draft || c.Status == Published {
				g.remedy = c.CID // the operator acts on each of their own
			}
			i, known := place[g]
			switch {
			case !known:
				i, place[g], failures = len(failures), len(failures), append(failures, Failure{Entry: c.Entry})
			case seated[c.CID]:
				failures[i].Entry, failures[i].Also = c.Entry, append(failures[i].Also, failures[i].CID)
			default:
				failures[i].Also = append(failures[i].Also, c.CID)
			}
			if s := (sighting{g, c.Publisher}); !seen[s] {
				seen[s] = true
				failures[i].Sightings++
			}
		}
		return failures, cmp.Or(err, listErr)
	})
}

// A Standing is where a capsule stands here and elsewhere.
type Standing struct {
	Entry
	// Networks names those that have it from here.
	Networks []string `json:"networks"`
	// Attestations has the trusted ones first.
	Attestations []Attested `json:"attestations"`
	// Votes counts the trusted publishers that enforce it, of the Quorum that the policy asks for.
	Votes  int `json:"votes"`
	Quorum int `json:"quorum"`
	// Sightings are other capsules of the same failure.
	Sightings []Entry `json:"sightings"`
}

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
		all, joinedErr := joined(v)
		for _, n := range all {
			if _, offered := c.Copies[n.ID]; offered {
				s.Networks = append(s.Networks, n.Name)
			}
		}
		others, err := table.Values(sightings.Page(v, pair(c.Fingerprint, ""), "", limit))
		for _, cid := range others {
			other, findErr := find(v, cid)
			err = cmp.Or(err, findErr)
			if findErr == nil && cid != c.CID {
				s.Sightings = append(s.Sightings, other.Entry)
			}
		}
		var votesErr, attestedErr error
		s.Votes, votesErr = r.votes(v, c.CID)
		s.Attestations, attestedErr = attestedOf(v, c.CID, limit)
		return s, cmp.Or(err, joinedErr, votesErr, attestedErr)
	})
}

func attestedOf(v statecore.View, cid string, limit int) ([]Attested, error) {
	found := []Attested{}
	speakers, err := voices.List(v, "")
	for _, speaker := range speakers {
		a, attested, getErr := attestations.Get(v, pair(cid, speaker.Key))
		root, _, rootErr := publishers.Get(v, string(speaker.Value.Root))
		err = cmp.Or(err, getErr, rootErr)
		if attested && !speaker.Value.Retired {
			a.Trusted, a.Name = true, root.Name
			found = append(found, a)
		}
	}
	trusted := slices.Clone(found)
	others, pageErr := table.Values(attestations.Page(v, pair(cid, ""), "", limit))
	for _, a := range others {
		if !slices.ContainsFunc(trusted, func(t Attested) bool { return t.By == a.By }) {
			found = append(found, a)
		}
	}
	return found, cmp.Or(err, pageErr)
}
