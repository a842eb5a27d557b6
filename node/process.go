package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/thymus-network/thymus/internal/archive/dump"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/backchannel"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/node/internal/relay"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

const (
	// electionPause is the time between two looks at who is the writer.
	electionPause = 100 * time.Millisecond
	// setbackPause leaves the lock to the others, after this process has had it and could not start.
	setbackPause = 2 * time.Second
	// firstWait is how long a start waits to learn who is the writer.
	firstWait = 10 * time.Second
)

// A process is one of several that are one node, whose ledger is on a server. It keeps its listeners throughout.
// For each of its terms as the writer it starts all the rest afresh, so nothing that an earlier one knew can mislead.
type process struct {
	*Node
	server  *ledger.Server
	channel *backchannel.Channel
	// address is where the others reach it.
	address string
	relay   *relay.Relay
	guard   *captoken.Guard

	// term is the node as it runs while this process is the writer.
	term atomic.Pointer[Node]
	// followed is the writer that requests go to otherwise, and known what that has announced.
	followed *relay.Remote
	known    ledger.Situation
	// trouble is the last that was logged.
	trouble string
}

func (p *process) connect(ctx context.Context) (err error) {
	if err := p.dir().CheckNoLedger(); err != nil {
		return err
	}
	held, err := whenFree(ctx, func() (io.Closer, error) { return statecore.Hold(p.config.Dir) })
	if err != nil {
		return err
	}
	p.undo = append(p.undo, held.Close)
	if err := p.dir().Withdraw(); err != nil {
		return err
	}
	if p.server, err = p.dir().Server(ctx, p.config.Database, true); err != nil {
		return err
	}
	p.undo = append(p.undo, func() error { p.server.Close(); return nil })
	p.server.Attend()
	key, err := datadir.Secrets{Files: p.server.Files()}.InUse(p.dir())
	if err != nil {
		return err
	}
	p.id = key.ID()
	p.channel, err = backchannel.Open(p.dir())
	return err
}

// handlers also opens the back channel, and starts to take part in elections.
func (p *process) handlers(ctx context.Context, s serving) (web, grpc http.Handler, _ error) {
	p.relay, p.guard = relay.New(s.closing), s.guard
	if err := p.openBackChannel(ctx); err != nil {
		return nil, nil, err
	}
	settled := make(chan error, 1)
	p.inBackground(func(running context.Context) { p.takePart(running, ctx, settled) })
	select {
	case err := <-settled:
		return p.relay.Handler(relay.Web), p.relay.Handler(relay.GRPC), err
	case <-time.After(firstWait):
		return p.relay.Handler(relay.Web), p.relay.Handler(relay.GRPC), nil
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// openBackChannel listens, unless it is told otherwise, on the address by which it reaches the database.
func (p *process) openBackChannel(ctx context.Context) error {
	situation, err := p.server.Look(ctx)
	if err != nil {
		return err
	}
	host, port := "127.0.0.1", "0"
	if situation.From != nil {
		host = situation.From.String()
	}
	listenOn := host
	if given := p.config.ProcessAddress; given != "" {
		if host, port, err = net.SplitHostPort(given); err != nil || host == "" || net.ParseIP(host).IsUnspecified() {
			return fmt.Errorf("process_address must be the HOST:PORT at which the node's other processes reach this one, not %q", given)
		}
		listenOn = "" // it may be a name, or the outside of a container
		if httpx.IsLoopback(host) {
			listenOn = host
		}
	}
	listener, addr, err := p.listen(net.JoinHostPort(listenOn, port), "process_address")
	if err != nil {
		return err
	}
	_, port, _ = net.SplitHostPort(addr) // a listener's is sound
	p.address = net.JoinHostPort(host, port)
	// By the time that it closes, any term has ended, and its last answers only have to leave.
	drained, giveUp := context.WithCancel(context.Background())
	p.run(drained, listener, p.channel.TLS(), p.relay.BackChannel(), false)
	p.undo = append(p.undo, func() error { time.AfterFunc(time.Second, giveUp); return nil })
	return nil
}

// takePart follows the writer, and becomes the writer when there is none. It tells
// settled how that first goes. started has what a term takes from the node's start.
func (p *process) takePart(ctx, started context.Context, settled chan<- error) {
	settle := func(err error) {
		select {
		case settled <- err:
		default:
		}
	}
	defer p.stopFollowing()
	for pause := time.Duration(0); worker.Sleep(ctx, pause); {
		pause = electionPause
		situation, err := p.server.Look(ctx)
		switch {
		case err != nil:
			// The writer that was known may still be. If it is not, it says so.
		case situation.Writer != 0:
			if err = p.follow(situation); p.followed != nil {
				settle(nil)
			}
		default:
			p.stopFollowing()
			err = p.lead(ctx, started, func() { settle(nil) })
		}
		if errors.Is(err, ledger.ErrTaken) {
			continue
		}
		if err != nil && !errors.Is(err, statecore.ErrUnavailable) {
			settle(err)
			pause = setbackPause
		}
		if ctx.Err() == nil {
			p.report(err)
		}
	}
}

// report logs each trouble once, and its end.
func (p *process) report(err error) {
	was := p.trouble
	p.trouble = ""
	if err != nil {
		p.trouble = err.Error()
	}
	if err != nil && p.trouble != was {
		p.config.Log.Error("this process can neither be the writer nor find it", "error", err)
	}
}

func (p *process) follow(s ledger.Situation) error {
	if s.Writer == p.known.Writer && s.Announced == p.known.Announced {
		return nil
	}
	p.stopFollowing()
	if s.Announced == "" {
		return nil // it is starting, or is a command
	}
	writer, err := backchannel.ParseAnnouncement(s.Announced)
	if err != nil {
		return err
	}
	if !p.channel.SameToken(writer) {
		p.config.Log.Warn("the writer has another operator.token than this process, and only the writer's counts; give all the same file")
	}
	p.config.Log.Info("passing requests to the writer", "address", writer.Address)
	p.known = s
	p.followed = relay.NewRemote(p.channel.Transport(writer), p.guard, control.Addresses{API: p.api, GRPC: p.grpc})
	p.relay.Point(p.followed)
	return dump.Discard(p.dir()) // it may have been killed as the writer
}

func (p *process) stopFollowing() {
	if p.followed != nil {
		p.relay.Point(nil)
		p.followed.Close()
	}
	p.followed, p.known = nil, ledger.Situation{}
}

// lead returns when the term has ended. It calls begun once requests are served.
func (p *process) lead(ctx, started context.Context, begun func()) error {
	store, err := statecore.Lead(ctx, p.config.Dir, p.server)
	if err != nil {
		return err
	}
	term := store.Term()
	n := &Node{config: p.config, api: p.api, grpc: p.grpc, claimed: p.claimed, undo: []func() error{store.Close}}
	local, err := p.startTerm(ctx, started, n, store)
	if err != nil {
		return errors.Join(err, context.Cause(term.Context()), n.Close())
	}
	p.config.Log.Info("this process is the writer", "address", p.address)
	p.term.Store(n)
	p.relay.Point(local)
	if err = term.Announce(ctx, p.channel.Announce(p.address).String()); err == nil {
		begun()
		select {
		case <-ctx.Done():
		case <-term.Context().Done():
			p.config.Log.Warn("this process is no longer the writer", "why", context.Cause(term.Context()))
		}
	}
	p.relay.Point(nil)
	p.term.Store(nil)
	// Whoever takes over does the last snapshots and pushes too, and should not have to wait.
	n.hasSuccessor = term.Context().Err() != nil || p.othersAttend()
	// An erasure that the next writer makes cannot reach this disk.
	return errors.Join(err, n.Close(), dump.Discard(p.dir()))
}

func (p *process) othersAttend() bool {
	situation, err := p.server.Look(context.Background())
	return err != nil || situation.Processes > 1
}

// startTerm starts all that a node with a ledger of its own does, apart from listening.
func (p *process) startTerm(ctx, started context.Context, n *Node, store *statecore.Store) (*relay.Local, error) {
	if err := datadir.CheckSituation(ctx, p.server); err != nil {
		return nil, err
	}
	if err := n.useStore(store); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{n.join, n.work, n.notify, n.watch} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	closing, stop := context.WithCancel(context.Background())
	web, grpc, err := n.handlers(started, serving{p.guard, closing, p.server})
	local := relay.NewLocal(web, grpc)
	n.undo = append(n.undo, func() error {
		drained := local.Close()
		stop()
		select {
		case <-drained:
		case <-store.Term().Context().Done():
		case <-time.After(drainTime):
		}
		return nil
	})
	return local, err
}
