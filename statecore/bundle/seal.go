package bundle

import (
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"

	"github.com/thymus-network/thymus/internal/base/didkey"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
)

const (
	// sealKey is under metadata, the one place where the original keeps what it does not know.
	sealKey     = "thymusSeal"
	sealVersion = 1
	sealTag     = "thymus state bundle seal 1\n"
)

// content is what a seal covers: the parts as they load, so that it outlasts a
// pass through the original, which fills defaults and writes a new summary and time.
func (b *Bundle) content() any {
	metadata := maps.Clone(object(at(b.doc, "metadata")))
	delete(metadata, sealKey)
	content := fill(b.doc, nil, "memory", "memoryGovernance")
	content["metadata"] = metadata
	content["run"], _ = jsonv.From(b.run) // it is made of decoded JSON, and is no deeper than it was
	// Any other value loads as an empty object here, but a restore would hand it on.
	for _, path := range []jsonv.Path{{"run", "state"}, {"run", "metadata"}} {
		if v := at(b.doc, path...); isSet(v) && jsonv.Kind(v) != "object" {
			content = object(jsonv.Set(content, path, v))
		}
	}
	return content
}

func (b *Bundle) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(jsonv.Key(b.content()))))
}

// Seal returns b with a hash of its parts, signed with an Ed25519 key. It replaces any earlier seal.
func (b *Bundle) Seal(key crypto.Signer) (*Bundle, error) {
	public, ok := key.Public().(ed25519.PublicKey)
	if !ok {
		return nil, errors.New("a seal needs an Ed25519 key")
	}
	digest := b.digest()
	signature, err := key.Sign(nil, []byte(sealTag+digest), crypto.Hash(0))
	if err != nil {
		return nil, err
	}
	parts := b.Parts()
	parts.Metadata = jsonv.Encode(jsonv.Set(object(at(b.doc, "metadata")), jsonv.Path{sealKey}, map[string]any{
		"version": count(sealVersion), "sha256": digest,
		"signer": didkey.Format(public), "signature": base64.StdEncoding.EncodeToString(signature),
	}))
	exported, _, _ := timetext.Parse(text(at(b.doc, "exportedAt"))) // without one, it stays without
	return New(parts, exported)
}

// Signer checks the seal, and returns the did:key that made it, or "" if there is
// none. Anyone can remove a seal or put on their own: it is the signer that counts.
func (b *Bundle) Signer() (string, error) {
	seal, found := jsonv.Get(b.doc, "metadata", sealKey)
	if !found {
		return "", nil
	}
	signer := text(at(seal, "signer"))
	digest := b.digest()
	public, known := didkey.Parse(signer)
	signature, _ := base64.StdEncoding.DecodeString(text(at(seal, "signature"))) // a damaged one does not verify
	version := number(at(seal, "version"))
	switch {
	case version > sealVersion:
		return "", fmt.Errorf("metadata.%s has version %v and this release reads up to %d; upgrade thymus", sealKey, version, sealVersion)
	case version != sealVersion || at(seal, "sha256") != digest:
		return "", fmt.Errorf("metadata.%s does not match the contents of the bundle", sealKey)
	case !known || !ed25519.Verify(public, []byte(sealTag+digest), signature):
		return "", fmt.Errorf("metadata.%s has no valid signature", sealKey)
	}
	return signer, nil
}
