// Package peeraddr reads peers' addresses as people give them.
package peeraddr

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/thymus-network/thymus/internal/base/didkey"
)

// Parse reads full multiaddrs, and puts those of one peer together.
func Parse(addrs ...string) (peers []peer.AddrInfo, _ error) {
	for _, addr := range addrs {
		info, err := peer.AddrInfoFromString(strings.TrimSpace(addr))
		if err != nil || len(info.Addrs) == 0 {
			return nil, fmt.Errorf("peer %.200q is not an address like /ip4/192.0.2.7/tcp/4701/p2p/12D3Koo…; "+
				"thymus id on that node prints it", addr)
		}
		if i := slices.IndexFunc(peers, func(p peer.AddrInfo) bool { return p.ID == info.ID }); i >= 0 {
			peers[i].Addrs = append(peers[i].Addrs, info.Addrs...)
		} else {
			peers = append(peers, *info)
		}
	}
	return peers, nil
}

// ID reads a peer's ID, alone or at the end of an address.
func ID(text string) (peer.ID, error) {
	text = strings.TrimSpace(text)
	id, err := peer.Decode(text[strings.LastIndex(text, "/")+1:])
	if err != nil {
		return "", fmt.Errorf("%.200q is not a peer's ID, which starts with 12D3Koo; thymus peer list shows them", text)
	}
	return id, nil
}

func IsLoopback(addr string) bool {
	parsed, err := multiaddr.NewMultiaddr(addr)
	return err == nil && manet.IsIPLoopback(parsed)
}

func ParseKey(text []byte) (crypto.PrivKey, error) {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("the transport key is not in PEM")
	}
	standard, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	private, _ := standard.(ed25519.PrivateKey)
	return crypto.UnmarshalEd25519PrivateKey(private)
}

// Self returns the ID of the peer that has a transport key.
func Self(transportKey []byte) (peer.ID, error) {
	key, err := ParseKey(transportKey)
	if err != nil {
		return "", err
	}
	return peer.IDFromPrivateKey(key)
}

// Signer returns the key within a peer's ID, as signed documents name it.
func Signer(id string) (string, error) {
	decoded, err := ID(id)
	if err != nil {
		return "", err
	}
	key, err := decoded.ExtractPublicKey()
	if err != nil || key.Type() != crypto.Ed25519 {
		return "", fmt.Errorf("the peer ID %.80q holds no Ed25519 key", id)
	}
	raw, err := key.Raw()
	return didkey.Format(raw), err
}

// Own ends each address that names no peer with the ID of a transport key. Others stay as they are.
func Own(addrs []string, transportKey []byte) (full []string, _ error) {
	self, err := Self(transportKey)
	for _, addr := range addrs {
		if parsed, err := multiaddr.NewMultiaddr(strings.TrimSpace(addr)); err == nil {
			if _, id := peer.SplitAddr(parsed); id == "" {
				addr = parsed.String() + "/p2p/" + self.String()
			}
		}
		full = append(full, addr)
	}
	return full, err
}
