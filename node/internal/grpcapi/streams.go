package grpcapi

import (
	"context"
	"fmt"
	"math"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	pb "github.com/thymus-network/thymus/proto/agentstate/v1"
	thymusv1 "github.com/thymus-network/thymus/proto/thymus/v1"
	"github.com/thymus-network/thymus/statecore"
)

// A watcher reads the ledger, so however slow it is, no writer waits for it. It
// is dropped only to free what its stream holds.
const (
	// slowReader is how long one event may take before the watcher is told to resume.
	slowReader = 30 * time.Second
	// stalledReader is when the stream is reset: a status cannot pass unread events.
	stalledReader = 2 * time.Minute
	retryAfter    = 250 * time.Millisecond
)

func (s *service) Watch(ctx context.Context, req *pb.WatchRequest, stream *connect.ServerStream[pb.WatchEvent]) (err error) {
	defer s.coded(&err)
	need := captoken.Need{Namespace: req.Ns, Verb: captoken.Watch}
	if ctx, err = s.admit(ctx, need); err != nil {
		return err
	}
	after := int64(min(req.FromCommit, math.MaxInt64))
	if err := s.store.NoteRead(ctx, req.Ns, map[string]any{"op": "watch", "after": after}); err != nil {
		return err
	}
	// Some clients wait for the headers before they return the stream.
	if err := stream.Send(nil); err != nil {
		return err
	}
	for {
		updates, err := s.store.Updates(ctx, req.Ns, after)
		if err != nil {
			return err
		}
		// The token may have expired meanwhile.
		if _, err := s.admit(ctx, need); err != nil {
			return err
		}
		for _, u := range updates {
			if err := s.send(ctx, stream, u); err != nil {
				return err
			}
			after = u.Seq
		}
	}
}

func (s *service) send(ctx context.Context, stream *connect.ServerStream[pb.WatchEvent], u statecore.Update) error {
	e := &pb.WatchEvent{Type: "delete", Id: u.ID, Commit: uint64(u.Seq)}
	if u.Object != nil {
		e.Type, e.Obj = "put", message(u.Object)
	}
	start := time.Now()
	err := s.unlessStalled(ctx, func() error { return stream.Send(e) })
	if err == nil && time.Since(start) > s.slow {
		return connect.NewError(connect.CodeResourceExhausted,
			fmt.Errorf("overflow last_commit=%d retry_after_ms=%d", u.Seq, retryAfter.Milliseconds()))
	}
	return err
}

// unlessStalled resets the stream if its reader does not take what is sent.
func (s *service) unlessStalled(ctx context.Context, send func() error) error {
	// A timer, since a standing deadline would cost two messages to the connection for each event.
	reset := make(chan struct{})
	timer := time.AfterFunc(s.stalled, func() {
		defer close(reset)
		_ = callerOf(ctx).stream.SetWriteDeadline(time.Now()) // an HTTP/2 stream always takes deadlines
	})
	err := send()
	if !timer.Stop() {
		<-reset
	}
	return err
}

func (s *service) Subscribe(ctx context.Context, req *thymusv1.SubscribeRequest, stream *connect.ServerStream[thymusv1.Alert]) (err error) {
	defer s.coded(&err)
	sub := alerts.Subscription{After: req.After, Severity: req.Severity, Kinds: req.Kinds, Tools: req.Tools}
	feed, err := alerts.Subscribe(ctx, s.store, sub)
	if err != nil {
		return err
	}
	// Some clients wait for the headers before they return the stream.
	if err := stream.Send(nil); err != nil {
		return err
	}
	for {
		page, err := feed.Await(ctx)
		if err != nil {
			return err
		}
		for _, alert := range page {
			if err := s.unlessStalled(ctx, func() error { return stream.Send(alertMessage(alert)) }); err != nil {
				return err
			}
		}
	}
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
