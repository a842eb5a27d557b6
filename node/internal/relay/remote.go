package relay

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// lastAnswers is how long a writer that has been replaced has for the answers that are on their way.
const lastAnswers = 250 * time.Millisecond

// A Remote is another process, while it is the writer.
type Remote struct {
	transport *http.Transport
	guard     *captoken.Guard
	own       control.Addresses

	term context.Context
	end  context.CancelFunc
}

// NewRemote takes a transport to the writer, and this process's guard and addresses.
func NewRemote(transport *http.Transport, guard *captoken.Guard, own control.Addresses) *Remote {
	r := &Remote{transport: transport, guard: guard, own: own}
	r.term, r.end = context.WithCancel(context.Background())
	return r
}

// Close gives up on the requests under way, which a writer that hangs would never answer.
func (r *Remote) Close() {
	time.AfterFunc(lastAnswers, func() {
		r.end()
		r.transport.CloseIdleConnections()
	})
}

var errNotTheWriter = errors.New("that process is not the writer")

func (r *Remote) try(port Port, w http.ResponseWriter, req *request) (taken bool) {
	var sent atomic.Bool
	ctx, cancel := context.WithCancel(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { sent.Store(true) },
	}))
	defer cancel()
	defer context.AfterFunc(r.term, cancel)()
	proxy := httputil.ReverseProxy{
		Transport: r.transport, BufferPool: buffers{}, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(p *httputil.ProxyRequest) { r.address(port, p) },
		ModifyResponse: func(answer *http.Response) error {
			if answer.StatusCode != http.StatusMisdirectedRequest {
				return nil
			}
			sent.Store(false)
			return errNotTheWriter
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) {}, // the relay sees that there is no answer
	}
	proxy.ServeHTTP(w, req.fresh().WithContext(ctx))
	return sent.Load()
}

func (r *Remote) address(port Port, p *httputil.ProxyRequest) {
	p.Out.URL.Scheme, p.Out.URL.Host = "https", "writer"
	p.Out.URL.RawQuery = p.In.URL.RawQuery // the proxy drops what it cannot parse, and the writer should refuse that
	header := p.Out.Header
	header.Set(portHeader, string(port))
	header.Set(tlsHeader, strconv.FormatBool(p.In.TLS != nil))
	header.Set(ownerHeader, strconv.FormatBool(r.guard.Open() && r.guard.CheckOwner(p.In) == nil))
	header.Set(apiHeader, r.own.API)
	header.Set(grpcHeader, r.own.GRPC)
}

const bufferSize = 32 << 10

var spareBuffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

type buffers struct{}

func (buffers) Get() []byte { return spareBuffers.Get().(*[bufferSize]byte)[:] }

func (buffers) Put(b []byte) { spareBuffers.Put((*[bufferSize]byte)(b)) }
