package httpapi

import (
	"errors"
	"net/http"
	"time"

	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
)

type leaseRequest struct {
	Key   string `json:"key"`
	Owner string `json:"owner"`
	Token int64  `json:"token"`
	TTL   uint32 `json:"ttl"`
}

func (a *api) acquire(x *exchange) error {
	var r leaseRequest
	if err := decode(x.body, &r, "key", "owner", "ttl"); err != nil {
		return err
	}
	return x.grant(a.store.Acquire(x.ctx, x.ns, r.Key, r.Owner, seconds(r.TTL)))
}

func (a *api) renew(x *exchange) error {
	var r leaseRequest
	if err := decode(x.body, &r, "key", "owner", "token", "ttl"); err != nil {
		return err
	}
	return x.grant(a.store.Renew(x.ctx, x.ns, r.Key, r.Owner, r.Token, seconds(r.TTL)))
}

func (a *api) release(x *exchange) error {
	var r leaseRequest
	if err := decode(x.body, &r, "key", "owner", "token"); err != nil {
		return err
	}
	if err := a.store.Release(x.ctx, x.ns, r.Key, r.Owner, r.Token); err != nil {
		return leaseError(err)
	}
	return x.done()
}

func (x *exchange) grant(lease statecore.Lease, err error) error {
	if err != nil {
		return leaseError(err)
	}
	return x.answer(map[string]any{"token": lease.Token, "expires_at": expiry(lease.Expires)})
}

// leaseError makes an unknown lease a conflict, as it is in AgentState.
func leaseError(err error) error {
	if errors.Is(err, statecore.ErrNotFound) {
		return httpx.Errorf(http.StatusConflict, "object not found")
	}
	return err
}

// expiry writes UTC as +00:00, and to the microsecond, which older Pythons can also parse.
func expiry(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }
