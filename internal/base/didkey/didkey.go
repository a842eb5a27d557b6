// Package didkey spells Ed25519 public keys as did:key identifiers.
package didkey

import (
	"bytes"
	"crypto/ed25519"
	"slices"
	"strings"

	"github.com/multiformats/go-multibase"
)

const Prefix = "did:key:"

// ed25519Codec is the multicodec prefix of an Ed25519 public key.
var ed25519Codec = []byte{0xed, 0x01}

// Format returns a key's identifier.
func Format(public ed25519.PublicKey) string {
	return Prefix + multibase.MustNewEncoder(multibase.Base58BTC).Encode(slices.Concat(ed25519Codec, public))
}

// Parse returns the key in an identifier that is spelled as [Format] spells it.
func Parse(id string) (_ ed25519.PublicKey, ok bool) {
	// Base58 takes quadratic time, so the length comes first.
	if len(id) > 64 {
		return nil, false
	}
	_, decoded, _ := multibase.Decode(strings.TrimPrefix(id, Prefix))
	key := bytes.TrimPrefix(decoded, ed25519Codec)
	return key, len(key) == ed25519.PublicKeySize && Format(key) == id
}
