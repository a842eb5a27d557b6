package relay

import (
	"net/http"
	"sync"

	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// These carry what the writer cannot see of a request that another process has taken in.
// They count only on the back channel, and that process always sets them.
const (
	portHeader  = "Thymus-Relay-Port"
	tlsHeader   = "Thymus-Relay-Tls"
	ownerHeader = "Thymus-Relay-Owner"
	// These two are that process's own addresses.
	apiHeader  = "Thymus-Relay-Api"
	grpcHeader = "Thymus-Relay-Grpc"
)

// A Local is this process, while it is the writer.
type Local struct {
	handlers map[Port]http.Handler

	mu      sync.Mutex
	closed  bool
	serving sync.WaitGroup
}

func NewLocal(web, grpc http.Handler) *Local {
	return &Local{handlers: map[Port]http.Handler{Web: web, GRPC: grpc}}
}

func (l *Local) admit() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.serving.Add(1)
	}
	return !l.closed
}

// Close turns further requests away. The channel is closed once those under way have ended.
func (l *Local) Close() (drained <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	done := make(chan struct{})
	go func() {
		l.serving.Wait()
		close(done)
	}()
	return done
}

func (l *Local) try(port Port, w http.ResponseWriter, r *request) (taken bool) {
	if !l.admit() {
		return false
	}
	defer l.serving.Done()
	if r.read || r.isStream() {
		l.handlers[port].ServeHTTP(w, r.fresh())
	} else {
		l.handlers[port].ServeHTTP(w, r.Request)
	}
	if answer, held := w.(*reply); held {
		answer.WriteHeader(http.StatusOK) // as a server does for a handler that says nothing
	}
	return true
}

// BackChannel serves the node's other processes, and commands. It passes nothing on, so no request can go in a circle.
func (r *Relay) BackChannel() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		local, isLocal := r.current().(*Local)
		if port, req := asSent(incoming); !isLocal || !local.try(port, w, &request{Request: req}) {
			w.WriteHeader(http.StatusMisdirectedRequest)
		}
	})
}

// asSent returns a request as its client has made it.
func asSent(r *http.Request) (Port, *http.Request) {
	ctx := captoken.WithOwner(r.Context(), r.Header.Get(ownerHeader) == "true")
	if api := r.Header.Get(apiHeader); api != "" {
		ctx = control.Through(ctx, control.Addresses{API: api, GRPC: r.Header.Get(grpcHeader)})
	}
	r = r.WithContext(ctx)
	if r.Header.Get(tlsHeader) == "false" {
		r.TLS = nil
	}
	if Port(r.Header.Get(portHeader)) == GRPC {
		return GRPC, r
	}
	return Web, r
}
