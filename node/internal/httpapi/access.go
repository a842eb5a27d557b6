package httpapi

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

// maxSubscription keeps a subscriber from sending as much as the operator may.
const maxSubscription = 1 << 20

// forOperations admits the operator, local agents to their own operations, and the subscriber to those that read alerts.
func (a *api) forOperations(next http.Handler) http.Handler {
	return httpx.Handler(func(w http.ResponseWriter, r *http.Request) error {
		if control.ReadsAlerts(r.URL.EscapedPath()) && a.guard.CheckSubscriber(r.Header.Get("Authorization")) == nil {
			body, err := httpx.Body(w, r, maxSubscription)
			if err != nil {
				return err
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
			return nil
		}
		r, err := control.Authorize(a.guard, r)
		if err != nil {
			return err
		}
		if r.ContentLength != 0 {
			readWithin(w, operatorTime)
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// operatorTime is how long the operator has to send a request, which may be a large import.
const operatorTime = 10 * time.Minute

func (a *api) forOwner(next http.Handler) http.Handler {
	return fallible(func(w http.ResponseWriter, r *http.Request) error {
		if err := a.guard.CheckOwner(r); err != nil {
			return err
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// refuseWebPages keeps a page in the operator's browser from using the node:
// by its Origin, and, where no token is needed, by the name that it reached
// loopback under.
func refuseWebPages(next http.Handler, loopbackOnly bool) http.Handler {
	return fallible(func(w http.ResponseWriter, r *http.Request) error {
		if origin := r.Header.Get("Origin"); origin != "" {
			if u, err := url.Parse(origin); err != nil || u.Host != r.Host {
				return httpx.Errorf(http.StatusForbidden, "requests from web pages are refused")
			}
		}
		if loopbackOnly && !httpx.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			return httpx.Errorf(http.StatusForbidden, "without an agent token, the node answers only as localhost or a loopback address")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
