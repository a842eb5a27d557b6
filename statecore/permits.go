package statecore

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// How long a permit lasts: by default, and at most.
const (
	permitLife    = 30 * time.Second
	maxPermitLife = 10 * time.Minute
)

// A Permit lets one call be made once, soon, if nothing has changed by then.
type Permit struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires_at"`
}

// A permitPayload holds only a hash of the token, so a reader of the ledger cannot redeem it.
type permitPayload struct {
	Call    event.Event  `json:"call"`
	Assume  []Assumption `json:"assume,omitempty"`
	Expires time.Time    `json:"expires_at"`
	Secret  []byte       `json:"secret_hash"`
}

func (*permitPayload) rows(int64) []row { return nil }

func secretHash(secret string) []byte {
	sum := blake3.Sum256([]byte(secret))
	return sum[:]
}

// Permit judges a call that another party will make. If it may go ahead, it
// gets a permit, and joins its run's history only when that is redeemed.
func (s *Store) Permit(ctx context.Context, ns string, call event.Event, ttl time.Duration, assume ...Assumption) (Ruling, error) {
	call, err := admissible(ns, call)
	if err != nil {
		return Ruling{}, err
	} else if call.Op != event.Call || call.Status() != event.Pending || ttl < 0 || ttl > maxPermitLife {
		return Ruling{}, fmt.Errorf("%w: a permit is for a call yet to be made, and lasts at most %s", ErrInvalid, maxPermitLife)
	}
	call.Gate.Afresh = true
	return write(ctx, s, func(tx *Tx) (Ruling, error) {
		p := &eventPayload{Sent: call, Assume: assume}
		r, err := tx.judge(ns, p)
		if err != nil {
			return r, err
		} else if r.Action.Stops() {
			return tx.record(ns, p, r)
		}
		secret, expires := rand.Text(), s.now().Add(cmp.Or(ttl, permitLife)).UTC()
		call.Args = r.Event.Args // as patched
		entry, err := tx.append(ns, kindPermit, &permitPayload{Call: call, Assume: assume, Expires: expires, Secret: secretHash(secret)})
		r.Seq, r.Permit = entry.Seq, &Permit{Token: fmt.Sprint(entry.Seq, ".", secret), Expires: expires}
		return r, err
	})
}

// Redeem uses up a permit, at the moment that its call is made. The tool and
// arguments must be the permit's, and its state and the rules are checked again.
func (s *Store) Redeem(ctx context.Context, ns, token string, call event.Event) (Ruling, error) {
	call, err := admissible(ns, call)
	if err != nil {
		return Ruling{}, err
	}
	return write(ctx, s, func(tx *Tx) (Ruling, error) {
		seq, p, err := tx.permit(ns, token)
		if err != nil {
			return Ruling{}, err
		}
		switch used, err := tx.settledBy(ns, seq); {
		case err != nil:
			return Ruling{}, err
		case used != 0:
			return Ruling{}, conflict("permit already used")
		case s.now().After(p.Expires):
			return Ruling{}, conflict("permit expired")
		case call.Tool != p.Call.Tool || !jsonv.Equal(call.Args, p.Call.Args):
			return Ruling{}, conflict("permit is for another call")
		}
		p.Call.Time, p.Call.Gate.Afresh = call.Time, true
		return tx.gate(ns, &eventPayload{Sent: p.Call, Assume: p.Assume, Settles: seq})
	})
}

func (v View) permit(ns, token string) (seq int64, p permitPayload, _ error) {
	number, secret, _ := strings.Cut(token, ".")
	seq, _ = strconv.ParseInt(number, 10, 64)
	if entry, err := v.entry(ns, seq); err == nil && entry.kind == kindPermit && jsonv.Unmarshal(entry.payload, &p) == nil &&
		subtle.ConstantTimeCompare(p.Secret, secretHash(secret)) == 1 {
		return seq, p, nil
	}
	return 0, p, fmt.Errorf("permit %w", ErrNotFound)
}
