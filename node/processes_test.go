package node_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/operator/webhook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/node"
	pb "github.com/thymus-network/thymus/proto/agentstate/v1"
	thymusv1 "github.com/thymus-network/thymus/proto/thymus/v1"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A process is one of several on a database.
type process struct {
	*node.Node
	t          *testing.T
	dir, token string
}

// startProcess takes its keys from another, if there is one.
func startProcess(t *testing.T, url string, other *process) *process {
	p := &process{t: t, dir: t.TempDir()}
	if other != nil {
		for _, pattern := range []string{"*.key", "*.token"} {
			for _, path := range testkit.Must(filepath.Glob(filepath.Join(other.dir, pattern))) {
				testkit.OK(os.Link(path, filepath.Join(p.dir, filepath.Base(path))))
			}
		}
	}
	p.Node = testkit.Must(node.Start(t.Context(), node.Config{Dir: p.dir, Database: url, Listen: "127.0.0.1:0", GRPC: "127.0.0.1:0"}))
	t.Cleanup(func() { testkit.OK(p.Close()) })
	p.token = testkit.Must(datadir.Dir(p.dir).OperatorToken())
	return p
}

func (p *process) open(path, body string) *http.Response {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	req := testkit.Must(http.NewRequestWithContext(p.t.Context(), method, p.API()+path, strings.NewReader(body)))
	if strings.HasPrefix(path, control.Prefix) {
		req.Header.Set("Authorization", "Bearer "+p.token)
	}
	answer := testkit.Must(http.DefaultClient.Do(req))
	p.t.Cleanup(func() { answer.Body.Close() })
	return answer
}

// ask returns the status and the body.
func (p *process) ask(path, body string) string {
	answer := p.open(path, body) //nolint:bodyclose // open sees to it
	return fmt.Sprint(answer.StatusCode, " ", string(testkit.Must(io.ReadAll(answer.Body))))
}

func (p *process) expect(path, body, part string) string {
	p.t.Helper()
	answer := p.ask(path, body)
	if !strings.Contains(answer, part) {
		p.t.Fatalf("%s gives %s, which lacks %s", path, answer, part)
	}
	return answer
}

func (p *process) awaitReady() {
	testkit.Eventually(p.t, "readiness", func() bool { return p.ask("/health", "") == "200 ok" })
}

func operate[In, Out any](p *process, op control.Op[In, Out], in In) Out {
	c := testkit.Must(control.Connect(p.t.Context(), datadir.Dir(p.dir), control.Fail))
	defer c.Close()
	return testkit.Must(op.Call(p.t.Context(), c, in))
}

// events returns what reads the next one that has some text.
func (p *process) events(path string) (next func(part string) string) {
	lines := bufio.NewScanner(p.open(path, "").Body) //nolint:bodyclose // open sees to it
	return func(part string) string {
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), "data: ") && strings.Contains(lines.Text(), part) {
				return lines.Text()
			}
		}
		return fmt.Sprint("the stream has ended: ", lines.Err())
	}
}

func (p *process) call(ctx context.Context, procedure string, request any, options ...grpc.CallOption) grpc.ClientStream {
	conn := testkit.Must(grpc.NewClient(p.GRPC(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	p.t.Cleanup(func() { conn.Close() })
	stream := testkit.Must(conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, procedure, options...))
	testkit.OK(stream.SendMsg(request))
	testkit.OK(stream.CloseSend())
	testkit.Must(stream.Header())
	return stream
}

func TestAnAbsentStandbyShowsInHealthAndHoldsUpAnErasure(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, "hot_standby_feedback=on", "wal_receiver_status_interval=1")
	standby, p := server.Standby(), startProcess(t, server.URL("postgres"), nil)
	testkit.Eventually(t, "feedback", func() bool {
		return server.Text(`SELECT count(backend_xmin)::text FROM pg_stat_replication`) == "1"
	})
	const secret = "planted-5c1e"
	p.expect("/v1/default/gate", `{"op": "message", "text": "`+secret+`"}`, "200")
	p.expect(control.Prefix+"audit/erase", `{"containing": "`+secret+`", "reason": "asked"}`, `"count":1`)
	server.Exec(`CHECKPOINT`)
	table := testkit.Must(os.ReadFile(filepath.Join(server.Dir, server.Text(`SELECT pg_relation_filepath('thymus.entries')`))))
	testkit.Equal(t, "the table's file has it", strings.Contains(string(table), secret), false)

	standby.Stop("immediate")
	written := make(chan string)
	go func() { written <- p.ask("/v1/default/gate", `{"op": "message", "text": "waits"}`) }()
	testkit.Eventually(t, "the truth", func() bool { return strings.HasPrefix(p.ask("/health", ""), "503") })
	standby.Resume()
	testkit.Equal(t, "the write that has waited", (<-written)[:3], "200")
	p.awaitReady()
}

func TestWorkCarriesOnAtTheNextWriter(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	standby := server.Standby()
	url := strings.Replace(server.URL("postgres"), server.Address, server.Address+","+standby.Address, 1)
	first := startProcess(t, url, nil)
	second := startProcess(t, url, first)
	testkit.Equal(t, "the identity", second.ID(), first.ID())
	testkit.Equal(t, "as the second tells it", operate(second, control.Identify, control.None{}).API, second.API())

	delivered := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		delivered <- string(testkit.Must(io.ReadAll(r.Body)))
	}))
	defer receiver.Close()
	operate(second, control.AddWebhook, webhook.Request{Name: "team", URL: receiver.URL + "/secret-path"})
	for i := range 4 {
		rule := testkit.Rule(fmt.Sprintf("{name: stop-%d, match: {tool: t%[1]d}, action: ask, when: 'true'}", i))
		operate(second, control.AddRules, rulebook.NewRules{Rules: []rules.Rule{rule.Rule}})
	}
	second.expect("/v1/default/lease/acquire", `{"key": "k", "owner": "me", "ttl": 3600}`, "200")

	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+second.token)
	watch, alerts := second.events("/v1/default/watch"), second.events(control.Prefix+"alerts/stream")
	grpcWatch := second.call(ctx, pb.AgentStateWatchProcedure, &pb.WatchRequest{Ns: "default"}, grpc.UseCompressor(gzip.Name))
	grpcAlerts := second.call(ctx, thymusv1.AlertsSubscribeProcedure, &thymusv1.SubscribeRequest{})

	var held []string
	var third *process
	for i, change := range []func(){
		func() {},
		func() { testkit.OK(first.Close()) },
		func() {
			third = startProcess(t, url, second)
			testkit.OK(os.RemoveAll(first.dir))
			server.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'thymus'`)
		},
		func() {
			server.Stop("immediate")
			testkit.Eventually(t, "the truth", func() bool { return strings.HasPrefix(second.ask("/health", ""), "503") })
			standby.Exec(`SELECT pg_promote()`)
			second.awaitReady()
		},
	} {
		change()
		// A read waits for the next writer by itself.
		second.expect("/v1/default/objects/none", "", "404")
		second.awaitReady()
		id, rule := fmt.Sprint("object-", i), fmt.Sprint("stop-", i)
		second.expect("/v1/default/objects", fmt.Sprintf(`{"type": "t", "id": %q, "body": 1}`, id), "200")
		var asked struct{ ID string }
		answer := second.expect("/v1/default/gate", fmt.Sprintf(`{"op": "call", "run": "r", "tool": "t%d"}`, i), `"ask"`)
		testkit.OK(json.Unmarshal([]byte(answer[len("200 "):]), &asked))
		held = append(held, asked.ID)

		testkit.WantError(t, fmt.Errorf("%s", watch("")), id)
		testkit.WantError(t, fmt.Errorf("%s", alerts("stop-")), rule)
		var e pb.WatchEvent
		testkit.Equal(t, "over gRPC", []any{grpcWatch.RecvMsg(&e), e.Id}, []any{nil, id})
		var alert thymusv1.Alert
		for alert.Rule == "" {
			testkit.OK(grpcAlerts.RecvMsg(&alert))
		}
		testkit.Equal(t, "the alert over gRPC", alert.Rule, rule)
		testkit.Eventually(t, "the webhook", func() bool { return len(delivered) > 0 && strings.Contains(<-delivered, rule) })
	}
	third.awaitReady()
	third.expect("/v1/default/lease/acquire", `{"key": "k", "owner": "another", "ttl": 60}`, "409")
	third.expect(control.Prefix+"asks/approve", fmt.Sprintf(`{"ns": "default", "seq": %s}`, held[0]), "200")
	second.expect("/v1/default/gate/"+held[0], "", `"allow"`)
	second.expect("/v1/default/gate/"+held[1], "", `"ask"`)

	dump := standby.Dump()
	for _, name := range []string{"publisher.key", "transport.key", "mask.key", "operator.token"} {
		lines := strings.Fields(string(testkit.Must(os.ReadFile(filepath.Join(second.dir, name)))))
		for _, secret := range []string{lines[len(lines)/2], "secret-path"} {
			found := strings.Contains(dump, secret) || strings.Contains(dump, fmt.Sprintf("%x", secret))
			testkit.Equal(t, secret+" is in the database", found, false)
		}
	}
}
