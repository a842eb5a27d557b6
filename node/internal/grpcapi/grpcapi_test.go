package grpcapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	code "google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/testkit"
	pb "github.com/thymus-network/thymus/proto/agentstate/v1"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// A fixture is a server, and a stock client that shares no code with it.
type fixture struct {
	*testing.T
	ctx     context.Context
	store   *statecore.Store
	conn    *grpc.ClientConn
	server  *httptest.Server
	closing chan struct{}
	calls   *atomic.Int32 // under way
}

func start(t *testing.T, keys captoken.Keys, adjust ...func(*service)) fixture {
	t.Parallel()
	f := fixture{T: t, ctx: t.Context(), store: testkit.Store(t, t.TempDir()), closing: make(chan struct{}), calls: new(atomic.Int32)}
	s := newService(f.store, prometheus.NewRegistry(), captoken.NewGuard(keys, "", "operator"), f.closing)
	for _, change := range adjust {
		change(s)
	}
	handler := s.handler()
	f.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.calls.Add(1)
		defer f.calls.Add(-1)
		handler.ServeHTTP(w, r)
	}))
	f.server.Config.Protocols = new(http.Protocols)
	f.server.Config.Protocols.SetUnencryptedHTTP2(true)
	f.server.Start()
	t.Cleanup(f.server.Close)
	f.conn = testkit.Must(grpc.NewClient(f.server.Listener.Addr().String(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithStaticStreamWindowSize(1<<16)))
	t.Cleanup(func() { testkit.OK(f.conn.Close()) })
	return f
}

func (f fixture) as(token string) fixture {
	f.ctx = metadata.AppendToOutgoingContext(f.ctx, "authorization", "Bearer "+token)
	return f
}

func call[Out any](f fixture, method string, in proto.Message) (*Out, error) {
	out := new(Out)
	return out, f.conn.Invoke(f.ctx, "/agentstate.v1.AgentState/"+method, in, out)
}

// try calls a method for its status alone.
func (f fixture) try(method string, in proto.Message) (err error) {
	if req, ok := in.(*pb.WatchRequest); ok {
		_, err = f.watch(req.FromCommit).Recv()
	} else {
		_, err = call[pb.Empty](f, method, in)
	}
	return err
}

func (f fixture) put(id, body string) *pb.Object {
	return testkit.Must(call[pb.Object](f, "Put", &pb.PutRequest{
		Ns: "app", Type: "task", Id: id, BodyJson: body, Tags: map[string]string{"name": id},
	}))
}

// fill commits n objects.
func (f fixture) fill(n int, body any) {
	for from := 0; from < n; from += 50 {
		var writes []statecore.Write
		for i := from; i < min(from+50, n); i++ {
			writes = append(writes, statecore.Write{Event: event.Event{Op: event.Put, Type: "task", ID: fmt.Sprint(i), Body: body}})
		}
		testkit.Must(f.store.Commit(f.ctx, "app", statecore.Terms{}, writes...))
	}
}

func (f fixture) watch(from uint64) grpc.ServerStreamingClient[pb.WatchEvent] {
	stream := testkit.Must(f.conn.NewStream(f.ctx, &grpc.StreamDesc{ServerStreams: true}, "/agentstate.v1.AgentState/Watch"))
	_ = stream.SendMsg(&pb.WatchRequest{Ns: "app", FromCommit: from}) // Recv reports a refusal
	testkit.OK(stream.CloseSend())
	testkit.Must(stream.Header())
	return &grpc.GenericClientStream[pb.WatchRequest, pb.WatchEvent]{ClientStream: stream}
}

func (f fixture) wantStatus(err error, want code.Code, text string) {
	f.Helper()
	if s := status.Convert(err); s.Code() != want || !strings.Contains(s.Message(), text) {
		f.Errorf("got %v, want %v with %q", err, want, text)
	}
}

func TestObjects(t *testing.T) {
	f := start(t, captoken.Keys{})
	first := testkit.Must(call[pb.Object](f, "Put", &pb.PutRequest{
		Ns: "app", Type: "task", BodyJson: `{"n": 12345678901234567890123, "a": 1.0}`, Tags: map[string]string{"k": "v"},
		TtlSeconds: 3600, Parents: []string{"p"}, Cause: &pb.Cause{Actor: "me", Trigger: "cron", Note: "why"},
	}))
	testkit.Equal(t, "the object", []any{
		len(first.Id), len(first.Commit), first.Ns, first.Type, first.BodyJson,
		first.Tags, first.TtlSeconds, first.Parents, first.Cause.Trigger,
	},
		`[26 64 app task {"a":1.0,"n":12345678901234567890123} map[k:v] 3600 [p] cron]`)
	second := f.put(first.Id, "")
	wantGet := func(at string, want *pb.Object) {
		t.Helper()
		if got, err := call[pb.Object](f, "Get", &pb.GetRequest{Ns: "app", Id: first.Id, AtTsRfc3339: at}); !proto.Equal(got, want) {
			t.Errorf("at %q: got %v, %v; want %v", at, got, err, want)
		}
	}
	wantGet("", second)
	testkit.OK(f.try("Delete", &pb.DeleteRequest{Ns: "app", Id: first.Id}))
	wantGet(first.TsRfc3339, first)
	f.wantStatus(f.try("Get", &pb.GetRequest{Ns: "app", Id: first.Id}), code.NotFound, "object not found")
	f.wantStatus(f.try("Delete", &pb.DeleteRequest{Ns: "app", Id: first.Id}), code.NotFound, "object not found")
}

func TestQuery(t *testing.T) {
	f := start(t, captoken.Keys{})
	f.fill(2*queryPage, nil)
	f.put("a", `{"job": {"state": "a==b"}}`)
	f.put("b", `{"job": {"state": "done"}}`)
	for want, q := range map[string]*pb.QueryRequest{
		"tags: a":    {TagJson: `{"name": "a"}`},
		"compare: a": {Jsonpath: `$.job.state == "a==b"`},
		"object: b":  {Jsonpath: `{"$.job.state": "done"}`},
		"as HTTP: a": {Jsonpath: `{"equals": {"$.job.state": "a==b"}}`},
		"both:":      {TagJson: `{"name": "a"}`, Jsonpath: `{"$.job.state": "done"}`},
	} {
		q.Ns = "app"
		got := []string{want[:strings.Index(want, ":")+1]}
		for _, o := range testkit.Must(call[pb.QueryResponse](f, "Query", q)).Objects {
			got = append(got, o.Id)
		}
		testkit.Equal(t, "found", strings.Join(got, " "), want)
	}
	testkit.Equal(t, "all", len(testkit.Must(call[pb.QueryResponse](f, "Query", &pb.QueryRequest{Ns: "app"})).Objects), 2*queryPage+2)
}

func TestRefusals(t *testing.T) {
	f := start(t, captoken.Keys{})
	testkit.OK(f.store.Update(f.ctx, func(tx *statecore.Tx) error {
		return tx.SetInvariants("app", testkit.Must(jsonv.Decode([]byte(`{"rules": [{"field": "body.n", "gte": 0}]}`))))
	}))
	put := func(ns, body string) error { return f.try("Put", &pb.PutRequest{Ns: ns, Type: "t", BodyJson: body}) }
	f.wantStatus(put("app", `{"n": -1}`), code.FailedPrecondition, "invariant_violation: field 'body.n' must be >= 0")
	f.wantStatus(put("app", `{`), code.InvalidArgument, "body_json")
	f.wantStatus(put("app", strings.Repeat("[", 1000)), code.InvalidArgument, "deep")
	f.wantStatus(put("app", strings.Repeat(" ", maxMessage)), code.ResourceExhausted, "larger")
	f.wantStatus(put("@node", "1"), code.InvalidArgument, "namespace")
	f.wantStatus(f.try("Get", &pb.GetRequest{Ns: "app", AtTsRfc3339: "noon"}), code.InvalidArgument, "at_ts_rfc3339")
	f.wantStatus(f.try("Query", &pb.QueryRequest{Ns: "app", TagJson: `{"a": 1}`}), code.InvalidArgument, "tag_json")
	f.wantStatus(f.try("Query", &pb.QueryRequest{Ns: "app", Jsonpath: "$.a"}), code.InvalidArgument, "jsonpath")
}

func TestEveryMethodNeedsItsToken(t *testing.T) {
	keys := captoken.Keys{ActiveID: "active", Active: "secret"}
	f := start(t, keys)
	with := func(c captoken.Claims) fixture { return f.as(captoken.Mint(keys.ActiveID, keys.Active, c)) }
	for _, m := range []struct {
		name string
		in   proto.Message
	}{
		{"Put", &pb.PutRequest{Ns: "app", Type: "t", Id: "a"}}, {"Get", &pb.GetRequest{Ns: "app", Id: "a"}},
		{"Query", &pb.QueryRequest{Ns: "app"}}, {"Watch", &pb.WatchRequest{}}, {"Delete", &pb.DeleteRequest{Ns: "app", Id: "a"}},
	} {
		f.wantStatus(f.try(m.name, m.in), code.Unauthenticated, "missing token")
		f.wantStatus(f.as("active.e30.AAAA").try(m.name, m.in), code.Unauthenticated, "bad sig")
		f.wantStatus(with(captoken.Claims{Expires: new(int64(1))}).try(m.name, m.in), code.Unauthenticated, "expired")
		f.wantStatus(with(captoken.Claims{Namespaces: []string{"other"}}).try(m.name, m.in), code.PermissionDenied, "ns denied")
		f.wantStatus(with(captoken.Claims{Verbs: []string{captoken.Admin}}).try(m.name, m.in), code.PermissionDenied, "verb denied")
		f.wantStatus(with(captoken.Claims{Namespaces: []string{"app"}, Verbs: []string{strings.ToLower(m.name)}}).try(m.name, m.in),
			code.OK, "")
	}
	f.wantStatus(with(captoken.Claims{MaxBytes: new(int64(4))}).try("Put", &pb.PutRequest{Ns: "app", Type: "t"}),
		code.ResourceExhausted, "too_large")
}

func TestHealthAndReflection(t *testing.T) {
	f := start(t, captoken.Keys{ActiveID: "active", Active: "secret"})
	for _, name := range []string{"", "agentstate.v1.AgentState"} {
		answer := testkit.Must(health.NewHealthClient(f.conn).Check(f.ctx, &health.HealthCheckRequest{Service: name}))
		testkit.Equal(t, "health", answer.Status, "SERVING")
	}
	stream := testkit.Must(reflection.NewServerReflectionClient(f.conn).ServerReflectionInfo(f.ctx))
	ask := func(req *reflection.ServerReflectionRequest) *reflection.ServerReflectionResponse {
		testkit.OK(stream.Send(req))
		return testkit.Must(stream.Recv())
	}
	var methods []string
	list := ask(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_ListServices{}})
	for _, s := range list.GetListServicesResponse().Service {
		found := ask(&reflection.ServerReflectionRequest{
			MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: s.Name},
		})
		var file descriptorpb.FileDescriptorProto
		testkit.OK(proto.Unmarshal(found.GetFileDescriptorResponse().FileDescriptorProto[0], &file))
		methods = append(methods, s.Name+"/"+file.Service[0].Method[0].GetName())
	}
	testkit.Equal(t, "first methods", methods, "[agentstate.v1.AgentState/Put thymus.v1.Alerts/Subscribe grpc.health.v1.Health/Check]")
}

func TestWebPagesAreRefused(t *testing.T) {
	f := start(t, captoken.Keys{})
	client := &http.Client{Transport: &http.Transport{Protocols: f.server.Config.Protocols}}
	defer client.CloseIdleConnections()
	for _, c := range []struct {
		header http.Header
		want   int
	}{
		{http.Header{"Content-Type": {"application/grpc"}, "Origin": {"null"}}, http.StatusForbidden},
		{http.Header{"Content-Type": {"application/grpc-web+proto"}}, http.StatusUnsupportedMediaType},
		{http.Header{"Content-Type": {"application/json"}}, http.StatusUnsupportedMediaType},
	} {
		req := testkit.Must(http.NewRequest(http.MethodPost, f.server.URL+pb.AgentStatePutProcedure,
			strings.NewReader(`{"ns":"app","type":"t"}`)))
		req.Header = c.header
		resp, err := client.Do(req)
		testkit.OK(err)
		testkit.OK(resp.Body.Close())
		testkit.Equal(t, fmt.Sprint(c.header), resp.StatusCode, c.want)
	}
}

func TestWatchReplaysAndResumes(t *testing.T) {
	f := start(t, captoken.Keys{})
	f.put("a", "1")
	all := f.watch(0)
	first := testkit.Must(all.Recv())
	testkit.Equal(t, "replayed", []any{first.Type, first.Id, first.Obj.BodyJson}, "[put a 1]")
	testkit.OK(f.try("Delete", &pb.DeleteRequest{Ns: "app", Id: "a"}))
	for _, e := range []*pb.WatchEvent{testkit.Must(all.Recv()), testkit.Must(f.watch(first.Commit).Recv())} {
		testkit.Equal(t, "next", []any{e.Type, e.Id, e.Obj == nil, e.Commit > first.Commit}, "[delete a true true]")
	}
	close(f.closing)
	_, err := all.Recv()
	f.wantStatus(err, code.Unavailable, "stopping")
}

func TestWatchHasNoBufferToOverflow(t *testing.T) {
	const n = 10_500
	f := start(t, captoken.Keys{})
	stream := f.watch(0)
	f.fill(n, nil) // while nothing is read
	for i := range n {
		if e := testkit.Must(stream.Recv()); e.Id != fmt.Sprint(i) {
			t.Fatalf("event %d is %v", i, e)
		}
	}
}

func TestSlowWatcherIsToldWhereToResume(t *testing.T) {
	f := start(t, captoken.Keys{}, func(s *service) { s.slow = -1 })
	f.fill(2, nil)
	stream := f.watch(0)
	first := testkit.Must(stream.Recv())
	_, err := stream.Recv()
	f.wantStatus(err, code.ResourceExhausted, fmt.Sprintf("overflow last_commit=%d retry_after_ms=250", first.Commit))
	testkit.Equal(t, "resumed at", testkit.Must(f.watch(first.Commit).Recv()).Id, 1)
}

func TestStalledWatcherIsDropped(t *testing.T) {
	f := start(t, captoken.Keys{}, func(s *service) { s.stalled = 50 * time.Millisecond })
	f.watch(0)
	f.fill(20, strings.Repeat("x", 1<<15))
	testkit.Eventually(t, "the call to end", func() bool { return f.calls.Load() == 0 })
}

func TestClosingEndsCallsThatWaitForTheirClients(t *testing.T) {
	f := start(t, captoken.Keys{})
	f.watch(0)
	testkit.Must(reflection.NewServerReflectionClient(f.conn).ServerReflectionInfo(f.ctx))
	testkit.Must(health.NewHealthClient(f.conn).Watch(f.ctx, &health.HealthCheckRequest{}))
	f.fill(20, strings.Repeat("x", 1<<15))
	testkit.Eventually(t, "the calls to start", func() bool { return f.calls.Load() == 3 })
	close(f.closing)
	testkit.Eventually(t, "the calls to end", func() bool { return f.calls.Load() == 0 })
}
