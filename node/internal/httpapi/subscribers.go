package httpapi

import (
	"net/http"

	"github.com/thymus-network/thymus/internal/control"
)

// forOperatorOrSubscriber is forOperator, but also opens the routes that read alerts to the subscriber's token.
func (a *api) forOperatorOrSubscriber(next http.Handler) http.Handler {
	guarded := a.forOperator(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if control.ReadsAlerts(r.URL.EscapedPath()) && a.guard.CheckSubscriber(r.Header.Get("Authorization")) == nil {
			next.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
}
