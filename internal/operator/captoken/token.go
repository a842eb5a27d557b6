// Package captoken decides what the bearer of a token may do. It knows
// AgentState's capability tokens, and the node's own agent and operator tokens.
package captoken

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"github.com/thymus-network/thymus/internal/operator/captoken/internal/peercred"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore/actor"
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

// The verbs that a token can grant. Admin implies none of the others.
const (
	Put    = "put"
	Get    = "get"
	Delete = "delete"
	Query  = "query"
	Watch  = "watch"
	Lease  = "lease"
	Admin  = "admin"
)

// Global is the namespace that the node-wide admin routes need.
const Global = "admin://global"

// maxBuckets is how many rate-limited tokens are tracked. The longest unused is forgotten first.
const maxBuckets = 1 << 16

type Need struct {
	Namespace, Verb string
	// Bytes is the size of a put.
	Bytes int64
}

// A Guard checks tokens. Its errors are of type [*httpx.Error], with AgentState's statuses and texts.
type Guard struct {
	keys            Keys
	agent, operator string

	mu      sync.Mutex
	buckets *simplelru.LRU[bucket, *rate.Limiter]
}

type bucket struct {
	actor string
	qps   uint32
}

// NewGuard returns a guard. The agent token has every verb but admin, and the operator token has all.
func NewGuard(keys Keys, agentToken, operatorToken string) *Guard {
	buckets, _ := simplelru.NewLRU[bucket, *rate.Limiter](maxBuckets, nil) // fails only for a size below 1
	return &Guard{keys: keys, agent: agentToken, operator: operatorToken, buckets: buckets}
}

// Open reports whether no token is needed, because no key or agent token is set.
func (g *Guard) Open() bool { return g.keys.Active == "" && g.keys.Next == "" && g.agent == "" }

// Check returns who sent an Authorization header, if they are allowed what they need.
func (g *Guard) Check(authorization string, need Need) (actor string, err error) {
	b, err := g.Identify(authorization)
	if err != nil {
		return "", err
	}
	return b.Actor, b.Allow(need)
}

// CheckOperator accepts the operator token alone, also when the guard is open.
func (g *Guard) CheckOperator(authorization string) error {
	token, given := bearerToken(authorization)
	if !given {
		return unauthorized("missing token")
	}
	if !same(token, g.operator) {
		return unauthorized("bad token")
	}
	return nil
}

func bearerToken(authorization string) (token string, given bool) {
	scheme, token, _ := strings.Cut(authorization, " ")
	return token, strings.EqualFold(scheme, "Bearer")
}

// A Bearer is the holder of a genuine token.
type Bearer struct {
	// Actor names them in the ledger.
	Actor  string
	claims Claims
	guard  *Guard
}

// Identify is the first half of [Guard.Check], for a caller that learns what it
// needs from a body, which it should not read for a stranger.
func (g *Guard) Identify(authorization string) (Bearer, error) {
	token, given := bearerToken(authorization)
	switch {
	case given && same(token, g.operator):
		return Bearer{Actor: actor.Operator, guard: g}, nil
	case g.Open():
		return Bearer{Actor: "anonymous", guard: g}, nil
	case !given:
		return Bearer{}, unauthorized("missing token")
	case same(token, g.agent):
		return Bearer{Actor: "agent", claims: Claims{Verbs: []string{Put, Get, Delete, Query, Watch, Lease}}, guard: g}, nil
	}
	keyID, claims, err := g.keys.verify(token)
	if err != nil {
		return Bearer{}, err
	}
	return Bearer{Actor: actor.OfToken(keyID, claims.ID), claims: claims, guard: g}, nil
}

// Expires returns when the token stops being good, or the zero time if it never does.
func (b Bearer) Expires() time.Time {
	if b.claims.Expires == nil {
		return time.Time{}
	}
	const farFuture = 1 << 40 // beyond this, time.Unix may overflow
	return time.Unix(min(max(*b.claims.Expires, 0), farFuture)+1, 0)
}

// Allow is the second half of [Guard.Check]. Allowing a put spends from the token's rate.
func (b Bearer) Allow(need Need) error {
	switch c := b.claims; {
	case c.Namespaces != nil && !slices.Contains(c.Namespaces, need.Namespace):
		return httpx.Errorf(http.StatusForbidden, "ns denied")
	case c.Verbs != nil && !slices.Contains(c.Verbs, need.Verb):
		return httpx.Errorf(http.StatusForbidden, "verb denied")
	case c.Expires != nil && *c.Expires < time.Now().Unix():
		return unauthorized("expired")
	case need.Verb != Put:
		return nil
	case c.MaxQPS != nil && !b.guard.spend(bucket{b.Actor, *c.MaxQPS}):
		return httpx.Errorf(http.StatusTooManyRequests, "rate_limited")
	case c.Region != "" && b.guard.keys.Region != "" && c.Region != b.guard.keys.Region:
		return httpx.Errorf(http.StatusUnavailableForLegalReasons, "region_mismatch")
	case c.MaxBytes != nil && need.Bytes > *c.MaxBytes:
		return httpx.Errorf(http.StatusRequestEntityTooLarge, "too_large")
	}
	return nil
}

func (g *Guard) spend(b bucket) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	limiter, ok := g.buckets.Get(b)
	if !ok {
		limiter = rate.NewLimiter(rate.Limit(b.qps), 2*int(min(b.qps, 1<<29)))
		g.buckets.Add(b, limiter)
	}
	return limiter.Allow()
}

// same compares in constant time. Hashing first hides the secret's length too.
func same(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && secret != ""
}

type ownerKey struct{}

// WithCaller is a server's ConnContext. It lets [Guard.CheckOwner] ask, once for each connection, who is calling.
func WithCaller(ctx context.Context, conn net.Conn) context.Context {
	if conn.LocalAddr().Network() != "tcp" {
		return ctx // a Unix socket serves no route that goes without a token
	}
	return context.WithValue(ctx, ownerKey{}, sync.OnceValues(func() (bool, error) {
		return peercred.IsOwn(conn.LocalAddr().(*net.TCPAddr).AddrPort(), conn.RemoteAddr().(*net.TCPAddr).AddrPort())
	}))
}

// WithOwner is [WithCaller] for a request that another of the node's processes has taken in, and has asked about.
func WithOwner(ctx context.Context, isOwner bool) context.Context {
	return context.WithValue(ctx, ownerKey{}, func() (bool, error) { return isOwner, nil })
}

// CheckOwner keeps the machine's other users from a node that needs no token.
// Loopback is open to all of them, and the history is its owner's alone.
func (g *Guard) CheckOwner(r *http.Request) error {
	isOwner, overNetwork := r.Context().Value(ownerKey{}).(func() (bool, error))
	if !g.Open() || !overNetwork || g.CheckOperator(r.Header.Get("Authorization")) == nil {
		return nil
	}
	const refusal, advice = "this node serves only the user who runs it", "; to let others in, set agent_token and give it to them"
	own, err := isOwner()
	if err != nil {
		return unauthorized(fmt.Sprintf("%s, and the system does not say who is calling (%v)%s", refusal, err, advice))
	}
	if !own {
		return unauthorized(refusal + advice)
	}
	return nil
}

// These tokens are derived one way from the operator's, and so are replaced along with it.

// SubscriberToken returns the token that reads alerts and does nothing else.
func SubscriberToken(operatorToken string) string {
	return "alerts_" + base64.RawURLEncoding.EncodeToString(sign(operatorToken, []byte("thymus alert subscriber v1")))
}

// LocalAgentToken returns the token of the hooks and proxies on the node's own data directory.
// The tokens of other agents cannot stand in for it: a hook writes to any namespace, at
// any rate and under the name "hook", which would undo their limits and hide who they are.
func LocalAgentToken(operatorToken string) string {
	return "agent_" + base64.RawURLEncoding.EncodeToString(sign(operatorToken, []byte("thymus local agent v1")))
}

// CheckSubscriber accepts the subscriber's token and the operator's, also when the guard is open.
func (g *Guard) CheckSubscriber(authorization string) error {
	return g.checkDerived(authorization, SubscriberToken)
}

// CheckLocalAgent does the same for the local agents' token.
func (g *Guard) CheckLocalAgent(authorization string) error {
	return g.checkDerived(authorization, LocalAgentToken)
}

func (g *Guard) checkDerived(authorization string, derive func(string) string) error {
	if token, given := bearerToken(authorization); given && g.operator != "" && same(token, derive(g.operator)) {
		return nil
	}
	return g.CheckOperator(authorization)
}
