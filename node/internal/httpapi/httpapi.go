// Package httpapi serves the routes that agents call.
package httpapi

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/httpx"
	"github.com/thymus-network/thymus/statecore"
)

// Tokens guard the routes.
type Tokens struct {
	Operator string
	Agent    string // if empty, the agents' routes are open, to loopback alone
}

// New returns all of a node's routes.
func New(service *control.Service, tokens Tokens) http.Handler {
	a := agents{service.Store}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]httpx.Handler{
		"POST /v1/{ns}/gate":              a.gate,
		"POST /v1/{ns}/gate/{id}/result":  a.result,
		"POST /v1/{ns}/objects":           a.put,
		"GET /v1/{ns}/objects/{id...}":    a.get,
		"DELETE /v1/{ns}/objects/{id...}": a.delete,
	} {
		if tokens.Agent == "" {
			mux.Handle(pattern, handle)
		} else {
			mux.Handle(pattern, httpx.Require(handle, tokens.Agent, tokens.Operator))
		}
	}
	mux.Handle(control.Prefix, httpx.Require(service.Handler(), tokens.Operator))
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })
	return refuseWebPages(mux, tokens.Agent == "")
}

type agents struct{ store *statecore.Store }

// refuseWebPages keeps a page in the operator's browser from using the node:
// by its Origin, and, where no token is needed, by the name that it reached
// loopback under.
func refuseWebPages(next http.Handler, loopbackOnly bool) http.Handler {
	return httpx.Handler(func(w http.ResponseWriter, r *http.Request) error {
		if origin := r.Header.Get("Origin"); origin != "" {
			if u, err := url.Parse(origin); err != nil || u.Host != r.Host {
				return httpx.Errorf(http.StatusForbidden, "requests from web pages are refused")
			}
		}
		if loopbackOnly && !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			return httpx.Errorf(http.StatusForbidden, "without an agent token, the node answers only as localhost or a loopback address")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// IsLoopback reports whether a host can only be this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
