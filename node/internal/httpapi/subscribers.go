package httpapi

import (
	"bytes"
	"io"
	"net/http"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

// maxSubscription keeps a subscriber from sending as much as the operator may.
const maxSubscription = 1 << 20

// forOperatorOrSubscriber is forOperator, but also opens the routes that read alerts to the subscriber's token.
func (a *api) forOperatorOrSubscriber(next http.Handler) http.Handler {
	guarded := a.forOperator(next)
	return httpx.Handler(func(w http.ResponseWriter, r *http.Request) error {
		subscribing := control.ReadsAlerts(r.URL.EscapedPath()) && a.guard.CheckSubscriber(r.Header.Get("Authorization")) == nil
		if !subscribing {
			guarded.ServeHTTP(w, r)
			return nil
		}
		body, err := httpx.Body(w, r, maxSubscription)
		if err == nil {
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
		return err
	})
}
