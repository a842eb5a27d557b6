// Package gossip carries signed envelopes between nodes, over libp2p's gossipsub.
package gossip

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	"github.com/multiformats/go-multiaddr"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/capsule"
)

// Topic carries every kind of message, so that a peer who gets a capsule also
// gets its revocation.
const Topic = "/thymus/1"

// A Kind is the first byte of a message. Eight random bytes follow, and then
// the envelope. The random bytes let a capsule be published again for a peer
// that was away, which gossipsub would otherwise drop as already seen.
type Kind byte

// The kinds of message.
const (
	Capsule    Kind = 1
	Revocation Kind = 2
)

const (
	headerSize = 9
	// maxMessage has room for the largest envelope and gossipsub's own framing.
	maxMessage = capsule.MaxSize + 16<<10
	// queueSize is how many messages may wait, to be sent to a peer or to be checked.
	queueSize = 1024
)

// Config says how to join the network.
type Config struct {
	Key    []byte // PKCS #8, in PEM
	Listen []string
	// Peers are dialled, and dialled again when lost. Nobody else is.
	Peers []string
	// Receive takes each message before it is relayed. If its error is
	// capsule.ErrInvalid, the message is not; no other outcome stops it.
	Receive func(ctx context.Context, kind Kind, envelope []byte) error
	Log     *slog.Logger
}

// A Network is a libp2p host on the topic.
type Network struct {
	Config
	host  host.Host
	topic *pubsub.Topic

	stop    context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	joined   chan struct{} // closed when the next peer joins the topic
	lastJoin time.Time
}

// Join starts listening and dialling.
func Join(c Config) (_ *Network, err error) {
	peers, err := parsePeers(c.Peers)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	n := &Network{Config: c, stop: stop, joined: make(chan struct{})}
	if n.host, err = newHost(c); err != nil {
		stop()
		return nil, err
	}
	if err := n.subscribe(ctx); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	for _, p := range peers {
		if p.ID != n.host.ID() { // a fleet may share one list of peers
			n.running.Go(func() { n.keepConnected(ctx, p) })
		}
	}
	return n, nil
}

func newHost(c Config) (host.Host, error) {
	block, _ := pem.Decode(c.Key)
	if block == nil {
		return nil, errors.New("the transport key is not in PEM")
	}
	standard, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	private, _ := standard.(ed25519.PrivateKey)
	key, err := crypto.UnmarshalEd25519PrivateKey(private)
	if err != nil {
		return nil, err
	}
	h, err := libp2p.New(libp2p.Identity(key), libp2p.NoListenAddrs, libp2p.UserAgent("thymus"), libp2p.DisableMetrics(),
		// With port reuse, a second node could bind a port in use and take half its peers.
		libp2p.Transport(tcp.NewTCPTransport, tcp.DisableReuseport()), libp2p.Transport(quic.NewTransport))
	if err != nil {
		return nil, err
	}
	// One at a time, as libp2p is content if any one of several works.
	for _, text := range c.Listen {
		addr, err := multiaddr.NewMultiaddr(text)
		if err == nil {
			err = h.Network().Listen(addr)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("cannot listen for peers on %q (write it like /ip4/0.0.0.0/tcp/4701): %w", text, err), h.Close())
		}
	}
	return h, nil
}

func (n *Network) subscribe(ctx context.Context) error {
	router, err := pubsub.NewGossipSub(ctx, n.host,
		// Envelopes carry their own signatures. One by the transport key would only
		// tell every relay which node a capsule came from.
		pubsub.WithMessageSignaturePolicy(pubsub.StrictNoSign), pubsub.WithNoAuthor(),
		// The id covers every byte, so a damaged copy cannot pass for the real one as seen.
		pubsub.WithMessageIdFn(func(m *pb.Message) string { sum := blake3.Sum256(m.Data); return string(sum[:]) }),
		pubsub.WithFloodPublish(true), pubsub.WithMaxMessageSize(maxMessage),
		pubsub.WithPeerOutboundQueueSize(queueSize), pubsub.WithValidateQueueSize(queueSize),
		pubsub.WithSubscriptionFilter(pubsub.NewAllowlistSubscriptionFilter(Topic)))
	if err != nil {
		return err
	}
	if err := router.RegisterTopicValidator(Topic, n.validate); err != nil {
		return err
	}
	if n.topic, err = router.Join(Topic); err != nil {
		return err
	}
	events, err := n.topic.EventHandler()
	if err != nil {
		return err
	}
	n.running.Go(func() { n.watchPeers(ctx, events) })
	// Messages are taken in the validator, where none is dropped for a slow reader.
	_, err = n.topic.Relay()
	return err
}

func (n *Network) validate(ctx context.Context, from peer.ID, m *pubsub.Message) pubsub.ValidationResult {
	switch {
	case from == n.host.ID():
		return pubsub.ValidationAccept
	case len(m.Data) <= headerSize:
		return pubsub.ValidationReject
	case Kind(m.Data[0]) != Capsule && Kind(m.Data[0]) != Revocation:
		return pubsub.ValidationIgnore // a later release's, perhaps
	}
	switch err := n.Receive(ctx, Kind(m.Data[0]), m.Data[headerSize:]); {
	case errors.Is(err, capsule.ErrInvalid):
		n.Log.Warn("refused a message", "peer", from, "why", err)
		return pubsub.ValidationReject
	case err != nil && ctx.Err() == nil:
		n.Log.Error("could not keep a message", "peer", from, "error", err)
	}
	n.awaitMesh(ctx)
	return pubsub.ValidationAccept
}

// Publish hands a message to every peer on the topic, waiting until there is one.
func (n *Network) Publish(ctx context.Context, kind Kind, envelope []byte) error {
	if err := n.AwaitPeer(ctx); err != nil {
		return err
	}
	header := make([]byte, headerSize)
	rand.Read(header)
	header[0] = byte(kind)
	return n.topic.Publish(ctx, slices.Concat(header, envelope))
}

// Addrs returns where other nodes can reach this one.
func (n *Network) Addrs() []string {
	addrs := []string{}
	listening, _ := n.host.Network().InterfaceListenAddresses() // none, if the interfaces cannot be listed
	for _, addr := range listening {
		addrs = append(addrs, addr.String()+"/p2p/"+n.host.ID().String())
	}
	slices.Sort(addrs)
	return addrs
}

// Close leaves the network.
func (n *Network) Close() error {
	n.stop()
	n.running.Wait()
	return n.host.Close()
}
