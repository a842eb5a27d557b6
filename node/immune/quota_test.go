package immune_test

import (
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/peerbook"
	"github.com/thymus-network/thymus/statecore"
)

func crampedPeer(t *testing.T) *peer {
	t.Parallel()
	return newPeer(t, immune.Settings{Policy: registry.Policy{StrangerBytes: 600 << 10, StrangerRules: 5}}, testkit.HealthyRefunds(10)...)
}

// fill has a peer bring one key's capsules until there is no room, and returns those that were kept.
func (p *peer) fill(from string, key *capsule.Key) (kept []*capsule.Sealed) {
	for {
		s := testkit.Variant(len(kept), key)
		if testkit.Must(p.Registry.Take(p.t.Context(), registry.Public, from, s)).NoRoom > 0 {
			return kept
		}
		kept = append(kept, s)
	}
}

func (p *peer) block(id string) {
	testkit.OK(p.Store.Update(p.t.Context(), func(tx *statecore.Tx) error {
		return peerbook.Add(tx, peerbook.Peer{Addr: id, Blocked: true})
	}))
}

func TestBlockingAPeerFreesWhatItBroughtAndNoMore(t *testing.T) {
	p, ctx := crampedPeer(t).trust(friend), t.Context()
	honest, adopted := testkit.Variant(1000, capsule.NewKey()), testkit.Variant(1001, capsule.NewKey())
	testkit.Must(p.Registry.Take(ctx, registry.Public, "neighbour", honest))
	testkit.Must(p.Registry.Take(ctx, registry.Public, "flooder", fromFriend, adopted))
	testkit.OK(p.Settle(ctx))
	testkit.Must(p.Registry.Adopt(ctx, adopted.CID, false))
	flood := p.fill("flooder", capsule.NewKey())
	testkit.OK(p.Settle(ctx))
	if told := p.alertsOf("quota")[0].Message; !strings.HasSuffix(told, "thymus peer block flooder") {
		t.Errorf("the alert says %q", told)
	}

	p.block("flooder")
	p.restart()
	testkit.OK(p.Settle(ctx))
	testkit.Equal(t, "statuses", p.tally(),
		map[registry.Status]int{registry.Enforced: 2, registry.Shadow: 1, registry.Rejected: len(flood)})
	testkit.Equal(t, "rules", len(p.installed()), 3)

	// What the block has freed is not freed again.
	testkit.Must(p.Registry.Reject(ctx, flood[0].CID))
	testkit.Equal(t, "room, in capsules", len(p.fill("another", capsule.NewKey())), len(flood))
}

func TestABlockEndsRetestsThatWaitOrRun(t *testing.T) {
	p, ctx, key := crampedPeer(t), t.Context(), capsule.NewKey()
	flood := p.fill("flooder", key)
	job := testkit.Must(statecore.Read(ctx, p.Store, func(v statecore.View) (registry.Job, error) {
		return p.Registry.Begin(v, flood[0].CID)
	}))
	p.block("flooder")
	testkit.OK(p.Settle(ctx))
	testkit.Must(p.Registry.Conclude(ctx, job, &capsule.Report{Verdict: capsule.Passed}))
	testkit.Equal(t, "statuses", p.tally(), map[registry.Status]int{registry.Rejected: len(flood)})
	testkit.Equal(t, "the last one's verdict", p.entry(flood[len(flood)-1].CID).Verdict, "")

	testkit.OK(p.trust(key).Settle(ctx))
	testkit.Equal(t, "rejected, once their publisher is trusted", p.tally()[registry.Rejected], 0)
}

func TestOnlyTheOperatorFreesACapsulesRoom(t *testing.T) {
	p, ctx, key := crampedPeer(t), t.Context(), capsule.NewKey()
	flood := p.fill("flooder", key)
	room := func() int { return len(p.fill("another", capsule.NewKey())) }

	p.take(testkit.Must(capsule.Revoke(flood[0].CID, key)))
	testkit.OK(p.Settle(ctx))
	testkit.Equal(t, "room after a revocation and the retests", room(), 0)

	for range 2 {
		for _, s := range flood[1:4] {
			testkit.Must(p.Registry.Reject(ctx, s.CID))
		}
	}
	testkit.Equal(t, "room after three are rejected, twice", room(), 3)

	testkit.OK(p.trust(key).Settle(ctx))
	testkit.Equal(t, "room after their publisher is trusted", room(), len(flood)-4)
}
