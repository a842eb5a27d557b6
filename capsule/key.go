package capsule

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/multiformats/go-multibase"
)

// An ID names a publisher. It is a did:key, so it holds the Ed25519 public key.
type ID string

const idPrefix = "did:key:"

// ed25519Codec is the multicodec prefix of an Ed25519 public key.
var ed25519Codec = []byte{0xed, 0x01}

// ParseID checks a publisher's ID. The did:key: prefix may be left out.
func ParseID(text string) (ID, error) {
	id := ID(idPrefix + strings.TrimPrefix(strings.TrimSpace(text), idPrefix))
	_, err := id.publicKey()
	return id, err
}

func idOf(public ed25519.PublicKey) ID {
	return ID(idPrefix + multibase.MustNewEncoder(multibase.Base58BTC).Encode(slices.Concat(ed25519Codec, public)))
}

func (id ID) publicKey() (ed25519.PublicKey, error) {
	// Base58 takes quadratic time, so the length comes first.
	if len(id) <= 64 {
		_, decoded, _ := multibase.Decode(strings.TrimPrefix(string(id), idPrefix))
		if key := bytes.TrimPrefix(decoded, ed25519Codec); len(key) == ed25519.PublicKeySize && idOf(key) == id {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%.70q is not a publisher's ID, which starts with did:key:z6Mk; thymus id prints it", string(id))
}

// Short returns enough of the ID to tell publishers apart on a screen.
func (id ID) Short() string {
	text := strings.TrimPrefix(string(id), idPrefix)
	return text[:min(len(text), 12)]
}

// A Key signs for one publisher.
type Key struct{ private ed25519.PrivateKey }

// NewKey makes a key.
func NewKey() *Key {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return &Key{ed25519.NewKeyFromSeed(seed)}
}

// ID returns the publisher that k signs for.
func (k *Key) ID() ID { return idOf(k.private.Public().(ed25519.PublicKey)) }

// PEM returns the private key in PKCS #8.
func (k *Key) PEM() []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(k.private) // fails only for other types of key
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// ParseKey reads what [Key.PEM] writes.
func ParseKey(data []byte) (*Key, error) {
	if block, _ := pem.Decode(data); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if private, ok := parsed.(ed25519.PrivateKey); ok {
			return &Key{private}, nil
		}
	}
	return nil, errors.New("it is not an Ed25519 private key in PEM")
}

// PEM returns the public key in PKIX, as other tools take it.
func (id ID) PEM() ([]byte, error) {
	public, err := id.publicKey()
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKIXPublicKey(public)
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), err
}
