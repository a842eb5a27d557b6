package captoken

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/thymus-network/thymus/internal/operator/captoken/internal/peercred"
)

type ownerKey struct{}

// WithCaller is a server's ConnContext. It lets [Guard.CheckOwner] ask, once for each connection, who is calling.
func WithCaller(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, ownerKey{}, sync.OnceValues(func() (bool, error) {
		return peercred.IsOwn(conn.LocalAddr().(*net.TCPAddr).AddrPort(), conn.RemoteAddr().(*net.TCPAddr).AddrPort())
	}))
}

// CheckOwner keeps the machine's other users from a node that needs no token.
// Loopback is open to all of them, and the history is its owner's alone.
func (g *Guard) CheckOwner(r *http.Request) error {
	isOwner, overNetwork := r.Context().Value(ownerKey{}).(func() (bool, error))
	if !g.Open() || !overNetwork || g.CheckOperator(r.Header.Get("Authorization")) == nil {
		return nil
	}
	const remedy = "; to let others in, set agent_token and give it to them"
	switch own, err := isOwner(); {
	case err != nil:
		return unauthorized(fmt.Sprintf("this node serves only the user who runs it, and the system does not say who is calling (%v)%s", err, remedy))
	case !own:
		return unauthorized("this node serves only the user who runs it" + remedy)
	}
	return nil
}
