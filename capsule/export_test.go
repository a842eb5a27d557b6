package capsule

import (
	"bytes"
	"crypto/ed25519"
)

// SeededKey is the key whose seed is 32 bytes of n.
func SeededKey(n byte) *Key {
	return &Key{ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize))}
}

// SignPayload signs any bytes as a capsule.
func SignPayload(payload []byte, key *Key) []byte {
	data, err := sign(KindCapsule, payload, key)
	if err != nil {
		panic(err)
	}
	return data
}
