// Package relay lets any process of a node answer any request, by passing it to the one that is the writer.
//
// While there is none, a request waits. One that has surely had no effect is sent again to the
// next writer, and a stream goes on there from its last whole message. So a client sees
// a change of writer only if a write of its own was under way.
package relay

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

const (
	// requestWait is how long after the loss of a writer requests wait for the next. Past that it is an outage,
	// and they fail at once. streamWait is the same for a stream that has begun.
	requestWait = 10 * time.Second
	streamWait  = 2 * time.Minute
	// healthWait is how long the writer has to say whether it is well.
	healthWait = 2 * time.Second
	retryPause = 50 * time.Millisecond
)

// A Port is one of the two that a node serves.
type Port string

const (
	Web  Port = "web"
	GRPC Port = "grpc"
)

// A Writer takes requests during one term. It is a [Local] or a [Remote].
type Writer interface {
	// try serves a request, and reports whether it may have had an effect.
	try(Port, http.ResponseWriter, *request) (taken bool)
}

// A Relay is one process's. It is safe for concurrent use.
type Relay struct {
	// closing ends the streams.
	closing context.Context

	mu     sync.Mutex
	writer Writer
	// missed is since when requests have found no writer, or zero.
	missed time.Time
}

func New(closing context.Context) *Relay {
	return &Relay{closing: closing}
}

// Point says where requests go from now on. With nil, they wait.
func (r *Relay) Point(w Writer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writer = w
	r.missed = time.Time{}
	if w == nil {
		r.missed = time.Now()
	}
}

func (r *Relay) current() Writer {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.writer
}

// noteTry returns since when there has been no answer. A writer that has lost the database cannot say that it is gone.
func (r *Relay) noteTry(answered bool) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if answered {
		r.missed = time.Time{}
	} else if r.missed.IsZero() {
		r.missed = time.Now()
	}
	return r.missed
}

// Handler serves one of the process's ports.
func (r *Relay) Handler(port Port) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		req := &request{Request: incoming}
		writer := r.current()
		local, isLocal := writer.(*Local)
		switch {
		case req.asksHealth():
			r.answerHealth(port, w, req, writer)
		case isLocal && !req.isRepeatable() && local.try(port, w, req):
			// Nothing could be done about its failing, so nothing stands in between.
		default:
			r.pass(port, newReply(w, req))
		}
	})
}

// answerHealth does not wait, as a load balancer should send its requests elsewhere meanwhile.
func (r *Relay) answerHealth(port Port, w http.ResponseWriter, req *request, writer Writer) {
	ctx, cancel := context.WithTimeout(req.Context(), healthWait)
	defer cancel()
	req.Request = req.WithContext(ctx)
	answer := newReply(w, req)
	if writer == nil || answer.from(writer, port) != complete {
		answer.fail(errNoWriter)
	}
}

var (
	errNoWriter = httpx.Errorf(http.StatusServiceUnavailable, "the node has no writer just now, or its database is unavailable")
	errUnknown  = httpx.Errorf(http.StatusServiceUnavailable,
		"the node's writer was lost before it answered; the request may have taken effect, so look before you repeat it")
)

func (r *Relay) pass(port Port, answer *reply) {
	req := answer.request
	if req.isStream() {
		ctx, cancel := context.WithCancel(req.Context())
		defer cancel()
		defer context.AfterFunc(r.closing, cancel)()
		req.Request = req.WithContext(ctx)
	}
	for {
		if writer := r.current(); writer != nil {
			switch answer.from(writer, port) {
			case complete:
				r.noteTry(true)
				return
			case lost:
				answer.fail(errUnknown)
				return
			case interrupted:
				r.noteTry(true)
			case unanswered:
			}
		}
		wait := requestWait
		if answer.begun {
			wait = streamWait
		}
		if req.Context().Err() != nil || time.Since(r.noteTry(false)) > wait || !worker.Sleep(req.Context(), retryPause) {
			answer.fail(errNoWriter)
			return
		}
	}
}
