package grpcapi

import (
	"context"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/thymus-network/thymus/internal/alerts"
	thymusv1 "github.com/thymus-network/thymus/proto/thymus/v1"
)

func (s *service) Subscribe(ctx context.Context, req *thymusv1.SubscribeRequest, stream *connect.ServerStream[thymusv1.Alert]) (err error) {
	defer s.coded(&err)
	feed, err := alerts.Subscribe(ctx, s.store, alerts.Subscription{After: req.After, Severity: req.Severity, Kinds: req.Kinds, Tools: req.Tools})
	if err != nil {
		return err
	}
	// Some clients wait for the headers before they return the stream.
	for err = stream.Send(nil); err == nil; {
		var page []alerts.Alert
		page, err = feed.Await(ctx)
		for i := 0; i < len(page) && err == nil; i++ {
			err = s.unlessStalled(ctx, func() error { return stream.Send(alertMessage(page[i])) })
		}
	}
	return err
}

func alertMessage(a alerts.Alert) *thymusv1.Alert {
	m := &thymusv1.Alert{
		Seq: a.Seq, Time: timestamppb.New(a.Time), Kind: a.Kind, Severity: a.Severity, Message: a.Message, Tools: a.Tools,
		Cid: a.CID, Title: a.Title, Publisher: string(a.Publisher), From: a.From, Status: a.Status, Verdict: string(a.Verdict),
		Counts: map[string]int64{}, Rule: a.Rule, Count: int64(a.Count), Ns: a.Namespace, Violation: a.Violation,
	}
	for status, n := range a.Counts {
		m.Counts[status] = int64(n)
	}
	return m
}
