// Package invite has a private network's secret, and the token that hands it on.
package invite

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/capsule"
)

// A Secret makes whoever has it a member. The public network's is empty.
type Secret []byte

const secretSize = 32

func NewSecret() Secret {
	s := make(Secret, secretSize)
	rand.Read(s)
	return s
}

func (s Secret) derive(purpose string, size int) []byte {
	key := make([]byte, size)
	blake3.DeriveKey("thymus network v1 "+purpose, s, key)
	return key
}

// ID names the network to anyone, and gives nothing away.
func (s Secret) ID() string {
	if len(s) == 0 {
		return "public"
	}
	return hex.EncodeToString(s.derive("id", 16))
}

// Proof shows that a peer is a member. It names both ends of a connection that
// libp2p has authenticated, so it is no use to whoever sees it.
func (s Secret) Proof(prover, verifier string) []byte {
	h, _ := blake3.NewKeyed(s.derive("proof", 32)) // fails only for a key of another size
	_, _ = h.WriteString(prover + " " + verifier)
	return h.Sum(nil)
}

var nameSyntax = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,39}$`)

// ParseName checks a network's name, in which case does not matter.
func ParseName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if !nameSyntax.MatchString(name) {
		return "", fmt.Errorf("%.50q is not a network's name, which has up to 40 letters, digits, dots, dashes and underscores", name)
	}
	return name, nil
}

// A Token is all that a node needs to join.
type Token struct {
	Name   string       `json:"name"`
	Secret Secret       `json:"secret,omitempty"`
	Addrs  []string     `json:"addrs"`
	Trust  []capsule.ID `json:"trust"`
}

const (
	version = 1
	// MaxToken is the length of the longest token.
	MaxToken    = 16 << 10
	checksumLen = 4
)

var tokenSyntax = regexp.MustCompile(`^thymus(\d{1,4})-([A-Za-z0-9_-]+)$`)

// String writes the token as one word, with a checksum to show a bad paste.
func (t Token) String() string {
	data, _ := json.Marshal(t) // has nothing that cannot be encoded
	sum := blake3.Sum256(data)
	return fmt.Sprint("thymus", version, "-", base64.RawURLEncoding.EncodeToString(append(data, sum[:checksumLen]...)))
}

// Parse reads a token, also one that mail has wrapped or quoted. Its errors never repeat it.
func Parse(text string) (t Token, err error) {
	if len(text) > MaxToken {
		return t, fmt.Errorf("a token has at most %d KiB", MaxToken>>10)
	}
	m := tokenSyntax.FindStringSubmatch(strings.Trim(strings.Join(strings.Fields(text), ""), "\ufeff\"'`"))
	if m == nil {
		return t, errors.New("that is not a token, which starts with thymus1-; thymus invite prints one")
	}
	if v, _ := strconv.Atoi(m[1]); v != version {
		return t, fmt.Errorf("the token has format %d, and this release reads %d; upgrade thymus", v, version)
	}
	data, _ := base64.RawURLEncoding.DecodeString(m[2])
	body := data[:max(0, len(data)-checksumLen)]
	if sum := blake3.Sum256(body); !bytes.Equal(data[len(body):], sum[:checksumLen]) || json.Unmarshal(body, &t) != nil {
		return Token{}, errors.New("the token is damaged or cut short; copy it again")
	}
	if t.Name, err = ParseName(t.Name); err != nil {
		return Token{}, err
	}
	public := t.Name == Secret(nil).ID()
	if public != (len(t.Secret) == 0) || !public && len(t.Secret) != secretSize {
		return Token{}, errors.New("the token's secret does not fit its network")
	}
	for i, id := range t.Trust {
		if t.Trust[i], err = capsule.ParseID(string(id)); err != nil {
			return Token{}, err
		}
	}
	return t, nil
}
