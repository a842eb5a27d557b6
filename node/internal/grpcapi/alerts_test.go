package grpcapi

import (
	"testing"

	"google.golang.org/grpc"
	code "google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/testkit"
	thymusv1 "github.com/thymus-network/thymus/proto/thymus/v1"
	"github.com/thymus-network/thymus/statecore"
)

func (f fixture) subscribe(req *thymusv1.SubscribeRequest) (next func() (*thymusv1.Alert, error)) {
	stream := testkit.Must(f.conn.NewStream(f.ctx, &grpc.StreamDesc{ServerStreams: true}, thymusv1.AlertsSubscribeProcedure))
	_, _ = stream.SendMsg(req), stream.CloseSend() // a refusal comes with the answer
	return func() (*thymusv1.Alert, error) {
		alert := new(thymusv1.Alert)
		return alert, stream.RecvMsg(alert)
	}
}

func TestAlerts(t *testing.T) {
	f := start(t, captoken.Keys{})
	raise := func(how func(*statecore.Tx, string, string) error, message string) {
		testkit.OK(f.store.Update(f.ctx, func(tx *statecore.Tx) error { return how(tx, "security", message) }))
	}
	raise(alerts.Alarm, "seen before")
	raise(alerts.Alarm, "missed")
	subscriber := f.as(captoken.SubscriberToken("operator"))
	next := subscriber.subscribe(&thymusv1.SubscribeRequest{After: 1, Severity: "critical"})
	testkit.Equal(t, "after the cursor", testkit.Must(next()).Message, "missed")
	raise(alerts.Warn, "minor")
	raise(alerts.Alarm, "new")
	testkit.Equal(t, "live", testkit.Must(next()).Seq, 4)

	_, err := f.subscribe(&thymusv1.SubscribeRequest{})()
	testkit.Equal(t, "with no token", status.Code(err), code.Unauthenticated)
	_, err = subscriber.subscribe(&thymusv1.SubscribeRequest{Kinds: []string{"capsules"}})()
	testkit.Equal(t, "with an unknown kind", status.Code(err), code.InvalidArgument)
	close(f.closing)
	_, err = next()
	testkit.Equal(t, "when the node stops", status.Code(err), code.Unavailable)
}
