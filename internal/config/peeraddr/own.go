package peeraddr

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
)

// ParseKey reads a node's transport key.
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

// Own ends each address that names no peer with the ID of a transport key. Others stay as they are.
func Own(addrs []string, transportKey []byte) (full []string, _ error) {
	key, err := ParseKey(transportKey)
	if err != nil {
		return nil, err
	}
	self, err := peer.IDFromPrivateKey(key)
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
