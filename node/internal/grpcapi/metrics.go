package grpcapi

import (
	"context"
	"time"

	"connectrpc.com/connect"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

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
