package mcpproxy

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-network/thymus/internal/testkit"
)

// inFrontOf starts a server and a proxy for it, and returns the proxy's URL.
func inFrontOf(t *testing.T, handler http.Handler) (string, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	p, _ := newProxy(t)
	own := make(chan string)
	var serving sync.WaitGroup
	serving.Go(func() {
		testkit.OK(p.HTTP(t.Context(), "127.0.0.1:0", server.URL+"/v1?key=k", func(url string) { own <- url }))
	})
	t.Cleanup(serving.Wait)
	return <-own, server
}

func TestOfficialClientAndServerOverHTTP(t *testing.T) {
	for name, options := range map[string]mcp.StreamableHTTPOptions{
		"sessions": {}, "json": {JSONResponse: true}, "stateless": {Stateless: true, PropagateRequestCancellation: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var refunds atomic.Int32
			started, cancelled := make(chan struct{}), make(chan struct{})
			server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
			tool := func(name, properties string, do func(context.Context, *mcp.CallToolRequest)) {
				schema := json.RawMessage(`{"type":"object","properties":{` + properties + `}}`)
				server.AddTool(&mcp.Tool{Name: name, InputSchema: schema},
					func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
						do(ctx, r)
						return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(r.Params.Arguments)}}}, nil
					})
			}
			tool("refund", `"id":{"type":"string"}`, func(context.Context, *mcp.CallToolRequest) { refunds.Add(1) })
			tool("list", `"limit":{"type":"integer","x-mcp-header":"Limit"},"city":{"type":"string","x-mcp-header":"City"}`,
				func(context.Context, *mcp.CallToolRequest) {})
			tool("slow", "", func(ctx context.Context, r *mcp.CallToolRequest) {
				if options.JSONResponse {
					close(started) // such a response has no room for progress
				} else {
					testkit.OK(r.Session.NotifyProgress(ctx,
						&mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1}))
				}
				<-ctx.Done()
				close(cancelled)
			})
			url, _ := inFrontOf(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options))
			client := mcp.NewClient(&mcp.Implementation{Name: "agent"}, &mcp.ClientOptions{
				ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { close(started) },
			})
			session := testkit.Must(client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: url}, nil))
			defer session.Close()
			call := func(tool, args string) string {
				result := testkit.Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}))
				return result.Content[0].(*mcp.TextContent).Text
			}
			testkit.Equal(t, "tools", len(testkit.Must(session.ListTools(t.Context(), nil)).Tools), 3)

			var together sync.WaitGroup
			for i := range 12 {
				together.Go(func() { call("refund", fmt.Sprintf(`{"id":"A%d"}`, i%3)) })
			}
			together.Wait()
			testkit.Equal(t, "refunds made", refunds.Load(), 3)
			testkit.Equal(t, "a mistyped call", strings.Contains(call("refund", `{"id":7}`), "rule typed"), true)
			testkit.Equal(t, "a patched call", call("list", `{"city":"Zürich","limit":500}`), `{"city":"Zürich","limit":100}`)

			ctx, cancel := context.WithCancel(t.Context())
			go func() { <-started; cancel() }()
			_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "slow", Meta: mcp.Meta{"progressToken": "p"}})
			testkit.WantError(t, err, "canceled")
			<-cancelled
		})
	}
}

func post(url, body string, headers ...string) string {
	req := testkit.Must(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "cut off"
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(answer))
}

func TestWhatIsNoReply(t *testing.T) {
	t.Parallel()
	url, server := inFrontOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Authorization") {
		case "":
			w.WriteHeader(http.StatusUnauthorized)
		case "moved":
			http.Redirect(w, r, "/v2", http.StatusTemporaryRedirect)
		case "legacy":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "event: endpoint\ndata: /messages\n\n")
		default:
			fmt.Fprintf(w, `{"id":1,"result":{"structuredContent":%q}}`, r.URL)
		}
	}))
	const call = `{"id":1,"method":"tools/call","params":{` + refund + `}}`
	expect := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) || strings.Contains(got, "/messages") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(post(url, call, "Origin", "https://example.com"), "403")
	expect(post(url, call, "Origin", "null"), "403")
	expect(post(url, call, "Host", "example.com"), "403")
	expect(post(url+"/other", call), "404")
	expect(post(url, "{"), "400")
	expect(post(url, "", "Authorization", "legacy"), "")

	// A call that the server turned away has not happened, and each session is a run.
	expect(post(url, call), "401")
	expect(post(url, call, "Authorization", "moved"), "redirects to "+server.URL+"/v2")
	expect(post(url, call, "Authorization", "good"), "/v1?key=k")
	expect(post(url, call, "Authorization", "good"), "Already refunded")
	expect(post(url, call, "Authorization", "good", "Mcp-Session-Id", "another"), "/v1?key=k")
}

func TestCallToAServerThatIsDownCanBeSentAgain(t *testing.T) {
	t.Parallel()
	url, server := inFrontOf(t, http.NotFoundHandler())
	server.Close()
	for range 2 {
		testkit.Equal(t, "status", post(url, `{"id":1,"method":"tools/call","params":{`+refund+`}}`)[:3], 502)
	}
}
