package grpcapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	pb "github.com/thymus-network/thymus/proto/agentstate/v1"
	thymusv1 "github.com/thymus-network/thymus/proto/thymus/v1"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func (s *service) Put(ctx context.Context, req *pb.PutRequest) (_ *pb.Object, err error) {
	defer s.coded(&err)
	if ctx, err = s.admit(ctx, captoken.Need{Namespace: req.Ns, Verb: captoken.Put, Bytes: int64(proto.Size(req))}); err != nil {
		return nil, err
	}
	body, err := jsonv.Decode([]byte(cmp.Or(req.BodyJson, "null")))
	if err != nil {
		return nil, badField("body_json", err)
	}
	write := statecore.Write{
		Event: event.Event{Op: event.Put, Type: req.Type, ID: req.Id, Body: body, Tags: req.Tags},
		Meta:  ledger.Meta{Parents: req.Parents},
	}
	if req.TtlSeconds > 0 {
		write.TTL = &req.TtlSeconds
	}
	if c := req.Cause; proto.Size(c) > 0 {
		write.Cause = &ledger.Cause{Actor: c.Actor, Trigger: c.Trigger, Note: c.Note}
	}
	decisions, err := s.store.Commit(ctx, req.Ns, statecore.Terms{}, write)
	if err != nil {
		return nil, err
	}
	return message(decisions[0].Object), nil
}

func (s *service) Get(ctx context.Context, req *pb.GetRequest) (_ *pb.Object, err error) {
	defer s.coded(&err)
	if ctx, err = s.admit(ctx, captoken.Need{Namespace: req.Ns, Verb: captoken.Get}); err != nil {
		return nil, err
	}
	read := s.store.Object
	note := map[string]any{"op": "get", "id": req.Id}
	if req.AtTsRfc3339 != "" {
		at, err := time.Parse(time.RFC3339, req.AtTsRfc3339)
		if err != nil {
			return nil, badField("at_ts_rfc3339", errors.New("write a time like 2026-03-02T09:00:00Z"))
		}
		read = func(ctx context.Context, ns, id string) (statecore.Object, error) {
			return statecore.Read(ctx, s.store, func(v statecore.View) (statecore.Object, error) { return v.ObjectAt(ns, id, at) })
		}
		note["at"] = req.AtTsRfc3339
	}
	if err := s.store.NoteRead(ctx, req.Ns, note); err != nil {
		return nil, err
	}
	o, err := read(ctx, req.Ns, req.Id)
	if err != nil {
		return nil, err
	}
	return message(&o), nil
}

func (s *service) Delete(ctx context.Context, req *pb.DeleteRequest) (_ *pb.Empty, err error) {
	defer s.coded(&err)
	if ctx, err = s.admit(ctx, captoken.Need{Namespace: req.Ns, Verb: captoken.Delete}); err != nil {
		return nil, err
	}
	_, err = s.store.Commit(ctx, req.Ns, statecore.Terms{}, statecore.Write{Event: event.Event{Op: event.Delete, ID: req.Id}})
	return &pb.Empty{}, err
}

func message(o *statecore.Object) *pb.Object {
	m := &pb.Object{
		Id: o.ID, Ns: o.Namespace, Type: o.Type, BodyJson: string(jsonv.Encode(o.Body)), Tags: o.Tags,
		Parents: o.Parents, Commit: o.Commit, TsRfc3339: o.Time.UTC().Format(time.RFC3339Nano),
	}
	if o.TTL != nil {
		m.TtlSeconds = *o.TTL
	}
	if c := o.Cause; c != nil {
		m.Cause = &pb.Cause{Actor: c.Actor, Trigger: c.Trigger, Note: c.Note}
	}
	return m
}

const (
	maxAnswer = 64 << 20 // bytes; a query's answer is one message, with no cursor
	queryPage = 100      // objects read between checks of the answer's size
)

func (s *service) Query(ctx context.Context, req *pb.QueryRequest) (_ *pb.QueryResponse, err error) {
	defer s.coded(&err)
	if ctx, err = s.admit(ctx, captoken.Need{Namespace: req.Ns, Verb: captoken.Query}); err != nil {
		return nil, err
	}
	q := statecore.Query{Limit: new(queryPage)}
	if req.TagJson != "" && jsonv.Unmarshal([]byte(req.TagJson), &q.Tags) != nil {
		return nil, badField("tag_json", errors.New(`write an object of strings, like {"team": "x"}`))
	}
	if q.Equals, err = parseEquals(req.Jsonpath); err != nil {
		return nil, badField("jsonpath", err)
	}
	if err := s.store.NoteRead(ctx, req.Ns, map[string]any{"op": "query", "tags": q.Tags, "equals": q.Equals}); err != nil {
		return nil, err
	}
	return statecore.Read(ctx, s.store, func(v statecore.View) (*pb.QueryResponse, error) { return allPages(v, req.Ns, q) })
}

func allPages(v statecore.View, ns string, q statecore.Query) (*pb.QueryResponse, error) {
	answer, size := &pb.QueryResponse{}, 0
	for {
		page, next, err := v.Query(ns, q)
		if err != nil {
			return nil, err
		}
		for _, o := range page {
			m := message(&o)
			size += proto.Size(m)
			if size > maxAnswer {
				return nil, connect.NewError(connect.CodeResourceExhausted,
					fmt.Errorf("the answer is larger than the limit of %d MiB; "+
						"narrow the query, or page through it over HTTP", maxAnswer>>20))
			}
			answer.Objects = append(answer.Objects, m)
		}
		q.After = next
		if next == "" {
			return answer, nil
		}
	}
}

// parseEquals reads {"$.a": 1}, the HTTP API's {"equals": {"$.a": 1}}, or $.a == 1.
func parseEquals(filter string) (map[string]any, error) {
	filter = strings.TrimSpace(filter)
	if filter == "" {
		return nil, nil
	}
	if path, value, found := strings.Cut(filter, "=="); found && filter[0] == '$' {
		v, err := jsonv.Decode([]byte(value))
		return map[string]any{strings.TrimSpace(path): v}, err
	}
	v, _ := jsonv.Embedded(filter)
	equals, ok := v.(map[string]any)
	if !ok {
		return nil, errors.New(`write $.status == "done", or {"$.status": "done"}`)
	}
	if inner, ok := equals["equals"].(map[string]any); ok && len(equals) == 1 {
		return inner, nil
	}
	return equals, nil
}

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
	after := max(int64(min(req.FromCommit, math.MaxInt64)), callerOf(ctx).resumesAfter)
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
		for i, u := range updates {
			*callerOf(ctx).more = i+1 < len(updates)
			if err := s.send(ctx, stream, u); err != nil {
				return err
			}
			after = u.Seq
		}
	}
}

func (s *service) send(ctx context.Context, stream *connect.ServerStream[pb.WatchEvent], u statecore.Update) error {
	e, _ := statecore.Encoded(u, func() (*pb.WatchEvent, error) {
		e := &pb.WatchEvent{Type: "delete", Id: u.ID, Commit: uint64(u.Seq)}
		if u.Object != nil {
			e.Type, e.Obj = "put", message(u.Object)
		}
		return e, nil
	})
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
	sub.After = cmp.Or(callerOf(ctx).resumesAfter, sub.After)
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
