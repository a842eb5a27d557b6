package node_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/peerbook"
)

func TestAFloodedNodeGetsItsRoomBack(t *testing.T) {
	t.Parallel()
	for name, fix := range map[string]func(victim, flooder *member){
		"by blocking the peer": func(victim, flooder *member) {
			do(victim, control.AddPeer, peerbook.Peer{Addr: flooder.addr[strings.LastIndex(flooder.addr, "/")+1:], Blocked: true})
		},
		"by rejecting its capsules": func(victim, flooder *member) {
			flooder.stop()
			for _, e := range do(victim, control.Capsules, control.None{}) {
				do(victim, control.Reject, control.Ref{CID: e.CID})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			flooder, honest := r.add(node.Config{}), r.add(node.Config{})
			flooder.stock(20, func(int) *capsule.Key { return capsule.NewKey() })
			wanted := honest.publish(testkit.Variant(99, honest.key))

			// The first capsule fills a quota of one byte.
			victim := r.add(node.Config{Settings: immune.Settings{Policy: registry.Policy{StrangerBytes: 1}}}, flooder)
			r.await("the flood", []*member{victim}, func(m *member) bool {
				return m.progress().Behind == 0 && len(do(m, control.Capsules, control.None{})) > 0
			})
			do(victim, control.AddPeer, peerbook.Peer{Addr: honest.addr})
			r.await("a comparison with both", []*member{victim}, level(2))
			testkit.Equal(t, "the honest capsule, with no room", victim.status(wanted), "")

			fix(victim, flooder)
			r.await("what was passed over", []*member{victim}, has(wanted, registry.Shadow))
			unwanted := func(e registry.Entry) bool { return e.CID != wanted && e.Status != registry.Rejected }
			if slices.ContainsFunc(do(victim, control.Capsules, control.None{}), unwanted) {
				t.Error("a capsule of the flood is not rejected")
			}
		})
	}
}
