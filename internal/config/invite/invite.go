// Package invite has the token with which a node joins a network, and the secret in it.
package invite

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/capsule"
)

// A Secret makes whoever has it a member of a network with no hub. The public network's is empty.
// An invitation's ticket is one too.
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

var memberSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN._@-]{0,63}$`) })

// ParseMember checks a member's name.
func ParseMember(name string) (string, error) {
	name = strings.TrimSpace(name)
	if !memberSyntax().MatchString(name) {
		return "", fmt.Errorf("%.80q is not a member's name, which has up to 64 letters, digits, dots, dashes, underscores and @", name)
	}
	return name, nil
}

var idSyntax = regexp.MustCompile(`^[0-9a-f]{32}$`)

// IsPrivateID reports whether text has the form of a private network's ID.
func IsPrivateID(text string) bool { return idSyntax.MatchString(text) }

// A Token is all that a node needs to join. It has the network's secret, or else a ticket for its hub.
type Token struct {
	Name   string       `json:"name"`
	Secret Secret       `json:"secret,omitempty"`
	Addrs  []string     `json:"addrs"`
	Trust  []capsule.ID `json:"trust"`

	Network string `json:"network,omitempty"` // its ID
	Ticket  Secret `json:"ticket,omitempty"`
	Terms
}

// Terms are the settings of a network that has a hub, as an invitation carries them.
type Terms struct {
	// Hub is its peer ID.
	Hub string `json:"hub,omitempty"`
	// Reusable is set if the ticket admits any number of nodes.
	Reusable bool `json:"reusable,omitempty"`
	// Fleet has the node take the inviter for its admin, and report to the hub.
	Fleet bool `json:"fleet,omitempty"`
	// DailyLimit is how many capsules that admin may have enforced in 24 hours.
	DailyLimit int `json:"daily_limit,omitempty"`
}

// NetworkID returns the ID of the network that the token leads into.
func (t Token) NetworkID() string { return cmp.Or(t.Network, t.Secret.ID()) }

const (
	// The formats of a token with a secret, and of one with a ticket.
	secretFormat, ticketFormat = 1, 2
	// MaxToken is the length of the longest token.
	MaxToken    = 16 << 10
	checksumLen = 4
)

var tokenSyntax = regexp.MustCompile(`^thymus(\d{1,4})-([A-Za-z0-9_-]+)$`)

// String writes the token as one word, with a checksum to show a bad paste.
func (t Token) String() string {
	data, _ := json.Marshal(t) // has nothing that cannot be encoded
	sum := blake3.Sum256(data)
	return fmt.Sprint("thymus", t.format(), "-", base64.RawURLEncoding.EncodeToString(append(data, sum[:checksumLen]...)))
}

func (t Token) format() int {
	if t.Network == "" && len(t.Ticket) == 0 && t.Terms == (Terms{}) {
		return secretFormat
	}
	return ticketFormat
}

func (t Token) checkSecret() error {
	public := t.Name == Secret(nil).ID()
	if t.format() == secretFormat {
		if public != (len(t.Secret) == 0) || !public && len(t.Secret) != secretSize {
			return errors.New("the token's secret does not fit its network")
		}
		return nil
	}
	if public || len(t.Secret) > 0 || len(t.Ticket) != secretSize || !IsPrivateID(t.Network) || t.Hub == "" || len(t.Trust) == 0 {
		return errors.New("the token's ticket does not fit its network")
	}
	return nil
}

// Parse reads a token, also one that mail has wrapped or quoted. Its errors never repeat it.
func Parse(text string) (t Token, err error) {
	if len(text) > MaxToken {
		return t, fmt.Errorf("a token has at most %d KiB", MaxToken>>10)
	}
	m := tokenSyntax.FindStringSubmatch(strings.Trim(strings.Join(strings.Fields(text), ""), "\ufeff\"'`"))
	if m == nil {
		return t, errors.New("that is not a token, which starts with thymus1- or thymus2-; thymus invite prints one")
	}
	if v, _ := strconv.Atoi(m[1]); v < secretFormat || v > ticketFormat {
		return t, fmt.Errorf("the token has format %d, and this release reads up to %d; upgrade thymus", v, ticketFormat)
	}
	data, _ := base64.RawURLEncoding.DecodeString(m[2])
	body := data[:max(0, len(data)-checksumLen)]
	if sum := blake3.Sum256(body); !bytes.Equal(data[len(body):], sum[:checksumLen]) || json.Unmarshal(body, &t) != nil {
		return Token{}, errors.New("the token is damaged or cut short; copy it again")
	}
	if t.Name, err = ParseName(t.Name); err != nil {
		return Token{}, err
	}
	if err := t.checkSecret(); err != nil {
		return Token{}, err
	}
	for i, id := range t.Trust {
		if t.Trust[i], err = capsule.ParseID(string(id)); err != nil {
			return Token{}, err
		}
	}
	return t, nil
}
