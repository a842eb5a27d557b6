package gossip

import (
	"context"
	"crypto/subtle"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"time"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/operator/fleet"
)

// A Door is how the members of a network know each other.
type Door struct {
	name string // of the topic, and the start of the protocols' names
	// greet is the handshake of a stream that this node has opened or accepted. It is nil for the public network.
	greet func(ctx context.Context, s network.Stream, opened bool) (network.Stream, error)
}

// BySecret admits whoever has a network's secret, and so anyone to the public one. Its streams end once passes have replaced the secret.
func BySecret(secret invite.Secret, passes fleet.Door) Door {
	d := Door{name: "/thymus/1/" + secret.ID()}
	if len(secret) > 0 {
		d.greet = secretDoor{secret, passes}.greet
	}
	return d
}

// ByPass admits the hub of a network, and those that have its pass.
func ByPass(id string, passes fleet.Door) Door {
	return Door{"/thymus/2/" + id, passDoor{passes}.greet}
}

const handshakeTime = 10 * time.Second

// membersOnly is a host on whose streams both ends first show that they are members. Every
// protocol of a private network runs on it, so none of them has a check of its own to forget.
type membersOnly struct {
	host.Host
	Door
	ctx context.Context
}

func (m *membersOnly) NewStream(ctx context.Context, id peer.ID, protocols ...protocol.ID) (network.Stream, error) {
	s, err := m.Host.NewStream(ctx, id, protocols...)
	if err != nil {
		return nil, err
	}
	return m.handshake(s, true)
}

func (m *membersOnly) SetStreamHandler(id protocol.ID, handle network.StreamHandler) {
	m.Host.SetStreamHandler(id, func(s network.Stream) {
		if admitted, err := m.handshake(s, false); err == nil {
			handle(admitted)
		}
	})
}

func (m *membersOnly) handshake(s network.Stream, opened bool) (network.Stream, error) {
	_ = s.SetDeadline(time.Now().Add(handshakeTime)) // every transport in use has deadlines
	admitted, err := m.greet(m.ctx, s, opened)
	if err != nil {
		_ = s.Reset()
		return nil, err
	}
	return admitted, s.SetDeadline(time.Time{})
}

type secretDoor struct {
	secret invite.Secret
	passes fleet.Door
}

func (d secretDoor) greet(ctx context.Context, s network.Stream, opened bool) (network.Stream, error) {
	first, second := d.verify, d.prove
	if opened {
		first, second = d.prove, d.verify
	}
	if err := first(s); err != nil {
		return nil, err
	}
	return &guarded{s, func() error { return d.passes.CheckSecret(ctx) }}, second(s)
}

func (d secretDoor) prove(s network.Stream) error {
	_, err := s.Write(d.secret.Proof(s.Conn().LocalPeer().String(), s.Conn().RemotePeer().String()))
	return err
}

func (d secretDoor) verify(s network.Stream) error {
	want := d.secret.Proof(s.Conn().RemotePeer().String(), s.Conn().LocalPeer().String())
	got := make([]byte, len(want))
	if _, err := io.ReadFull(s, got); err != nil {
		return err
	}
	if subtle.ConstantTimeCompare(got, want) != 1 {
		return fleet.ErrNotMember
	}
	return nil
}

// A passDoor has both ends come to the same roster before anything else passes, and ends the stream when
// that roster does. So whoever holds a document that was published after a removal knows of the removal.
type passDoor struct{ fleet.Door }

// A greeting has the roster only if the other end's is older.
type greeting struct {
	Pass   []byte `json:"pass,omitempty"`
	Serial int64  `json:"serial"`
	Roster []byte `json:"roster,omitempty"`
}

const (
	maxFirstGreeting = 4 << 10
	maxGreeting      = 2 * capsule.MaxSize
)

var errNewRoster = errors.New("the network's roster has changed")

func (d passDoor) greet(ctx context.Context, s network.Stream, opened bool) (network.Stream, error) {
	exchange := d.answer
	if opened {
		exchange = d.knock
	}
	theirs, err := exchange(ctx, s)
	if err != nil {
		return nil, err
	}
	// The serial is read first, so that a removal after the check ends the stream.
	serial, _, err := d.Roster(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.Check(ctx, s.Conn().RemotePeer().String(), theirs.Pass); err != nil {
		return nil, err
	}
	if serial != theirs.Serial {
		return nil, errNewRoster
	}
	return &guarded{s, func() error { return d.checkSerial(ctx, serial) }}, nil
}

func (d passDoor) checkSerial(ctx context.Context, agreed int64) error {
	serial, _, err := d.Roster(ctx)
	if err == nil && serial != agreed {
		return errNewRoster
	}
	return err
}

// knock and answer return the other end's pass, with the serial that it has by the end.
func (d passDoor) knock(ctx context.Context, s network.Stream) (theirs greeting, _ error) {
	if _, err := d.tell(ctx, s, math.MaxInt64); err != nil {
		return theirs, err
	}
	theirs, err := d.hear(ctx, s, maxGreeting)
	if err != nil {
		return theirs, err
	}
	theirs.Serial, err = d.tell(ctx, s, theirs.Serial)
	return theirs, err
}

func (d passDoor) answer(ctx context.Context, s network.Stream) (greeting, error) {
	first, err := d.hear(ctx, s, maxFirstGreeting)
	if err != nil {
		return first, err
	}
	if _, err := d.tell(ctx, s, first.Serial); err != nil {
		return first, err
	}
	return d.hear(ctx, s, maxGreeting)
}

// tell sends a greeting to a peer that has some serial, and returns this node's.
func (d passDoor) tell(ctx context.Context, s network.Stream, theirs int64) (serial int64, err error) {
	var g greeting
	if g.Pass, err = d.Pass(ctx); err != nil {
		return 0, err
	}
	if g.Serial, g.Roster, err = d.Roster(ctx); err != nil {
		return 0, err
	}
	if g.Serial <= theirs {
		g.Roster = nil
	}
	data, err := json.Marshal(g)
	if err != nil {
		return 0, err
	}
	_, err = s.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...))
	return g.Serial, err
}

// hear takes a greeting, and its roster, only from a member.
func (d passDoor) hear(ctx context.Context, s network.Stream, limit uint32) (g greeting, _ error) {
	var size uint32
	if err := binary.Read(s, binary.BigEndian, &size); err != nil {
		return g, err
	}
	data, err := io.ReadAll(io.LimitReader(s, int64(min(size, limit))))
	if err != nil {
		return g, err
	}
	if size > limit || json.Unmarshal(data, &g) != nil {
		return g, errors.New("its greeting is malformed, cut short or too large")
	}
	if err := d.Check(ctx, s.Conn().RemotePeer().String(), g.Pass); err != nil || g.Roster == nil {
		return g, err
	}
	return g, d.Learn(ctx, g.Roster)
}

// A guarded stream lasts as long as what its handshake rested on.
type guarded struct {
	network.Stream
	holds func() error
}

func (s *guarded) check() error {
	err := s.holds()
	if err != nil {
		_ = s.Reset()
	}
	return err
}

func (s *guarded) Write(data []byte) (int, error) {
	if err := s.check(); err != nil {
		return 0, err
	}
	return s.Stream.Write(data)
}

func (s *guarded) Read(data []byte) (int, error) {
	n, err := s.Stream.Read(data)
	if n == 0 {
		return 0, err
	}
	if err := s.check(); err != nil {
		return 0, err
	}
	return n, err
}
