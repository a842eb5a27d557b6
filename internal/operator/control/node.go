package control

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/archive/backup"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/internal/operator/protection"
	"github.com/thymus-network/thymus/statecore"
)

// An Identity is who a node is and, while it runs, where.
type Identity struct {
	ID      capsule.ID `json:"id"`
	Addrs   []string   `json:"addrs"`
	Running bool       `json:"running"`
	API     string     `json:"api,omitempty"`
	GRPC    string     `json:"grpc,omitempty"`
	Peers   int        `json:"peers"`
	// OnDemand is the process id of a node that a hook has started. That does not count as running, since it has no API.
	OnDemand int `json:"on_demand_pid,omitempty"`

	Shared *Shared `json:"shared,omitempty"`
}

// Shared is how a running node stands whose ledger is on a server.
type Shared struct {
	Database string `json:"database"`
	// Writer is the API of the process that writes, as its own machine reaches it.
	Writer    string `json:"writer"`
	Processes int    `json:"processes"`
}

var Identify = define("id", func(s *Service, ctx context.Context, _ None) (Identity, error) {
	n := s.Node
	if n == nil {
		return Identity{ID: s.ID(), Addrs: []string{}}, nil
	}
	if n.OnDemand {
		return Identity{ID: s.ID(), Addrs: []string{}, Peers: n.Network.Peers(), OnDemand: os.Getpid()}, nil
	}
	at := n.reachedAt(ctx)
	id := Identity{ID: s.ID(), Addrs: n.Network.Addrs(), Running: true, API: at.API, GRPC: at.GRPC, Peers: n.Network.Peers()}
	if n.Server == nil {
		return id, nil
	}
	situation, err := n.Server.Look(ctx)
	id.Shared = &Shared{Database: n.Server.String(), Writer: n.API, Processes: situation.Processes}
	return id, err
})

// ConsoleLink makes a link that signs one browser in to the running node's console.
var ConsoleLink = define("console/link", func(s *Service, ctx context.Context, _ None) (SignInLink, error) {
	if s.unattended() {
		return SignInLink{}, errNoNode
	}
	ticket, expires := s.Node.Sessions.Ticket()
	// A fragment is sent to no server, so no log or link preview can spend it.
	return SignInLink{URL: s.Node.reachedAt(ctx).API + "/#ticket=" + ticket, Expires: expires.UTC()}, nil
})

// A SignInLink works once, until it expires.
type SignInLink struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires_at"`
}

// Settings returns those that the running node started with, or nil if none is running.
var Settings = define("settings", func(s *Service, _ context.Context, _ None) (*settings.Report, error) {
	if s.unattended() {
		return nil, nil
	}
	if s.Node.Settings == nil {
		return nil, httpx.BadRequest(errors.New("the running node is part of another program, which gives it its settings"))
	}
	return s.Node.Settings, nil
})

// CheckStorage fails if the store's writes do, or are about to. It waits its turn at the writer, as an agent's call would.
var CheckStorage = define("storage/check", func(s *Service, ctx context.Context, _ None) (None, error) {
	err := s.Store.CheckStorage(ctx)
	if err == nil {
		err = s.Store.Update(ctx, func(*statecore.Tx) error { return nil })
	}
	if err != nil {
		return None{}, fault.New(statecore.ErrNotStored, "calls cannot be recorded: %v", err)
	}
	return None{}, nil
})

// Callers lists the agents that have lately used the gate, and says which of them no rule could stop.
var Callers = define("agents/list", func(s *Service, ctx context.Context, _ None) (protection.Traffic, error) {
	return statecore.Read(ctx, s.Store, s.survey.Traffic)
})

// StageBackup copies the store within the data directory. The command adds the keys, which no route gives out.
var StageBackup = define("backup/stage", func(s *Service, ctx context.Context, _ None) (None, error) {
	if s.Store.Term() != nil {
		return None{}, httpx.BadRequest(errors.New("the ledger is on a server, from which thymus backup create reads it"))
	}
	return None{}, backup.Stage(ctx, s.Store)
})
