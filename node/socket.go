package node

import (
	"errors"
	"net"
	"net/http"
	"os"
	"strconv"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/socket"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

// listenOnSocket fails where the file system has no sockets, or the path is too long for one.
func (n *Node) listenOnSocket() (net.Listener, error) {
	// Holding the store shows that one which is there is a killed node's.
	if err := n.dir().Remove(socket.Name); err != nil {
		return nil, err
	}
	var listener *net.UnixListener
	err := socket.At(n.config.Dir, func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // by then the name may be another node's
	if err := os.Chmod(n.dir().Path(socket.Name), 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	n.undo = append(n.undo, func() error { _ = listener.Close(); return nil }) // a server has, if one has run
	return listener, nil
}

// errLeaving has the caller connect again. Nothing of its request has been done.
var errLeaving = httpx.Errorf(http.StatusMisdirectedRequest, "the node is making way for another")

// forOwnMachine serves hooks and commands, of all the routes in api. Each needs a token, on the socket too.
func (n *Node) forOwnMachine(api http.Handler, operatorToken string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle(control.Prefix, api)
	if n.config.Hooks != nil {
		mux.Handle("POST "+socket.HookPath, n.forHooks(operatorToken))
	}
	return httpx.Handler(func(w http.ResponseWriter, r *http.Request) error {
		done, ok := n.admit()
		if !ok {
			return errLeaving
		}
		// Whoever follows alerts goes on without the node, so is no reason to stay.
		if control.IsAlertStream(r.URL.Path) {
			done()
		} else {
			defer done()
		}
		mux.ServeHTTP(w, r)
		return nil
	})
}

func (n *Node) forHooks(operatorToken string) httpx.Handler {
	// One of several processes may not be the writer, so it asks by its own socket.
	gate := control.ClientOf(n.dir(), datadir.Running{AgentToken: captoken.LocalAgentToken(operatorToken)})
	if n.process == nil {
		gate = n.service.Client()
	}
	guard, answer := n.guard(operatorToken), n.config.Hooks(gate, n.dir())
	room := httpx.NewRoom()
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := guard.CheckLocalAgent(r.Header.Get("Authorization")); err != nil {
			return err
		}
		built, _ := strconv.ParseInt(r.Header.Get(socket.BuiltHeader), 10, 64)
		if n.config.Background && built > control.Built() {
			return errLeaving // the later program dismisses it
		}
		// The answer begins before the work does, so it goes past the room, which would be left at that.
		return room.Serve(w, r, socket.MaxHookCall, func(http.ResponseWriter) error {
			n.tenure.noteHook(answer(w, r))
			return nil
		})
	}
}
