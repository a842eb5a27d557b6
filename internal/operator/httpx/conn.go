package httpx

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
)

type connKey struct{}

// WithConn is for a server's ConnContext, and lets a handler call [BufferLittle].
func WithConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// streamBuffer is in bytes. Left to itself, the system would take megabytes for a client that does not read.
const streamBuffer = 64 << 10

// BufferLittle has an endless answer wait soon if its client does not read. In HTTP/2, the client's window does that.
func BufferLittle(r *http.Request) {
	conn := r.Context().Value(connKey{})
	if secure, isTLS := conn.(*tls.Conn); isTLS {
		conn = secure.NetConn()
	}
	if tcp, isTCP := conn.(*net.TCPConn); isTCP && r.ProtoMajor == 1 {
		_ = tcp.SetWriteBuffer(streamBuffer) // otherwise it only waits later
	}
}
