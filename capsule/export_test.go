package capsule

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
)

// SeededKey is the key whose seed is 32 bytes of n.
func SeededKey(n byte) *Key {
	return &Key{ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize))}
}

// SignPayload signs any bytes as a capsule.
func SignPayload(payload []byte, key *Key) []byte { return SignAs(KindCapsule, payload, key) }

// SignAs signs any bytes as a document of a kind, with each key in turn.
func SignAs(kind Kind, payload []byte, keys ...*Key) (data []byte) {
	var env envelope
	for _, key := range keys {
		var err error
		if data, err = sign(kind, payload, key, env.Signatures...); err != nil || json.Unmarshal(data, &env) != nil {
			panic(err)
		}
	}
	return data
}

// PayloadOf returns what an envelope holds.
func PayloadOf(data []byte) []byte {
	var env struct{ Payload []byte }
	if err := json.Unmarshal(data, &env); err != nil {
		panic(err)
	}
	return env.Payload
}
