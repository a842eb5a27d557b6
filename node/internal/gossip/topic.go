package gossip

import (
	"context"
	"errors"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/node/internal/catchup"
	"github.com/thymus-network/thymus/node/internal/p2p"
	"github.com/thymus-network/thymus/registry"
)

const (
	// maxMessage has room for the largest envelope and gossipsub's own framing.
	maxMessage = capsule.MaxSize + 16<<10
	// queueSize is how many messages may wait, to be sent to a peer or to be checked.
	queueSize = 256
	// strangerPatience is how long a stranger's message may wait for its turn.
	strangerPatience = time.Second
)

func (n *Network) subscribe() error {
	features := func(f pubsub.GossipSubFeature, id protocol.ID) bool {
		if n.private() {
			id = pubsub.GossipSubID_v12
		}
		return pubsub.GossipSubDefaultFeatures(f, id)
	}
	router, err := pubsub.NewGossipSub(n.ctx, n.members, pubsub.WithGossipSubProtocols(n.gossipProtocols(), features),
		// Envelopes carry their own signatures. One by the transport key would only
		// tell every relay which node a capsule came from.
		pubsub.WithMessageSignaturePolicy(pubsub.StrictNoSign), pubsub.WithNoAuthor(),
		// The id covers every byte, so a damaged copy cannot pass for the real one as seen.
		pubsub.WithMessageIdFn(func(m *pb.Message) string {
			digest := capsule.DigestOf(m.Data)
			return string(digest[:])
		}),
		pubsub.WithFloodPublish(true), pubsub.WithMaxMessageSize(maxMessage),
		pubsub.WithPeerOutboundQueueSize(queueSize), pubsub.WithValidateQueueSize(queueSize),
		pubsub.WithSubscriptionFilter(pubsub.NewAllowlistSubscriptionFilter(n.name)),
		pubsub.WithPeerScore(scoring(n.name)), pubsub.WithAppSpecificRpcInspector(n.meter))
	if err != nil {
		return err
	}
	if err := router.RegisterTopicValidator(n.name, n.validate); err != nil {
		return err
	}
	if n.topic, err = router.Join(n.name); err != nil {
		return err
	}
	// Messages are taken in the validator, where none is dropped for a slow reader.
	_, err = n.topic.Relay()
	return err
}

// scoring prefers peers that have stayed and that bring news, and takes one that
// sends an invalid message out of the mesh. The topic is too quiet to punish
// silence, and an office shares one address, so neither counts.
func scoring(topic string) (*pubsub.PeerScoreParams, *pubsub.PeerScoreThresholds) {
	overAnHour := pubsub.ScoreParameterDecay(time.Hour)
	params := &pubsub.PeerScoreParams{
		Topics: map[string]*pubsub.TopicScoreParams{topic: {
			SkipAtomicValidation: true, TopicWeight: 1,
			TimeInMeshWeight: 0.1, TimeInMeshQuantum: time.Minute, TimeInMeshCap: 60,
			FirstMessageDeliveriesWeight: 0.2, FirstMessageDeliveriesDecay: overAnHour, FirstMessageDeliveriesCap: 20,
			InvalidMessageDeliveriesWeight: -100, InvalidMessageDeliveriesDecay: overAnHour,
		}},
		AppSpecificScore:       func(peer.ID) float64 { return 0 },
		BehaviourPenaltyWeight: -1, BehaviourPenaltyThreshold: 10, BehaviourPenaltyDecay: pubsub.ScoreParameterDecay(10 * time.Minute),
		DecayInterval: pubsub.DefaultDecayInterval, DecayToZero: pubsub.DefaultDecayToZero, RetainScore: 10 * time.Minute,
	}
	return params, &pubsub.PeerScoreThresholds{
		GossipThreshold: -50, PublishThreshold: -200, GraylistThreshold: -800, OpportunisticGraftThreshold: 1,
	}
}

var errFlood = errors.New("it sends far more than any node relays")

// meter sees all that a peer sends, repeats too. What it drops is not marked as
// seen, so a copy from another peer still counts.
func (n *Network) meter(from peer.ID, rpc *pubsub.RPC) error {
	a := n.quotas.of(from)
	if !a.flood.AllowN(time.Now(), max(1, len(rpc.Publish))+proto.Size(&rpc.RPC)/unit) {
		n.drop(p2p.Flood, len(rpc.Publish))
		n.host.Blame(from, errFlood)
		return errFlood
	}
	sent := len(rpc.Publish)
	rpc.Publish = slices.DeleteFunc(rpc.Publish, func(m *pb.Message) bool { return !allows(a.messages, len(m.Data)) })
	n.drop(p2p.PeerRate, sent-len(rpc.Publish))
	return nil
}

func (n *Network) drop(reason string, messages int) {
	n.host.Meters.Drops.WithLabelValues(reason).Add(float64(messages))
}

func (n *Network) count(result string) { n.host.Meters.Messages.WithLabelValues(result).Inc() }

func (n *Network) maySend(envelope []byte) bool {
	allowed := allows(n.quotas.sending, len(envelope))
	if !allowed {
		n.drop(p2p.SendRate, 1)
	}
	return allowed
}

// validate rejects only what every honest node would find invalid. Whatever this
// node alone cannot take, it ignores.
func (n *Network) validate(ctx context.Context, from peer.ID, m *pubsub.Message) pubsub.ValidationResult {
	if from == n.host.ID() {
		n.count(p2p.Sent)
		return pubsub.ValidationAccept
	}
	relay, err := n.receive(ctx, from, m.Data)
	switch {
	case errors.Is(err, capsule.ErrInvalid) || errors.Is(err, catchup.ErrBreach):
		n.host.Blame(from, err)
		n.count(p2p.Rejected)
		return pubsub.ValidationReject
	case err != nil && !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		n.host.Log.Error("could not keep a message", "peer", from, "error", err)
	case relay && n.maySend(m.Data):
		n.count(p2p.Relayed)
		return pubsub.ValidationAccept
	case err != nil:
		n.drop(p2p.Busy, 1)
	}
	n.count(p2p.Ignored)
	return pubsub.ValidationIgnore
}

// receive stores a document, and reports whether it is worth relaying. That does
// not depend on its verdict here, nor on whether there is room for it.
func (n *Network) receive(ctx context.Context, from peer.ID, envelope []byte) (relay bool, _ error) {
	label, err := capsule.Peek(envelope)
	if err != nil || n.Set.Has(label.Digest) {
		return false, err
	}
	interests, err := n.Registry.Interests(ctx, n.Network, label)
	if err != nil || interests[0] == registry.Unwanted {
		return false, err
	}
	take := func() error {
		d, err := catchup.Open(envelope)
		relay = d != nil
		if relay && interests[0] != registry.NoRoom {
			_, err = n.Registry.Take(ctx, n.Network, from.String(), d)
		}
		return err
	}
	if interests[0] == registry.Welcome {
		err = take()
	} else if allows(n.quotas.strangers, len(envelope)) {
		patience, cancel := context.WithTimeout(ctx, strangerPatience)
		defer cancel()
		err = n.Strangers.Do(patience, take)
	} else {
		n.drop(p2p.StrangerRate, 1)
	}
	return relay, err
}

// Gossip hands a document to the peers on the topic, unless there has been too
// much of that. They would fetch it anyway, a moment later.
func (n *Network) Gossip(ctx context.Context, digest capsule.Digest) error {
	envelope, err := n.Registry.Envelope(ctx, n.Network, digest)
	if envelope == nil || !n.maySend(envelope) {
		return err
	}
	return n.topic.Publish(ctx, envelope)
}

// Rates are in messages a second, where each full unit of size counts as one more.
const (
	unit = 16 << 10

	// All strangers' documents share one rate.
	strangerRate, strangerBurst = 20, 100
	// Past its rate, a peer's messages are dropped unread, and left to catch-up.
	peerRate, peerBurst = 100, 400
	// No honest peer comes near this one, as it relays at most the rates above.
	floodRate, floodBurst = 2000, 10_000
)

type quotas struct {
	strangers *rate.Limiter
	// sending keeps what this node gossips or relays within any peer's rate.
	sending *rate.Limiter
	peers   *lru.Cache[peer.ID, allowance]
}

type allowance struct{ messages, flood *rate.Limiter }

func newQuotas() *quotas {
	peers, _ := lru.New[peer.ID, allowance](1024) // fails only for a size of zero
	return &quotas{strangers: rate.NewLimiter(strangerRate, strangerBurst), sending: rate.NewLimiter(peerRate, peerBurst), peers: peers}
}

func (q *quotas) of(id peer.ID) allowance {
	a, known := q.peers.Get(id)
	if !known {
		a = allowance{rate.NewLimiter(peerRate, peerBurst), rate.NewLimiter(floodRate, floodBurst)}
		q.peers.Add(id, a)
	}
	return a
}

func allows(l *rate.Limiter, size int) bool { return l.AllowN(time.Now(), 1+size/unit) }
