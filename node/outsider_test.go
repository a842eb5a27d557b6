package node_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/libp2p/go-libp2p"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/registry"
)

const publicTopic = "/thymus/1/public"

// bareHost is libp2p with none of our code, on loopback.
func bareHost() host.Host {
	return testkit.Must(libp2p.New(libp2p.NoListenAddrs, libp2p.DisableMetrics(),
		libp2p.Transport(tcp.NewTCPTransport), libp2p.ResourceManager(&network.NullResourceManager{})))
}

func (m *member) info() peer.AddrInfo { return *testkit.Must(peer.AddrInfoFromString(m.addr)) }

// An eavesdropper knows a private network's ID, and notes every byte that it can get.
type eavesdropper struct {
	host.Host
	mu    sync.Mutex
	heard []byte
}

func (e *eavesdropper) note(data []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.heard = append(e.heard, data...)
}

func (e *eavesdropper) hasHeard(text string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return bytes.Contains(e.heard, []byte(text))
}

// listen subscribes to topics with stock gossipsub.
func (e *eavesdropper) listen(ctx context.Context, topics ...string) {
	router := testkit.Must(pubsub.NewGossipSub(ctx, e, pubsub.WithMessageSignaturePolicy(pubsub.StrictNoSign), pubsub.WithNoAuthor(),
		pubsub.WithMessageIdFn(func(m *pb.Message) string { digest := capsule.DigestOf(m.Data); return string(digest[:]) }),
		pubsub.WithAppSpecificRpcInspector(func(_ peer.ID, rpc *pubsub.RPC) error {
			for _, m := range rpc.Publish {
				e.note(m.Data)
			}
			return nil
		})))
	for _, name := range topics {
		testkit.Must(testkit.Must(router.Join(name)).Subscribe())
	}
}

func (e *eavesdropper) ask(ctx context.Context, m *member, id protocol.ID, message string) []byte {
	s, err := e.NewStream(ctx, m.info().ID, id)
	if err != nil {
		return nil
	}
	defer s.Close()
	_, _ = io.WriteString(s, message)
	_ = s.CloseWrite()
	answer, _ := io.ReadAll(s)
	e.note(answer)
	return answer
}

func TestANonMemberGetsNothing(t *testing.T) {
	t.Parallel()
	r, secret, ctx := newRig(t), invite.NewSecret(), t.Context()
	a := r.add(node.Config{DHT: true, Relay: true})
	b := r.add(node.Config{DHT: true}, a)
	// The outsider is a node too, in a network of the same name and another secret.
	outsider, members, name := r.add(node.Config{}, a, b), []*member{a, b}, "/thymus/1/"+secret.ID()
	outsider.join("acme", invite.NewSecret())
	each(members, func(m *member) { m.join("acme", secret) })

	spy := &eavesdropper{Host: bareHost()}
	defer spy.Close()
	spy.listen(ctx, publicTopic, name)
	proofs := make(chan []byte, 1)
	for _, id := range []string{name + "/sync", name + "/meshsub/1.2.0"} {
		// It poses as a member, and answers a proof with that same proof.
		spy.SetStreamHandler(protocol.ID(id), func(s network.Stream) {
			proof := make([]byte, 32)
			_, _ = io.ReadFull(s, proof)
			_, _ = s.Write(proof)
			rest, _ := io.ReadAll(s)
			if len(rest) > 0 {
				t.Errorf("a member went on to send %q", rest)
			}
			select {
			case proofs <- proof:
			default:
			}
		})
	}
	for _, m := range members {
		testkit.OK(spy.Connect(ctx, m.info()))
	}
	seenProof := <-proofs

	private, retracted := testkit.Variant(1, a.key), testkit.Variant(2, a.key)
	a.publish(private, "acme")
	r.await("the private capsules", []*member{b}, has(a.publish(retracted, "acme"), registry.Shadow))
	do(a, control.Revoke, control.Ref{CID: retracted.CID})
	do(b, control.Publish, do(b, control.Attest, control.Ref{CID: private.CID}))
	_, err := try(b, control.Publish, control.Ref{CID: private.CID})
	testkit.WantError(t, err, "only private networks have that capsule")
	r.await("all four documents", members, func(m *member) bool { return m.progress().Networks["acme"].Documents == 4 })

	// What is public does reach both, by gossip and by catch-up.
	var open []*capsule.Sealed
	r.await("public gossip", members[:1], func(*member) bool {
		open = append(open, testkit.Variant(10+len(open), a.key))
		a.publish(open[len(open)-1], registry.Public)
		return spy.hasHeard("payloadType")
	})
	r.await("the public capsules", []*member{outsider}, func(m *member) bool {
		return m.progress().Networks[registry.Public].Documents == len(open)
	})
	for _, m := range members {
		protocols := testkit.Must(spy.Peerstore().GetProtocols(m.info().ID))
		if !slices.Contains(protocols, protocol.ID(name+"/sync")) {
			t.Fatalf("a member speaks only %v", protocols)
		}
		for _, request := range []string{
			`{"list":[{"prefix":"","sum":"` + strings.Repeat("0", 32) + `"}]}`, `{"find":"` + private.CID + `"}`,
			fmt.Sprintf(`{"get":["%s"]}`, private.Label().Digest),
		} {
			for _, id := range protocols {
				for _, proof := range []string{"", rand.Text() + "123456", string(seenProof)} {
					if id == publicTopic+"/sync" && proof != "" {
						continue // it would be banned for the junk, and hear no more
					}
					if answer := spy.ask(ctx, m, id, proof+request+"\n"); strings.HasPrefix(string(id), name) && len(answer) > 0 {
						t.Errorf("%s answered %q", id, answer)
					}
				}
			}
		}
	}
	for _, hidden := range []*capsule.Sealed{private, retracted} {
		_, err := try(outsider, control.Fetch, control.FetchRequest{CID: hidden.CID})
		testkit.WantError(t, err, "not found")
		if spy.hasHeard(hidden.CID) || spy.hasHeard(hidden.Label().Digest.String()) || spy.hasHeard(string(hidden.Bytes)) {
			t.Errorf("%s was overheard", hidden.Capsule.Title)
		}
	}
	testkit.Equal(t, "the same requests find a public capsule", spy.hasHeard(open[0].CID), true)
	testkit.Equal(t, "the outsider's private documents", outsider.progress().Networks["acme"].Documents, 0)
	fetched := do(b, control.Fetch, control.FetchRequest{CID: private.CID, From: "acme"})
	testkit.Equal(t, "a member's answer to a member", fetched.CID, private.CID)
}

func TestLeavingAndANetworkOfTheSameName(t *testing.T) {
	t.Parallel()
	r, first, second := newRig(t), invite.NewSecret(), invite.NewSecret()
	a := r.add(node.Config{})
	b := r.add(node.Config{}, a)
	a.join("team", first)
	old := a.publish(testkit.Variant(1, a.key), "team")
	do(a, control.Leave, registry.Network{Name: "team"})
	each(r.nodes, func(m *member) { m.join("team", second) })
	r.await("the new capsule", []*member{b}, has(a.publish(testkit.Variant(2, a.key), "team"), registry.Shadow))
	r.await("the comparison", r.nodes, level(1))
	testkit.Equal(t, "the old network's capsule", b.status(old), "")
}
