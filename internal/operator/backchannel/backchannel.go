// Package backchannel is how the processes of one node, and commands beside them, reach the one that is the writer.
// Both ends prove that they have the node's keys, so it needs no certificate of the operator's.
package backchannel

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
)

// version is that of an announcement, and of what is spoken at its address.
const version = 1

// An Announcement is what a writer says of itself in the database.
type Announcement struct {
	Version int    `json:"version"`
	Address string `json:"address"`
	// Token tells whether another process has the same operator's token, and nothing of it.
	Token string `json:"token"`
}

func (a Announcement) String() string {
	text, _ := json.Marshal(a) // it has only text and a number
	return string(text)
}

func ParseAnnouncement(text string) (a Announcement, _ error) {
	if err := json.Unmarshal([]byte(text), &a); err != nil || a.Version > version {
		return a, errors.New("the writer is of a later release, which this one cannot talk to; upgrade thymus")
	}
	return a, nil
}

// A Channel is one process's end.
type Channel struct {
	tls   *tls.Config
	token string
}

// Open reads the keys in a data directory.
func Open(dir datadir.Dir) (*Channel, error) {
	secret, err := dir.SharedSecret()
	if err != nil {
		return nil, err
	}
	token, err := dir.OperatorToken()
	if err != nil {
		return nil, err
	}
	// Neither fails for such lengths.
	seed, _ := hkdf.Key(sha256.New, secret, nil, "thymus back channel v1", ed25519.SeedSize)
	digest, _ := hkdf.Key(sha256.New, secret, []byte(token), "thymus token digest v1", 16)
	config, err := mutual(ed25519.NewKeyFromSeed(seed))
	return &Channel{config, hex.EncodeToString(digest)}, err
}

// mutual takes no other end than one with the same key.
func mutual(key ed25519.PrivateKey) (*tls.Config, error) {
	var blank x509.Certificate
	certificate, err := x509.CreateCertificate(rand.Reader, &blank, &blank, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("making a certificate: %w", err)
	}
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		MinVersion:   tls.VersionTLS13, ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true,
		VerifyConnection: func(s tls.ConnectionState) error {
			if !key.Public().(ed25519.PublicKey).Equal(s.PeerCertificates[0].PublicKey) {
				return errors.New("the other end is no process of this node")
			}
			return nil
		},
	}, nil
}

// Announce returns what this process says of itself when it is the writer.
func (c *Channel) Announce(address string) Announcement {
	return Announcement{version, address, c.token}
}

// SameToken reports whether a writer has this process's operator's token.
func (c *Channel) SameToken(writer Announcement) bool { return writer.Token == c.token }

// TLS is for the writer's server.
func (c *Channel) TLS() *tls.Config { return c.tls.Clone() }

// Transport takes every request for an https URL to a writer, whatever host it names.
func (c *Channel) Transport(writer Announcement) *http.Transport {
	dialer := net.Dialer{Timeout: 2 * time.Second}
	t := &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, network, writer.Address)
		},
		TLSClientConfig: c.tls.Clone(), TLSHandshakeTimeout: 5 * time.Second, DisableCompression: true, Protocols: new(http.Protocols),
		// The buffer bounds what a client that does not read can make this process hold.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 2 * time.Second, PingTimeout: 5 * time.Second, MaxReceiveBufferPerStream: 256 << 10},
	}
	t.Protocols.SetHTTP2(true)
	return t
}
