package node

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/node/internal/grpcapi"
	"github.com/thymus-network/thymus/node/internal/httpapi"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// drainTime is how long requests under way have to finish at shutdown.
const drainTime = 5 * time.Second

// What a connection may have in HTTP/2: streams, and unread bytes in each.
const (
	maxStreams   = 250
	streamWindow = 64 << 10
)

// Keys are the secrets that sign AgentState's capability tokens. Having two lets one be replaced without a gap.
type Keys struct {
	ActiveID, Active string // the id defaults to "active"
	NextID, Next     string // the id defaults to "next"
	// Region, if set, is where this node is. A token for another region cannot write here.
	Region string
}

// TLS names PEM files. With none, the node serves plain text.
type TLS struct {
	Cert, Key string
	// ClientCA, if set, must have signed the certificate of every gRPC client.
	ClientCA string
}

// load returns the settings for HTTP and for gRPC, which are nil without TLS.
func (t TLS) load() (web, grpc *tls.Config, _ error) {
	if t == (TLS{}) {
		return nil, nil, nil
	}
	if t.Cert == "" || t.Key == "" {
		return nil, nil, errors.New("TLS needs both a certificate and its key; set tls_cert and tls_key")
	}
	pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot use %s and %s for TLS: %w", t.Cert, t.Key, err)
	}
	web = &tls.Config{Certificates: []tls.Certificate{pair}}
	grpc = web.Clone()
	if t.ClientCA == "" {
		return web, grpc, nil
	}
	authorities, err := os.ReadFile(t.ClientCA)
	grpc.ClientAuth, grpc.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	if err == nil && !grpc.ClientCAs.AppendCertsFromPEM(authorities) {
		err = fmt.Errorf("%s holds no PEM certificate", t.ClientCA)
	}
	return web, grpc, err
}

func (n *Node) checkListen(context.Context) error {
	addrs := []string{n.config.Listen}
	if n.config.GRPC != "" {
		addrs = append(addrs, n.config.GRPC)
	}
	for _, addr := range addrs {
		host, _, err := net.SplitHostPort(addr)
		if err != nil {
			return fmt.Errorf("cannot listen on %q; write it as HOST:PORT", addr)
		}
		if !httpx.IsLoopback(host) && n.guard("").Open() {
			return fmt.Errorf("refusing to listen on %s, beyond loopback, with no token; "+
				"set agent_token or cap_key_active in %s, or THYMUS_AGENT_TOKEN", addr, settings.Path(n.config.Dir))
		}
	}
	return nil
}

func (n *Node) guard(operatorToken string) *captoken.Guard {
	return captoken.NewGuard(captoken.Keys(n.config.Keys), n.config.AgentToken, operatorToken)
}

// serving is what handlers are made with.
type serving struct {
	guard *captoken.Guard
	// closing ends their streams.
	closing context.Context
	server  *ledger.Server
}

// handlers returns those of the two ports. ctx is that of the node's start.
func (n *Node) handlers(ctx context.Context, s serving) (web, grpc http.Handler, _ error) {
	if n.process != nil {
		return n.process.handlers(ctx, s)
	}
	n.service.Node = &control.Serving{
		Addresses: control.Addresses{API: n.api, GRPC: n.grpc}, Network: n.network,
		Sessions: captoken.NewSessions(s.guard), Closing: s.closing.Done(), Settings: settings.FromContext(ctx), Server: s.server,
		OnDemand: n.onDemand,
	}
	// Another process may serve gRPC though this one does not.
	if n.grpc != "" || n.config.Database != "" {
		grpc = grpcapi.Handler(n.service.Store, n.service.Metrics, s.guard, s.closing.Done())
	}
	return httpapi.New(n.service, s.guard, n.dir()), grpc, nil
}

func (n *Node) serve(ctx context.Context) error {
	token, err := n.dir().OperatorToken()
	if err != nil {
		return err
	}
	webTLS, grpcTLS, err := n.config.TLS.load()
	if err != nil {
		return err
	}
	var grpcListener net.Listener
	if n.config.GRPC != "" {
		if grpcListener, n.grpc, err = n.listen(n.config.GRPC, "--grpc"); err != nil {
			return err
		}
	}
	ownListener, err := n.listenOnSocket()
	if err != nil {
		n.config.Log.Warn("the data directory can have no socket, so hooks take a slower way", "error", err)
	}
	running := datadir.Running{PID: os.Getpid(), AgentToken: captoken.LocalAgentToken(token), Background: n.describe()}
	var webListener net.Listener
	if !n.onDemand || ownListener == nil {
		var addr string
		if webListener, addr, err = n.listen(n.config.Listen, "--listen"); err != nil {
			return err
		}
		running.API = "http://" + addr
		if webTLS != nil {
			running.API = "https://" + addr
			running.Certificate = webTLS.Certificates[0].Certificate[0]
		}
	}
	if !n.onDemand {
		n.api = running.API
	}

	closing, stop := context.WithCancel(context.Background())
	// Both servers share the time to drain, which starts when streams are told to end.
	drained, giveUp := context.WithCancel(context.Background())
	context.AfterFunc(closing, func() { time.AfterFunc(drainTime, giveUp) })
	defer func() { n.undo = append(n.undo, func() error { stop(); return nil }, n.withdraw) }()
	web, grpc, err := n.handlers(ctx, serving{guard: n.guard(token), closing: closing})
	if err != nil {
		return err
	}
	if grpcListener != nil {
		n.run(drained, grpcListener, grpcTLS, grpc, true)
	}
	ownRoutes := n.forOwnMachine(web, token)
	if ownListener != nil {
		n.run(drained, ownListener, nil, ownRoutes, false)
	}
	if n.onDemand {
		web = ownRoutes
	}
	if webListener != nil {
		n.run(drained, webListener, webTLS, web, false)
	}
	if err := n.dir().Announce(running); err != nil {
		return err
	}
	n.noteSources()
	return nil
}

func (n *Node) withdraw() error {
	if n.dirGone() {
		return nil
	}
	return n.dir().Withdraw()
}

// listen also returns the address at which this machine reaches the listener.
func (n *Node) listen(hostPort, flag string) (net.Listener, string, error) {
	listener, err := net.Listen("tcp", hostPort)
	if err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	n.undo = append(n.undo, func() error { _ = listener.Close(); return nil }) // a server has, if one has run
	addr := *listener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	return listener, addr.String(), nil
}

// run serves until the node closes, and then until requests finish or drained ends.
func (n *Node) run(drained context.Context, listener net.Listener, secure *tls.Config, handler http.Handler, onlyHTTP2 bool) {
	server := &http.Server{
		Handler: handler, TLSConfig: secure, Protocols: new(http.Protocols),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return captoken.WithCaller(httpx.WithConn(ctx, conn), conn)
		},
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		// A connection has a window for all of its streams, so that those which wait for room do not hold up the rest.
		HTTP2: &http.HTTP2Config{
			WriteByteTimeout: time.Minute, MaxConcurrentStreams: maxStreams,
			MaxReceiveBufferPerStream: streamWindow, MaxReceiveBufferPerConnection: (maxStreams + 1) * streamWindow,
		},
		ErrorLog: slog.NewLogLogger(n.config.Log.Handler(), slog.LevelWarn),
	}
	server.Protocols.SetHTTP1(!onlyHTTP2)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(onlyHTTP2)
	serve := server.Serve
	if secure != nil {
		serve = func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	go func() {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			n.config.Log.Error("a server stopped", "address", listener.Addr(), "error", err)
		}
	}()
	n.undo = append(n.undo, func() error {
		if server.Shutdown(drained) != nil {
			return server.Close()
		}
		return nil
	})
}
