package node_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/peerbook"
)

// A churn is a rig whose nodes publish and retract while a third of them come and go.
type churn struct {
	*rig
	flaky     []*member
	published map[string]*member
	order     []string
	revoked   map[string]bool
	restarts  int
}

// round has nodes publish and retract, also those that are stopped.
func (c *churn) round() {
	toggled := c.some(len(c.flaky)/2, c.flaky)
	for _, m := range toggled {
		if m.close == nil {
			c.restarts++
		}
	}
	each(toggled, func(m *member) {
		if m.close == nil {
			m.start()
		} else {
			m.stop()
		}
	})
	for _, m := range c.some(4, c.nodes) {
		cid := m.publish(testkit.Variant(len(c.order), m.key))
		c.published[cid], c.order = m, append(c.order, cid)
	}
	if cid := c.order[c.IntN(len(c.order))]; !c.revoked[cid] {
		c.revoked[cid] = do(c.published[cid], control.Revoke, control.Ref{CID: cid}).Status == registry.Revoked
	}
}

// cut has each node of one half refuse those of the other, or undoes that.
func (c *churn) cut(op control.Op[peerbook.Peer, peerbook.Peer], halves [2][]*member) {
	for i, half := range halves {
		each(half, func(m *member) {
			for _, other := range halves[1-i] {
				if slices.Contains(m.config.Peers, other.addr) {
					do(m, op, peerbook.Peer{Addr: other.addr[strings.LastIndex(other.addr, "/")+1:], Blocked: true})
				}
			}
		})
	}
}

func TestFiftyNodesConvergeAfterRestartsAndAPartition(t *testing.T) {
	const nodes = 50
	c := &churn{rig: newRig(t), published: map[string]*member{}, revoked: map[string]bool{}}
	c.grow(nodes, 3, node.Config{})
	c.flaky = c.some(17, c.nodes)
	steady := slices.DeleteFunc(slices.Clone(c.nodes), func(m *member) bool { return slices.Contains(c.flaky, m) })
	for range 2 {
		c.round()
	}

	shuffled := c.some(nodes, c.nodes)
	halves := [2][]*member{shuffled[:nodes/2], shuffled[nodes/2:]}
	c.cut(control.AddPeer, halves)
	c.await("the partition", steady, func(m *member) bool {
		return !slices.ContainsFunc(c.nodes, func(other *member) bool {
			connected := slices.ContainsFunc(m.progress().Peers, func(p control.PeerState) bool {
				return strings.HasSuffix(other.addr, p.ID)
			})
			return slices.Contains(halves[0], m) != slices.Contains(halves[0], other) && connected
		})
	})
	before := len(c.order)
	for range 4 {
		c.round()
	}
	for _, cid := range c.order[before:] {
		for _, m := range steady {
			if slices.Contains(halves[0], m) != slices.Contains(halves[0], c.published[cid]) && m.status(cid) != "" {
				t.Fatal("a capsule crossed the partition")
			}
		}
	}

	c.cut(control.RemovePeer, halves)
	c.round()
	for _, m := range c.flaky {
		if m.close == nil {
			c.restarts++
		}
	}
	each(c.flaky, (*member).start)
	// A capsule that was retracted before it left stays with its publisher.
	least := len(c.order)
	var first control.NetworkProgress
	took := c.await("convergence", c.nodes[:1], func(m *member) bool {
		first = m.progress().Networks[registry.Public]
		return first.Documents >= least && !slices.ContainsFunc(c.nodes, func(other *member) bool {
			return other.progress().Networks[registry.Public].Sum != first.Sum
		})
	})
	for i, m := range c.nodes {
		statuses := map[string]registry.Status{}
		for _, e := range do(m, control.Capsules, control.None{}) {
			statuses[e.CID] = e.Status
		}
		for _, cid := range c.order {
			status := statuses[cid]
			if c.revoked[cid] && status != registry.Revoked && status != "" ||
				!c.revoked[cid] && (status == "" || status == registry.Revoked) {
				t.Errorf("node %d has %s as %q, and it was revoked: %t", i, cid, status, c.revoked[cid])
			}
		}
	}
	var revocations int
	for _, envelope := range do(c.nodes[0], control.Offered, control.Selection{}).Envelopes {
		if testkit.Must(capsule.Peek(envelope)).Kind == capsule.KindRevocation {
			revocations++
		}
	}
	testkit.Equal(t, "revocations", revocations, len(c.revoked))
	t.Logf("%d capsules, %d revocations and %d restarts; all had the same %d documents %s after the last start",
		len(c.order), revocations, c.restarts, first.Documents, took.Round(10*time.Millisecond))
}

// stock gives a node capsules to offer.
func (m *member) stock(n int, key func(int) *capsule.Key) {
	for from := 0; from < n; from += 500 {
		batch := control.Delivery{To: registry.Public}
		for i := from; i < min(n, from+500); i++ {
			batch.Envelopes = append(batch.Envelopes, testkit.Variant(i, key(i)).Bytes)
		}
		do(m, control.Deliver, batch)
	}
}

func TestANewNodeCatchesUpAndShowsHowFar(t *testing.T) {
	t.Parallel()
	const capsules = 300
	r := newRig(t)
	old := r.add(node.Config{})
	old.stock(capsules, func(int) *capsule.Key { return capsule.NewKey() })
	fresh, partway := r.add(node.Config{}, old), false
	r.await("catching up", r.nodes[1:], func(m *member) bool {
		p := m.progress()
		partway = partway || p.Behind > 0 && p.Fetched > 0
		return p.Networks[registry.Public].Documents == capsules && p.Fetched >= capsules
	})
	testkit.Equal(t, "fetched, listed, and seen partway",
		[]any{fresh.progress().Fetched, len(do(fresh, control.Capsules, control.None{})), partway}, []any{capsules, capsules, true})
}

// BenchmarkCatchUp gives the time for a new node to have 10,000 capsules, and
// then to have retested them, beside the time to verify them and no more.
func BenchmarkCatchUp(b *testing.B) {
	const capsules = 10_000
	r, key := newRig(b), capsule.NewKey()
	r.apart = true
	old := r.add(node.Config{})
	old.stock(capsules, func(int) *capsule.Key { return key })
	retested := func(m *member) bool {
		time.Sleep(2 * time.Second) // listing them is work too
		return !slices.ContainsFunc(do(m, control.Capsules, control.None{}), func(e registry.Entry) bool {
			return e.Status == registry.Pending
		})
	}
	r.await("the first node's retests", r.nodes, retested)
	envelope, started := testkit.Variant(0, key).Bytes, time.Now()
	for range capsules {
		testkit.Must(capsule.Open(envelope))
	}
	bare := time.Since(started)
	for _, trusted := range []bool{true, false} {
		b.Run(fmt.Sprint("trusted=", trusted), func(b *testing.B) {
			for b.Loop() {
				fresh := r.add(node.Config{})
				if trusted {
					fresh.trust(key)
				}
				do(fresh, control.AddPeer, peerbook.Peer{Addr: old.addr})
				took := r.await("catching up", []*member{fresh}, func(m *member) bool {
					return m.progress().Networks[registry.Public].Documents == capsules
				})
				b.ReportMetric(took.Seconds(), "s-to-fetch")
				b.ReportMetric(float64(took)/float64(bare), "x-verifying")
				b.ReportMetric((took + r.await("retests", []*member{fresh}, retested)).Seconds(), "s-to-retest")
				fresh.stop()
				b.ReportMetric(float64(fresh.disk())/(1<<20), "MiB-on-disk")
			}
		})
	}
}

func TestAWayRoundARelayThatHasNoRoom(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	full := r.add(node.Config{Settings: immune.Settings{Policy: registry.Policy{StrangerBytes: 1}}})
	full.stock(1, func(int) *capsule.Key { return capsule.NewKey() })
	a, b := r.add(node.Config{}, full), r.add(node.Config{}, full)
	// Gossip alone can do this, and only once the mesh has formed.
	var sent []string
	r.await("a capsule that was passed on unkept", []*member{b}, func(*member) bool {
		sent = append(sent, a.publish(testkit.Variant(1+len(sent), a.key)))
		return slices.ContainsFunc(sent, func(cid string) bool { return b.status(cid) != "" })
	})
	testkit.Equal(t, "capsules at the relay", len(do(full, control.Capsules, control.None{})), 1)
}

func TestSavedPeersAreDialledAgainAndCanBeDropped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	a, b := r.add(node.Config{}), r.add(node.Config{})
	do(b, control.AddPeer, peerbook.Peer{Addr: a.addr})
	r.await("the link", r.nodes, level(1))
	each(r.nodes, (*member).stop)
	cid := a.publish(testkit.Variant(1, a.key))
	b.start()
	testkit.Equal(t, "the peer", do(b, control.Peers, control.None{})[0].State, control.Away)
	a.start()
	r.await("the capsule", []*member{b}, has(cid, registry.Shadow))
	do(b, control.RemovePeer, peerbook.Peer{Addr: a.addr})
	r.await("the parting", r.nodes, level(0))
}

func TestTheDHTFindsPeersOnlyForThoseThatAsk(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	hub := r.add(node.Config{DHT: true})
	a, b, shy := r.add(node.Config{DHT: true}, hub), r.add(node.Config{DHT: true}, hub), r.add(node.Config{}, hub)
	r.await("each other", []*member{a, b}, level(2))
	r.await("the hub alone, at a node with no DHT", []*member{shy}, level(1))
	hub.stop()
	r.await("the capsule", []*member{b}, has(a.publish(testkit.Variant(1, a.key)), registry.Shadow))
}

func TestBadAddresses(t *testing.T) {
	taken, _, _ := strings.Cut(newRig(t).add(node.Config{}).addr, "/p2p/")
	for want, c := range map[string]node.Config{
		"address already in use": {P2P: []string{taken}},
		"write it like":          {P2P: []string{"localhost:4701"}},
		"thymus id":              {Peers: []string{"/ip4/127.0.0.1/tcp/1"}},
		`"relay"`:                {Relays: []string{"relay"}},
	} {
		c.Dir, c.Listen = t.TempDir(), "127.0.0.1:0"
		_, err := node.Start(t.Context(), c)
		testkit.WantError(t, err, want)
	}
}
