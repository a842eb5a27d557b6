package gossip

import (
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"time"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"

	"github.com/thymus-network/thymus/internal/config/invite"
)

const handshakeTime = 10 * time.Second

// membersOnly is a host on whose streams both ends first show that they have the
// network's secret. Every protocol of a private network runs on it, so none of
// them has a check of its own to forget.
type membersOnly struct {
	host.Host
	secret invite.Secret
}

func (m *membersOnly) NewStream(ctx context.Context, id peer.ID, protocols ...protocol.ID) (network.Stream, error) {
	s, err := m.Host.NewStream(ctx, id, protocols...)
	if err != nil {
		return nil, err
	}
	return s, handshake(s, m.prove, m.verify)
}

func (m *membersOnly) SetStreamHandler(id protocol.ID, handle network.StreamHandler) {
	m.Host.SetStreamHandler(id, func(s network.Stream) {
		if handshake(s, m.verify, m.prove) == nil {
			handle(s)
		}
	})
}

func handshake(s network.Stream, steps ...func(network.Stream) error) error {
	err := s.SetDeadline(time.Now().Add(handshakeTime))
	for _, step := range steps {
		if err == nil {
			err = step(s)
		}
	}
	if err == nil {
		err = s.SetDeadline(time.Time{})
	}
	if err != nil {
		_ = s.Reset()
	}
	return err
}

func (m *membersOnly) prove(s network.Stream) error {
	_, err := s.Write(m.secret.Proof(m.ID().String(), s.Conn().RemotePeer().String()))
	return err
}

var errNotMember = errors.New("the peer is not a member")

func (m *membersOnly) verify(s network.Stream) error {
	want := m.secret.Proof(s.Conn().RemotePeer().String(), m.ID().String())
	got := make([]byte, len(want))
	if _, err := io.ReadFull(s, got); err != nil {
		return err
	}
	if subtle.ConstantTimeCompare(got, want) != 1 {
		return errNotMember
	}
	return nil
}
