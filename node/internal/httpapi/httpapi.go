// Package httpapi serves a node's HTTP routes: the gate, AgentState's API, the operator's and the console.
package httpapi

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/node/internal/console"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
)

type api struct {
	service *control.Service
	store   *statecore.Store
	guard   *captoken.Guard
	dir     datadir.Dir
	metrics *metrics
	spans   *repro.Receiver
	room    *httpx.Room

	gatherer gatherer

	// patience is how long a client has to send a body, or to take a write.
	patience time.Duration
	// heartbeat keeps an idle watch open through proxies, and finds readers that have gone.
	heartbeat time.Duration
}

// A route is open to tokens that have its verb on the namespace in its path.
type route struct {
	pattern, op, verb string
	handle            func(*api, *exchange) error
}

// What a route may have in place of a verb.
const (
	byBody      = ""       // its handler calls allow itself, once it has read what is asked
	globalAdmin = "global" // admin on [captoken.Global]
)

var routes = []route{
	{"POST /v1/{ns}/gate", "gate", byBody, (*api).gate},
	{"GET /v1/{ns}/gate/{id}", "poll", captoken.Put, (*api).poll},
	{"POST /v1/{ns}/gate/{id}/result", "result", captoken.Put, (*api).result},
	{"POST /v1/{ns}/backlog", "backlog", byBody, (*api).backlog},
	{"POST /v1/{ns}/outcomes", "outcomes", captoken.Put, (*api).outcomes},
	{"POST /v1/{ns}/permits", "permit", byBody, (*api).permit},
	{"POST /v1/{ns}/permits/redeem", "redeem", byBody, (*api).redeem},
	{"POST /v1/traces", tracesOp, byBody, (*api).traces},
	{"POST /v1/{ns}/traces", tracesOp, byBody, (*api).traces},

	{"POST /v1/{ns}/objects", "put", captoken.Put, (*api).put},
	{"DELETE /v1/{ns}/objects/{id...}", "delete", captoken.Delete, (*api).delete},
	{"POST /v1/{ns}/transactions", "transaction", byBody, (*api).transact},
	{"GET /v1/{ns}/objects/{id...}", "get", captoken.Get, (*api).get},
	{"GET /v1/{ns}/state", "state", captoken.Get, (*api).state},
	{"POST /v1/{ns}/query", "query", captoken.Query, (*api).query},
	{"GET /v1/{ns}/watch", "watch", captoken.Watch, (*api).watch},

	{"POST /v1/{ns}/lease/acquire", "lease_acquire", captoken.Lease, (*api).acquire},
	{"POST /v1/{ns}/lease/renew", "lease_renew", captoken.Lease, (*api).renew},
	{"POST /v1/{ns}/lease/release", "lease_release", captoken.Lease, (*api).release},

	// An agent can make snapshots and get back its own hand-over. All else is the operator's.
	{"POST /v1/{ns}/snapshots", "take_snapshot", captoken.Put, (*api).capture},
	{"GET /v1/{ns}/handover", "handover", captoken.Put, (*api).handover},

	{"POST /admin/namespaces/{ns}/invariants", "set_invariants", globalAdmin, (*api).setInvariants},
	{"GET /admin/namespaces/{ns}/invariants", "get_invariants", globalAdmin, (*api).invariants},
	{"GET /admin/namespaces/{ns}/chain-verify", "chain_verify", globalAdmin, (*api).verifyChain},
	{"POST /admin/snapshot", "snapshot", globalAdmin, (*api).snapshot},
	{"GET /admin/manifest", "manifest", globalAdmin, (*api).manifest},
	{"POST /admin/trim-wal", "trim_wal", globalAdmin, (*api).trim},
	{"GET /admin/dump", "dump", globalAdmin, (*api).dump},
	{"POST /admin/explain-query", "explain_query", byBody, (*api).explain},

	{"POST /admin/namespaces/{ns}/claims", "submit_claim", captoken.Admin, (*api).submitClaim},
	{"GET /admin/namespaces/{ns}/claims", "list_claims", captoken.Admin, (*api).listClaims},
	{"GET /admin/namespaces/{ns}/claims/{id}", "get_claim", captoken.Admin, (*api).claim},
	{"GET /admin/namespaces/{ns}/claims/{id}/proof", "get_proof", captoken.Admin, (*api).proof},
	{"POST /admin/namespaces/{ns}/claims/{id}/challenge", "challenge", captoken.Admin, (*api).challenge},
	{"GET /admin/namespaces/{ns}/claims/{id}/challenges", "list_challenges", captoken.Admin, (*api).challenges},
	{"GET /admin/namespaces/{ns}/challenges", "list_challenges", captoken.Admin, (*api).challenges},
	{"GET /admin/domains", "list_domains", globalAdmin, (*api).domains},
	{"POST /admin/domains", "register_domain", globalAdmin, (*api).registerDomain},
	{"POST /admin/domains/validate", "validate_domain", globalAdmin, (*api).validateDomain},
}

func New(service *control.Service, guard *captoken.Guard, dir datadir.Dir) http.Handler {
	return newAPI(service, guard, dir).handler()
}

func newAPI(service *control.Service, guard *captoken.Guard, dir datadir.Dir) *api {
	return &api{
		service: service, store: service.Store, guard: guard, dir: dir, metrics: newMetrics(service, dir),
		spans: repro.NewReceiver(), room: httpx.NewRoom(), patience: 30 * time.Second, heartbeat: 15 * time.Second,
		gatherer: gatherer{open: map[string]*gathering{}},
	}
}

func (a *api) handlers() map[string]http.Handler {
	a.metrics.timeAgents(a.service)
	pages := console.New(a.service)
	all := map[string]http.Handler{
		"GET /health":  httpx.Handler(a.health),
		"GET /metrics": http.HandlerFunc(a.scrape),
		control.Prefix: a.forOperations(a.service.Handler()),
		"GET /{$}":     pages,
		console.Prefix: pages,
	}
	for _, r := range routes {
		all[r.pattern] = a.forOwner(a.serve(r))
	}
	return all
}

func (a *api) handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, handler := range a.handlers() {
		mux.Handle(pattern, handler)
	}
	guarded := refuseWebPages(mux, a.guard.Open())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The server's own ReadTimeout would be one for all, and the operator needs longer.
		if r.ContentLength != 0 {
			readWithin(w, a.patience)
		}
		guarded.ServeHTTP(w, r)
	})
}

// health is open to anyone, so it gives no cause; that would name a path.
func (a *api) health(w http.ResponseWriter, r *http.Request) error {
	if a.store.CheckStorage(r.Context()) != nil {
		return httpx.Errorf(http.StatusServiceUnavailable, "the node cannot store what it is sent; see: thymus status")
	}
	_, err := io.WriteString(w, "ok")
	return err
}

// readWithin bounds the reading of a body. The server lifts the bound at the body's end.
func readWithin(w http.ResponseWriter, d time.Duration) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(d)) // a server without deadlines only waits longer
}

// maxSmallRequest keeps a subscriber or an approver from sending as much as the operator may.
const maxSmallRequest = 1 << 20

// forOperations admits the operator, and to their own operations hooks, approvers and the subscriber to alerts.
func (a *api) forOperations(next http.Handler) http.Handler {
	return httpx.Handler(func(w http.ResponseWriter, r *http.Request) error {
		if control.ReadsAlerts(r.URL.EscapedPath()) && a.guard.CheckSubscriber(r.Header.Get("Authorization")) == nil {
			return serveSmall(next, w, r)
		}
		if control.FromApprover(r) {
			r, err := a.service.AuthorizeApprover(r)
			if err != nil {
				return err
			}
			return serveSmall(next, w, r)
		}
		r, err := control.Authorize(a.guard, r)
		if err != nil {
			return err
		}
		if control.FromAgent(r) {
			return a.room.Serve(w, r, control.MaxRequest, func(w http.ResponseWriter) error {
				next.ServeHTTP(w, r)
				return nil
			})
		}
		if r.ContentLength != 0 {
			readWithin(w, operatorTime)
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func serveSmall(next http.Handler, w http.ResponseWriter, r *http.Request) error {
	body, err := httpx.Body(w, r, maxSmallRequest)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	next.ServeHTTP(w, r)
	return nil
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
