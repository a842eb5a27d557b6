package gossip_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/internal/gossip"
)

// A member notes all that reaches it. It finds invalid what starts with "bad",
// and fails to store what starts with "full".
type member struct {
	*gossip.Network
	mu   sync.Mutex
	seen []string
}

func join(t *testing.T, key []byte, listen string, peers ...string) *member {
	m := new(member)
	m.Network = testkit.Must(gossip.Join(gossip.Config{
		Key: key, Listen: []string{listen}, Peers: peers, Log: slog.New(slog.DiscardHandler),
		Receive: func(_ context.Context, _ gossip.Kind, envelope []byte) error {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.seen = append(m.seen, string(envelope))
			return map[string]error{"bad": capsule.ErrInvalid, "full": errors.New("disk full")}[string(envelope)]
		},
	}))
	t.Cleanup(func() { m.Close() })
	return m
}

const anyPort = "/ip4/127.0.0.1/tcp/0"

func (m *member) count(message string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(m.seen), func(s string) bool { return s != message }))
}

func (m *member) send(t *testing.T, message string) {
	testkit.OK(m.Publish(t.Context(), gossip.Capsule, []byte(message)))
}

func (m *member) await(t *testing.T, message string, times int) {
	testkit.Eventually(t, message[:min(len(message), 20)], func() bool { return m.count(message) == times })
}

func TestOnlyInvalidMessagesAreNotRelayed(t *testing.T) {
	t.Parallel()
	relay := join(t, capsule.NewKey().PEM(), anyPort)
	a, c := join(t, capsule.NewKey().PEM(), anyPort, relay.Addrs()...), join(t, capsule.NewKey().PEM(), anyPort, relay.Addrs()...)
	testkit.Eventually(t, "both peers", func() bool { return relay.Peers() == 2 })
	a.send(t, "bad")
	relay.await(t, "bad", 1)
	largest := strings.Repeat("x", capsule.MaxSize)
	for _, message := range []string{"full", largest, "good"} {
		a.send(t, message)
		c.await(t, message, 1)
	}
	a.send(t, "good")
	c.await(t, "good", 2)
	testkit.Equal(t, "invalid messages relayed", c.count("bad"), 0)
	testkit.Equal(t, "peers of a node told of one", a.Peers(), 1)
}

func TestALostPeerIsDialledAgain(t *testing.T) {
	t.Parallel()
	key := capsule.NewKey().PEM()
	first := join(t, key, anyPort)
	addr := first.Addrs()[0]
	dialler := join(t, capsule.NewKey().PEM(), anyPort, addr)
	testkit.OK(dialler.AwaitPeer(t.Context()))
	testkit.OK(first.Close())
	testkit.Eventually(t, "the loss", func() bool { return dialler.Peers() == 0 })

	listen, _, _ := strings.Cut(addr, "/p2p/")
	second := join(t, key, listen)
	dialler.send(t, "hello")
	second.await(t, "hello", 1)
}

func TestBadAddresses(t *testing.T) {
	taken, _, _ := strings.Cut(join(t, capsule.NewKey().PEM(), anyPort).Addrs()[0], "/p2p/")
	for want, c := range map[string]gossip.Config{
		"address already in use": {Listen: []string{taken}},
		"write it like":          {Listen: []string{"localhost:4701"}},
		"thymus id":              {Peers: []string{"/ip4/127.0.0.1/tcp/1"}},
	} {
		c.Key = capsule.NewKey().PEM()
		_, err := gossip.Join(c)
		testkit.WantError(t, err, want)
	}
}
