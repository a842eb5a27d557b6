// Package grpcapi serves the state store and the alerts over gRPC, with reflection and health.
package grpcapi

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"connectrpc.com/connect"
	"connectrpc.com/grpchealth"
	"connectrpc.com/grpcreflect"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	pb "github.com/thymus-network/thymus/proto/agentstate/v1"
	thymusv1 "github.com/thymus-network/thymus/proto/thymus/v1"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
)

const (
	maxMessage = event.MaxSize // bytes of a request, once decompressed
	envelope   = 5             // bytes before a message
	// closingGrace is how long an answer may take once the node is closing.
	closingGrace = 2 * time.Second
)

// Handler serves gRPC, so it needs a server that speaks HTTP/2. Streams end
// when closing is closed. Health and reflection need no token.
func Handler(store *statecore.Store, meters prometheus.Registerer, guard *captoken.Guard, closing <-chan struct{}) http.Handler {
	return newService(store, meters, guard, closing).handler()
}

func newService(store *statecore.Store, meters prometheus.Registerer, guard *captoken.Guard, closing <-chan struct{}) *service {
	return &service{
		store: store, metrics: newMetrics(meters), room: httpx.NewRoom(),
		guard: guard, closing: closing, slow: slowReader, stalled: stalledReader,
	}
}

type service struct {
	store   *statecore.Store
	metrics metrics
	room    *httpx.Room
	guard   *captoken.Guard
	closing <-chan struct{}

	slow, stalled time.Duration
}

func (s *service) handler() http.Handler {
	limit := connect.WithHandlerOptions(connect.WithReadMaxBytes(maxMessage), connect.WithCompression("gzip",
		func() connect.Decompressor { return new(unzipper) }, func() connect.Compressor { return gzip.NewWriter(io.Discard) }))
	reflector := grpcreflect.NewStaticReflector(pb.AgentStateName, thymusv1.AlertsName, grpchealth.HealthV1ServiceName)
	mux := http.NewServeMux()
	counted := connect.WithInterceptors(s.metrics)
	path, objects := pb.NewAgentStateHandler(s, limit, counted)
	mux.Handle(path, s.noStrangers(objects, func(r *http.Request) error {
		if err := s.guard.CheckOwner(r); err != nil {
			return err
		}
		_, err := s.guard.Identify(r.Header.Get("Authorization"))
		return err
	}))
	path, alerts := thymusv1.NewAlertsHandler(s, limit, counted)
	mux.Handle(path, s.noStrangers(alerts, func(r *http.Request) error { return s.guard.CheckSubscriber(r.Header.Get("Authorization")) }))
	mux.Handle(grpchealth.NewHandler(grpchealth.NewStaticChecker(pb.AgentStateName, thymusv1.AlertsName), limit))
	mux.Handle(grpcreflect.NewHandlerV1(reflector, limit))
	mux.Handle(grpcreflect.NewHandlerV1Alpha(reflector, limit))
	return grpcOnly(s.untilClosing(mux))
}

// An unzipper stops past the limit. Connect would go through the gigabytes that
// a message can expand to, only to say how many they are.
type unzipper struct {
	gzip.Reader
	read int
}

func (u *unzipper) Reset(r io.Reader) error {
	u.read = 0
	return u.Reader.Reset(r)
}

func (u *unzipper) Read(p []byte) (int, error) {
	if u.read > maxMessage {
		return 0, errors.New("the rest was not unzipped")
	}
	n, err := u.Reader.Read(p)
	u.read += n
	return n, err
}

// grpcOnly keeps web pages out. Connect would also speak gRPC-Web and plain
// JSON, which a browser can send.
func grpcOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		protocol, _, _ := strings.Cut(r.Header.Get("Content-Type"), "+")
		switch {
		case r.Header["Origin"] != nil:
			http.Error(w, "web pages may not use this port", http.StatusForbidden)
		case r.ProtoMajor != 2 || protocol != "application/grpc":
			http.Error(w, "this port speaks only gRPC, over HTTP/2", http.StatusUnsupportedMediaType)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// noStrangers refuses a token that is not genuine before a message is read for it. Any other waits for room.
func (s *service) noStrangers(next http.Handler, check func(*http.Request) error) http.Handler {
	refuse := connect.NewErrorWriter()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := check(r)
		if err == nil {
			err = s.room.Serve(w, r, maxMessage+envelope, func(w http.ResponseWriter) error {
				next.ServeHTTP(&batcher{w, callerOf(r.Context()).more}, r)
				return nil
			})
		}
		if err != nil {
			s.metrics.count("", s.status(err))    // the method is whatever the stranger wrote
			_ = refuse.Write(w, r, s.status(err)) // if the client has gone, there is nobody to tell
		}
	})
}

// A batcher passes over the flush that Connect makes after each message, while more are about to follow.
type batcher struct {
	http.ResponseWriter
	more *bool
}

func (b *batcher) Flush() {
	if !*b.more {
		_ = http.NewResponseController(b.ResponseWriter).Flush() // the next write fails too
	}
}

func (b *batcher) Unwrap() http.ResponseWriter { return b.ResponseWriter }

type caller struct {
	authorization string
	stream        *http.ResponseController
	more          *bool // see [batcher]
	// resumesAfter is the cursor of the last message that a stream has had already.
	resumesAfter int64
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

// untilClosing ends a call when the node closes, even if it is waiting for its client.
func (s *service) untilClosing(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := caller{authorization: r.Header.Get("Authorization"), stream: http.NewResponseController(w), more: new(bool)}
		c.resumesAfter, _ = strconv.ParseInt(r.Header.Get("Last-Event-ID"), 10, 64) // few have it
		ctx, cancel := context.WithCancel(context.WithValue(r.Context(), callerKey{}, c))
		done := make(chan struct{})
		go func() {
			defer close(done)
			select {
			case <-ctx.Done():
			case <-s.closing:
				cancel()
				// An HTTP/2 stream always takes deadlines.
				_ = c.stream.SetReadDeadline(time.Now())
				_ = c.stream.SetWriteDeadline(time.Now().Add(closingGrace))
			}
		}()
		// The stream must not be touched once the handler has returned.
		defer func() { cancel(); <-done }()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// admit checks the caller's token, and names its holder in what the call writes.
func (s *service) admit(ctx context.Context, need captoken.Need) (context.Context, error) {
	holder, err := s.guard.Check(callerOf(ctx).authorization, need)
	return actor.With(ctx, holder), err
}

// codes follows the HTTP API, so that an error is classified in one place.
var codes = map[int]connect.Code{
	http.StatusBadRequest:                 connect.CodeInvalidArgument,
	http.StatusUnauthorized:               connect.CodeUnauthenticated,
	http.StatusForbidden:                  connect.CodePermissionDenied,
	http.StatusNotFound:                   connect.CodeNotFound,
	http.StatusConflict:                   connect.CodeAborted,
	http.StatusRequestEntityTooLarge:      connect.CodeResourceExhausted,
	http.StatusTooManyRequests:            connect.CodeResourceExhausted,
	http.StatusUnavailableForLegalReasons: connect.CodePermissionDenied,
	http.StatusServiceUnavailable:         connect.CodeUnavailable,
}

func (s *service) status(err error) error {
	if _, coded := errors.AsType[*connect.Error](err); coded || err == nil {
		return err
	}
	if refusal, ok := errors.AsType[*statecore.Refusal](err); ok {
		if len(refusal.Violations) > 0 {
			err = fmt.Errorf("invariant_violation: %s", strings.Join(refusal.Violations, "; "))
		} else {
			err = fmt.Errorf("%w (rule %s)", err, refusal.Rule)
		}
		return connect.NewError(connect.CodeFailedPrecondition, err)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		select {
		case <-s.closing:
			return connect.NewError(connect.CodeUnavailable, errors.New("the node is stopping"))
		default:
			return err // Connect knows their codes
		}
	}
	return connect.NewError(cmp.Or(codes[httpx.StatusOf(err)], connect.CodeInternal), err)
}

// coded is deferred by each method.
func (s *service) coded(err *error) { *err = s.status(*err) }

func badField(name string, err error) error { return httpx.BadRequest(fmt.Errorf("%s: %w", name, err)) }

// metrics is an interceptor. It sees only methods that exist, so its labels are few.
type metrics struct {
	calls   *prometheus.CounterVec
	seconds *prometheus.HistogramVec
	streams *prometheus.GaugeVec
}

func newMetrics(r prometheus.Registerer) metrics {
	add, byMethod := promauto.With(r), []string{"method"}
	return metrics{
		calls: add.NewCounterVec(prometheus.CounterOpts{
			Name: "thymus_grpc_requests_total", Help: "gRPC calls that have ended.",
		}, []string{"method", "code"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "thymus_grpc_duration_seconds", Help: "Time to answer a unary gRPC call.",
			Buckets: prometheus.ExponentialBuckets(1e-4, 4, 10),
		}, byMethod),
		streams: add.NewGaugeVec(prometheus.GaugeOpts{Name: "thymus_grpc_streams", Help: "Open gRPC streams."}, byMethod),
	}
}

func (m metrics) count(method string, err error) {
	code := "ok"
	if err != nil {
		code = connect.CodeOf(err).String()
	}
	m.calls.WithLabelValues(method, code).Inc()
}

func (m metrics) WrapUnary(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, req connect.AnyRequest) (connect.AnyResponse, error) {
		start, method := time.Now(), req.Spec().Procedure
		resp, err := next(ctx, req)
		m.seconds.WithLabelValues(method).Observe(time.Since(start).Seconds())
		m.count(method, err)
		return resp, err
	}
}

func (m metrics) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return func(ctx context.Context, conn connect.StreamingHandlerConn) error {
		method := conn.Spec().Procedure
		m.streams.WithLabelValues(method).Inc()
		defer m.streams.WithLabelValues(method).Dec()
		err := next(ctx, conn)
		if ctx.Err() != nil {
			m.count(method, connect.NewError(connect.CodeCanceled, err))
		} else {
			m.count(method, err)
		}
		return err
	}
}

func (metrics) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return next
}
