package mcpproxy

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"mime"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

// HTTP relays between clients and the server at a URL until ctx ends. It tells
// ready the URL that clients should use instead.
func (p *Proxy) HTTP(ctx context.Context, listen, serverURL string, ready func(url string)) error {
	target, err := url.Parse(serverURL)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return errors.New("the server's URL must be like https://example.com/mcp")
	}
	if host, _, err := net.SplitHostPort(listen); err != nil || !httpx.IsLoopback(host) {
		return fmt.Errorf("cannot listen on %q: the proxy checks no token, so it takes only a loopback HOST:PORT", listen)
	}
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return err
	}
	handler := &forwarder{Proxy: p, target: target, sessionless: p.newRun(), sessions: newTable[*session]()}
	server := &http.Server{Handler: httpx.Handler(handler.serve), ReadHeaderTimeout: 10 * time.Second, ErrorLog: handler.errorLog()}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	p.warnIfIdle(ctx)
	ready("http://" + listener.Addr().String() + "/mcp")
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type forwarder struct {
	*Proxy
	target      *url.URL
	sessionless *run

	mu       sync.Mutex
	sessions *simplelru.LRU[string, *session]
}

func (f *forwarder) errorLog() *log.Logger {
	return slog.NewLogLogger(f.Log.Handler(), slog.LevelDebug)
}

func (f *forwarder) session(id string) *session {
	// Without sessions, two clients may use one request id, but a reply comes with its request's response.
	if id == "" {
		return newSession(f.sessionless)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	s, known := f.sessions.Get(id)
	if !known {
		s = newSession(f.newRun())
		f.sessions.Add(id, s)
	}
	return s
}

func (f *forwarder) serve(w http.ResponseWriter, r *http.Request) error {
	// The server's own check against DNS rebinding would see only the proxy.
	origin, err := url.Parse(r.Header.Get("Origin"))
	host := (&url.URL{Host: r.Host}).Hostname()
	if err != nil || !httpx.IsLoopback(host) || origin.String() != "" && !httpx.IsLoopback(origin.Hostname()) {
		return httpx.Errorf(http.StatusForbidden, "the proxy answers only as localhost, and not to other sites' pages")
	}
	if r.URL.Path != "/mcp" {
		return httpx.Errorf(http.StatusNotFound, "the proxy's one endpoint is /mcp")
	}
	body, err := httpx.Body(w, r, maxMessage)
	if err != nil {
		return err
	}
	s := f.session(r.Header.Get("Mcp-Session-Id"))
	next := step{forward: body}
	if len(body) > 0 {
		next = s.fromClient(r.Context(), body)
	}
	if next.wait != nil {
		next = next.wait()
	}
	switch {
	case next.invalid:
		return httpx.Write(w, http.StatusBadRequest, json.RawMessage(next.answer))
	case next.answer != nil:
		return httpx.Write(w, http.StatusOK, json.RawMessage(next.answer))
	case next.forward == nil:
		w.Header().Set("Content-Type", "text/event-stream") // one that ends with no reply, as for any cancelled call
	default:
		f.forward(w, r, s, next)
	}
	return nil
}

func (f *forwarder) forward(w http.ResponseWriter, r *http.Request, s *session, sent step) {
	ctx := r.Context()
	r.Body = io.NopCloser(bytes.NewReader(sent.forward))
	r.ContentLength = int64(len(sent.forward))
	r.TransferEncoding = nil
	(&httputil.ReverseProxy{
		ErrorLog: f.errorLog(),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = new(*f.target), ""
			p.Out.Header.Del("Accept-Encoding") // the transport then asks for what it can undo
			if sent.call != nil && sent.call.patched() {
				s.mirror(p.Out.Header, sent.call)
			}
		},
		ModifyResponse: func(resp *http.Response) error {
			err := observe(ctx, s, resp)
			if resp.StatusCode >= http.StatusMultipleChoices && resp.StatusCode < http.StatusInternalServerError {
				s.undelivered(ctx, sent, "the server answered "+resp.Status)
			}
			return err
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
				s.undelivered(ctx, sent, "the server could not be reached")
			}
			if ctx.Err() == nil {
				f.Log.Error("a request to the server failed", "error", err)
			}
			http.Error(w, "Thymus got no usable answer from the MCP server: "+err.Error(), http.StatusBadGateway)
		},
	}).ServeHTTP(w, r)
}

// observe shows the session each message in a response, before the client gets it.
func observe(ctx context.Context, s *session, resp *http.Response) error {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	var body io.Reader = resp.Body
	to, err := resp.Location()
	switch {
	case err == nil && resp.StatusCode/100 == 3:
		// The client would follow it, and go round the gate.
		return fmt.Errorf("it redirects to %s; give the proxy that URL", to.Redacted())
	case kind == "text/event-stream":
		body = io.TeeReader(body, &eventTap{see: func(name string, data []byte) error {
			if name == "endpoint" {
				s.Log.Error("the server cannot be guarded", "error", errLegacyTransport)
				return errLegacyTransport
			}
			s.fromServer(ctx, data)
			return nil
		}})
	default:
		start, err := io.ReadAll(io.LimitReader(body, maxMessage))
		if err != nil {
			return err
		}
		s.fromServer(ctx, start)
		body = io.MultiReader(bytes.NewReader(start), body)
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{body, resp.Body}
	return nil
}

// errLegacyTransport keeps a client from learning of a second endpoint, which has no gate.
var errLegacyTransport = errors.New("the server speaks the HTTP+SSE transport of 2024; give the proxy its streamable HTTP URL")

// mirror updates the headers that repeat a patched call's arguments. A server
// refuses a call whose headers and body differ.
func (r *run) mirror(header http.Header, c *call) {
	r.mu.Lock()
	schema := r.schemas[c.sent.Tool]
	r.mu.Unlock()
	if header.Get("Mcp-Method") != "" { // they came with the same revision
		mirrorValue(header, schema, c.Args)
	}
}

func mirrorValue(header http.Header, schema, value any) {
	if name := jsonv.Text(schema, "x-mcp-header"); name != "" && value == nil {
		header.Del("Mcp-Param-" + name)
	} else if name != "" {
		header.Set("Mcp-Param-"+name, headerValue(fmt.Sprint(value)))
	}
	properties, _ := jsonv.Get(schema, "properties")
	members, _ := properties.(map[string]any)
	for key, inner := range members {
		member, _ := jsonv.Get(value, key)
		mirrorValue(header, inner, member)
	}
}

func headerValue(s string) string {
	const start, end = "=?base64?", "?="
	unfit := func(r rune) bool { return r < ' ' || r > '~' }
	if strings.ContainsFunc(s, unfit) || s != strings.TrimSpace(s) || strings.HasPrefix(s, start) {
		return start + base64.StdEncoding.EncodeToString([]byte(s)) + end
	}
	return s
}

// An eventTap is written a stream of server-sent events, in pieces of any size, and shows see each whole one.
type eventTap struct {
	see func(name string, data []byte) error

	line, data []byte
	name       string
	size       int  // of the event so far; past maxMessage it is not kept
	afterCR    bool // a line feed now ends no line
}

func (t *eventTap) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if t.afterCR {
			rest = bytes.TrimPrefix(rest, []byte("\n"))
			t.afterCR = false
		}
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			t.extend(rest)
			break
		}
		t.extend(rest[:end])
		t.afterCR = rest[end] == '\r'
		rest = rest[end+1:]
		if err := t.endLine(); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (t *eventTap) extend(part []byte) {
	t.size += len(part)
	if t.size > maxMessage {
		t.data = nil
		t.line, part = t.line[:min(len(t.line), 1)], part[:min(len(part), 1)] // enough to tell it from a blank line
	}
	t.line = append(t.line, part...)
}

func (t *eventTap) endLine() (err error) {
	field, value, _ := bytes.Cut(t.line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch {
	case len(t.line) == 0:
		if t.data != nil {
			err = t.see(t.name, t.data)
		}
		t.name, t.data, t.size = "", nil, 0
	case string(field) == "event":
		t.name = string(value)
	case string(field) == "data":
		t.data = append(append(t.data, value...), '\n')
	}
	t.line = nil
	return err
}
