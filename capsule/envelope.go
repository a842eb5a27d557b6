package capsule

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ipfs/go-cid"
	"github.com/multiformats/go-multihash"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/dsse"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

const (
	MaxSignatures = 8
	// MaxSize leaves room for the largest payload in base64, and its signatures.
	MaxSize = 352 << 10
)

// limits returns the most bytes that an envelope of a kind, and its payload, may have.
func limits(kind Kind) (size, payload int) {
	switch kind {
	case kindCheckpoint:
		return MaxCheckpoint, MaxCheckpoint
	case kindFeed:
		return MaxFeedIndex, MaxFeedIndex
	}
	return MaxSize, MaxPayload
}

// Signed is a payload whose signatures have all been verified.
type Signed struct {
	CID     string // of Payload
	Payload []byte // as received
	Signers []ID
	Bytes   []byte // the envelope, for a file or the wire
}

type envelope struct {
	PayloadType string     `json:"payloadType"`
	Payload     string     `json:"payload"`
	Signatures  []signedBy `json:"signatures"`
}

// signedBy names the key by its ID, which contains it.
type signedBy struct {
	KeyID ID     `json:"keyid"`
	Sig   string `json:"sig"`
}

func sign(kind Kind, payload []byte, key *Key, others ...signedBy) ([]byte, error) {
	signer, err := signature.LoadED25519Signer(key.private)
	if err != nil {
		return nil, err
	}
	data, err := dsse.WrapSigner(signer, kind.payloadType()).SignMessage(bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	var env envelope
	if err := json.Unmarshal(data, &env); err != nil {
		return nil, err
	}
	env.Signatures[0].KeyID = key.ID()
	env.Signatures = slices.Concat(others, env.Signatures)
	return json.Marshal(env)
}

// withoutMark drops a byte order mark, which the format counts as layout.
func withoutMark(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// parseEnvelope is lenient about layout and strict about all else, so that no
// byte that means anything can change unnoticed.
func parseEnvelope(data []byte, maxSize int) (env envelope, err error) {
	if len(data) > maxSize {
		return env, fmt.Errorf("it is larger than the limit of %d KiB", maxSize>>10)
	}
	written, err := jsonv.Decode(withoutMark(data))
	if err == nil {
		err = decodeExactly(jsonv.Encode(written), &env)
	}
	if err != nil {
		return env, fmt.Errorf("it is not a DSSE envelope: %w", err)
	}
	return env, nil
}

func verify(kind Kind, data []byte) (s Signed, err error) {
	maxSize, maxPayload := limits(kind)
	env, err := parseEnvelope(data, maxSize)
	switch {
	case err != nil:
		return s, err
	case env.PayloadType != kind.payloadType():
		return s, fmt.Errorf("its payloadType is %.80q, not %q", env.PayloadType, kind.payloadType())
	case len(env.Signatures) == 0 || len(env.Signatures) > MaxSignatures:
		return s, fmt.Errorf("it has %d signatures, and must have 1 to %d", len(env.Signatures), MaxSignatures)
	}
	if s.Payload, err = fromBase64(env.Payload); err != nil {
		return s, fmt.Errorf("its payload %w", err)
	}
	if len(s.Payload) > maxPayload {
		return s, fmt.Errorf("its payload has %d bytes, and the limit is %d", len(s.Payload), maxPayload)
	}
	for _, by := range env.Signatures {
		if slices.Contains(s.Signers, by.KeyID) {
			return s, fmt.Errorf("%s signed it twice", by.KeyID)
		}
		if err := verifyOne(env, by); err != nil {
			return s, err
		}
		s.Signers = append(s.Signers, by.KeyID)
	}
	s.CID = address(s.Payload)
	s.Bytes, err = json.Marshal(env)
	return s, err
}

// verifyOne shows sigstore one signature at a time, as it accepts an envelope
// in which any one is good.
func verifyOne(env envelope, by signedBy) error {
	public, err := by.KeyID.publicKey()
	if err != nil {
		return err
	}
	if _, err := fromBase64(by.Sig); err != nil {
		return fmt.Errorf("a signature %w", err)
	}
	verifier, err := signature.LoadED25519Verifier(public)
	if err != nil {
		return err
	}
	env.Signatures = []signedBy{{Sig: by.Sig}}
	single, err := json.Marshal(env)
	if err == nil && dsse.WrapVerifier(verifier).VerifySignature(bytes.NewReader(single), nil) != nil {
		err = fmt.Errorf("the signature of %s does not match: it was changed after signing", by.KeyID)
	}
	return err
}

func fromBase64(text string) ([]byte, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || base64.StdEncoding.EncodeToString(data) != text {
		return nil, errors.New("is not standard base64")
	}
	return data, nil
}

// header decodes the members that every version of a payload has, and checks
// that the author it names is among the signers. Otherwise anyone could strip
// the signatures and claim the CID.
func (s Signed) header(into any, author *ID) error {
	payload, err := jsonv.Decode(s.Payload)
	if err == nil {
		err = json.Unmarshal(s.Payload, into)
	}
	switch {
	case err != nil:
		return fmt.Errorf("its payload is unreadable: %w", err)
	case jsonv.Depth(payload) > MaxDepth:
		return fmt.Errorf("it is nested more than %d levels deep", MaxDepth)
	case !slices.Contains(s.Signers, *author):
		return errors.New("it is not signed by the publisher that it names")
	}
	return nil
}

func encode(v any) ([]byte, error) {
	value, err := jsonv.From(v)
	if err != nil {
		return nil, err
	}
	return jsonv.Encode(value), nil
}

// decodeExactly accepts only what encode would have written, which rules out
// unknown keys, duplicate keys and second spellings.
func decodeExactly(data []byte, into any) error {
	if err := jsonv.Unmarshal(data, into); err != nil {
		return err
	}
	again, err := encode(into)
	if err == nil && !bytes.Equal(again, data) {
		err = errors.New("it has unknown, missing or repeated keys, or is not in its one encoding")
	}
	return err
}

func address(payload []byte) string {
	sum := blake3.Sum256(payload)
	hash, _ := multihash.Encode(sum[:], multihash.BLAKE3) // never fails
	return cid.NewCidV1(cid.Raw, hash).String()
}

// ParseCID checks a capsule's whole CID, in which case does not matter.
func ParseCID(text string) (string, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	return text, checkCID(text)
}

func checkCID(text string) error {
	c, err := cid.Decode(text)
	want := cid.Prefix{Version: 1, Codec: cid.Raw, MhType: multihash.BLAKE3, MhLength: 32}
	if err != nil || c.Prefix() != want || c.String() != text {
		return fmt.Errorf("%.80q is not a capsule's CID", text)
	}
	return nil
}
