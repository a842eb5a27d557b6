package control

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/backchannel"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// DatabaseOf returns the URL of the server that has a directory's ledger, or "". For a
// directory with a ledger of its own it reads no settings, so that a fault in those stops no command.
func DatabaseOf(dir datadir.Dir) (string, error) {
	if statecore.InFile(string(dir)) {
		return "", nil
	}
	config, err := settings.Load(string(dir), nil)
	if err != nil {
		return "", err
	}
	return config.Database, nil
}

// HasStore reports whether a directory has a store, or is set to use one on a server.
func HasStore(dir datadir.Dir) bool {
	url, _ := DatabaseOf(dir) // opening it would give the error
	return url != "" || statecore.Exists(string(dir))
}

// connectToServer reaches the writer of a node whose ledger is on a server. It
// fails with [statecore.ErrLocked] if one of the node's processes runs on this directory.
func connectToServer(ctx context.Context, dir datadir.Dir, url string, missing IfMissing) (*Client, error) {
	held, err := statecore.Hold(string(dir))
	if err != nil {
		return nil, err
	}
	// Holding the directory shows that any announcement is a killed process's.
	if err := errors.Join(dir.Withdraw(), held.Close()); err != nil {
		return nil, err
	}
	server, err := dir.Server(ctx, url, missing == Create || missing == StandIn)
	if err != nil {
		return nil, err
	}
	for {
		c, err := reachWriter(ctx, dir, server)
		if c != nil && c.local != nil {
			return c, nil
		}
		if !errors.Is(err, ledger.ErrTaken) || !worker.Sleep(ctx, 50*time.Millisecond) {
			server.Close()
			return c, err
		}
	}
}

// reachWriter becomes the writer itself only where no process runs: a command answers no agents.
func reachWriter(ctx context.Context, dir datadir.Dir, server *ledger.Server) (*Client, error) {
	situation, err := server.Look(ctx)
	switch {
	case err != nil:
		return nil, err
	case situation.Announced != "":
		return overBackChannel(dir, situation.Announced)
	case situation.Writer != 0 || situation.Processes > 0:
		return nil, fmt.Errorf("%w, or is about to be, and does not answer yet", ledger.ErrTaken)
	}
	store, err := statecore.Lead(ctx, string(dir), server)
	if err != nil {
		return nil, err
	}
	service, err := localService(dir, store)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return &Client{local: service, close: func() error {
		defer server.Close()
		return store.Close()
	}}, nil
}

func overBackChannel(dir datadir.Dir, announced string) (*Client, error) {
	writer, err := backchannel.ParseAnnouncement(announced)
	if err != nil {
		return nil, err
	}
	channel, err := backchannel.Open(dir)
	if err != nil {
		return nil, err
	}
	transport := channel.Transport(writer)
	return &Client{
		running: datadir.Running{API: "https://localhost"}, operatorToken: sync.OnceValues(dir.OperatorToken),
		http: &http.Client{Transport: transport},
		close: func() error {
			transport.CloseIdleConnections()
			return nil
		},
	}, nil
}

// advise is [statecore.Advise], wherever the directory's ledger is.
func advise(ctx context.Context, dir datadir.Dir, ns string, call event.Event) (rules.Decision, error) {
	url, _ := DatabaseOf(dir) // then there is no ledger to read
	if url == "" {
		return statecore.Advise(ctx, string(dir), ns, call)
	}
	server, err := dir.Server(ctx, url, false)
	if err != nil {
		return rules.Decision{}, err
	}
	defer server.Close()
	store, err := statecore.OpenToRead(ctx, string(dir), server)
	if err != nil {
		return rules.Decision{}, err
	}
	defer store.Close()
	return store.Advise(ctx, ns, call)
}
