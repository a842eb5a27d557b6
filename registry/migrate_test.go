package registry

import (
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
)

func TestOwnCapsulesOfAnEarlierReleaseAreListedAsOwn(t *testing.T) {
	store := testkit.Store(t, t.TempDir())
	for cid, statuses := range map[string][]Status{
		"retracted": {Draft, Published, Revoked},
		"discarded": {Draft, Rejected},
		"adopted":   {Published, Enforced},
		"draft":     {Draft},
		"another's": {Enforced, Revoked},
	} {
		c := &record{Entry: Entry{CID: cid}}
		for _, c.Status = range statuses {
			if c.Status == Published {
				c.Copies = map[string]capsule.Digest{Public: {}}
			}
			// That release's move did no more than this.
			testkit.OK(store.Update(t.Context(), c.save))
		}
	}
	r := New(store, capsule.NewKey(), Policy{})
	testkit.OK(r.Maintain(t.Context()))

	for status, want := range map[Status][]string{
		Retracted: {"retracted"}, Discarded: {"discarded"}, Published: {"adopted"}, Draft: {"draft"}, Revoked: {"another's"},
		Enforced: nil, Rejected: nil,
	} {
		page, _, err := r.WithStatus(t.Context(), status, Bookmark{}, 10)
		testkit.OK(err)
		var got []string
		for _, e := range page {
			got = append(got, e.CID)
		}
		testkit.Equal(t, string(status), got, want)
	}

	before := testkit.Must(statecore.Read(t.Context(), store, head))
	testkit.OK(New(store, r.Key(), Policy{}).Maintain(t.Context()))
	testkit.Equal(t, "the ledger's head after another start", testkit.Must(statecore.Read(t.Context(), store, head)), before)
}
