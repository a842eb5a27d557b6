package capsule

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/internal/base/didkey"
)

// An ID names a publisher. It is a did:key, so it holds the Ed25519 public key.
type ID string

// ParseID checks a publisher's ID. The did:key: prefix may be left out.
func ParseID(text string) (ID, error) {
	id := ID(didkey.Prefix + strings.TrimPrefix(strings.TrimSpace(text), didkey.Prefix))
	_, err := id.publicKey()
	return id, err
}

func (id ID) publicKey() (ed25519.PublicKey, error) {
	if key, ok := didkey.Parse(string(id)); ok {
		return key, nil
	}
	return nil, fmt.Errorf("%.70q is not a publisher's ID, which starts with did:key:z6Mk; thymus id prints it", string(id))
}

// Short returns enough of the ID to tell publishers apart on a screen.
func (id ID) Short() string {
	text := strings.TrimPrefix(string(id), didkey.Prefix)
	return text[:min(len(text), 12)]
}

type Key struct{ private ed25519.PrivateKey }

func NewKey() *Key {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return &Key{ed25519.NewKeyFromSeed(seed)}
}

func (k *Key) ID() ID { return ID(didkey.Format(k.private.Public().(ed25519.PublicKey))) }

// Signer returns k for signing what is no DSSE envelope. Such a message must start with a tag of its own.
func (k *Key) Signer() crypto.Signer { return k.private }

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
