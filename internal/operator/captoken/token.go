// Package captoken decides what the bearer of a token may do. It knows
// AgentState's capability tokens, and the node's own agent and operator tokens.
package captoken

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/thymus-network/thymus/internal/operator/httpx"
)

// Limits on a token. The jti is short because it is written in the ledger as the actor.
const (
	maxToken = 16 << 10
	maxJTI   = 128
)

// Keys are the secrets that sign capability tokens. Having two lets one be replaced without a gap.
type Keys struct {
	ActiveID, Active string // the id defaults to "active"
	NextID, Next     string // the id defaults to "next"
	// Region, if set, is where this node is. A token for another region cannot write here.
	Region string
}

func (k Keys) secret(id string) string {
	switch {
	case k.Active != "" && id == cmp.Or(k.ActiveID, "active"):
		return k.Active
	case id == cmp.Or(k.NextID, "next"):
		return k.Next
	}
	return ""
}

// Claims are a capability token's payload. One that is absent restricts nothing.
type Claims struct {
	Namespaces []string `json:"ns,omitzero"`
	Verbs      []string `json:"verbs,omitzero"`
	Expires    *int64   `json:"exp,omitzero"` // Unix seconds
	ID         string   `json:"jti,omitzero"`
	MaxQPS     *uint32  `json:"max_qps,omitzero"`
	Region     string   `json:"region,omitzero"`
	MaxBytes   *int64   `json:"max_bytes,omitzero"`
}

// Mint returns a token for claims, which are [Claims] or anything else that encodes as JSON.
// It panics if they do not.
func Mint(keyID, secret string, claims any) string {
	payload, err := json.Marshal(claims)
	if err != nil {
		panic(err)
	}
	encode := base64.RawURLEncoding.EncodeToString
	return keyID + "." + encode(payload) + "." + encode(sign(secret, payload))
}

func sign(secret string, payload []byte) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(payload)
	return mac.Sum(nil)
}

// verify returns a token's key id and claims, if one of the keys signed it.
func (k Keys) verify(token string) (keyID string, c Claims, _ error) {
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 3 || len(token) > maxToken {
		return "", c, unauthorized("bad token")
	}
	payload, payloadErr := base64.RawURLEncoding.DecodeString(parts[1])
	signature, signatureErr := base64.RawURLEncoding.DecodeString(parts[2])
	switch secret := k.secret(parts[0]); {
	case payloadErr != nil || signatureErr != nil:
		return "", c, unauthorized("bad b64")
	case secret == "":
		return "", c, unauthorized("unknown kid")
	case !hmac.Equal(signature, sign(secret, payload)):
		return "", c, unauthorized("bad sig")
	}
	// A null list is more likely an empty one, badly encoded, than a grant of everything.
	var given *struct{ NS, Verbs json.RawMessage }
	if json.Unmarshal(payload, &given) != nil || given == nil || json.Unmarshal(payload, &c) != nil ||
		string(given.NS) == "null" || string(given.Verbs) == "null" || len(c.ID) > maxJTI {
		return "", c, unauthorized("bad claims")
	}
	return parts[0], c, nil
}

func unauthorized(text string) error { return httpx.Errorf(http.StatusUnauthorized, "%s", text) }
