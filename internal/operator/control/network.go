package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/peerbook"
	"github.com/thymus-network/thymus/statecore"
)

var (
	Networks   = define("networks/list", (*Service).networks)
	Join       = define("networks/join", (*Service).join)
	Leave      = define("networks/leave", (*Service).leave)
	Peers      = define("peers/list", (*Service).peers)
	AddPeer    = define("peers/add", (*Service).addPeer)
	RemovePeer = define("peers/remove", (*Service).removePeer)
	Sync       = define("peers/sync", (*Service).sync)
	Fetch      = define("capsules/fetch", (*Service).fetch)
)

// Peering is a running node's part in its networks.
type Peering interface {
	Addrs() []string
	Peers() int
	Progress() Progress
	// CatchUp starts a comparison with every peer.
	CatchUp()
	// CheckIn tells each hub how things stand now.
	CheckIn(context.Context)
	// Fetch asks the peers of one network, or of all, for a capsule.
	Fetch(ctx context.Context, cid, network string) (found bool)
}

// Progress is how far a node has caught up with its peers.
type Progress struct {
	Peers    []PeerState                `json:"peers"`
	Networks map[string]NetworkProgress `json:"networks"`
	// Comparing is set while it is not yet known how far Behind the node is.
	Comparing bool `json:"comparing"`
	Behind    int  `json:"behind"`
	// Fetched counts the documents that catch-up has brought since the node started.
	Fetched int64 `json:"fetched"`
}

type NetworkProgress struct {
	Peers     int `json:"peers"`
	Documents int `json:"documents"`
	// Sum is the same on nodes that have the same documents.
	Sum    string `json:"sum,omitempty"`
	Behind int    `json:"behind"`
}

// A PeerState is a peer that is connected, or saved, or both.
type PeerState struct {
	ID string `json:"id"`
	// Member is its name, at its hub.
	Member   string   `json:"member,omitempty"`
	Addr     string   `json:"addr,omitempty"`
	State    string   `json:"state"`
	Saved    bool     `json:"saved,omitempty"`
	Networks []string `json:"networks"`
	Behind   int      `json:"behind"`
	Error    string   `json:"error,omitempty"` // of the last comparison
}

const (
	Connected = "connected"
	Relayed   = "relayed"
	Away      = "away"
	Blocked   = "blocked"
)

var errNoNode = fault.New(statecore.ErrConflict, "no node is running on this data directory; start one with: thymus node")

func (s *Service) peering() (Peering, error) {
	if s.Node == nil {
		return nil, errNoNode
	}
	return s.Node.Network, nil
}

// progress is empty if no node is running.
func (s *Service) progress() Progress {
	if p, err := s.peering(); err == nil {
		return p.Progress()
	}
	return Progress{}
}

// A Membership is a network that the node is in.
type Membership struct {
	registry.Network
	NetworkProgress
	// Addrs are those that were saved with it.
	Addrs []string `json:"addrs"`
	// Fleet is set if the network has a hub.
	Fleet *fleet.Standing `json:"fleet,omitempty"`
}

func (s *Service) networks(ctx context.Context, _ None) (all []Membership, _ error) {
	places, err := s.Desk.Places(ctx)
	progress := s.progress()
	for _, p := range places {
		all = append(all, Membership{p.Network, progress.Networks[p.Name], append([]string{}, p.Addrs...), s.Desk.Standing(p.Membership)})
	}
	return all, err
}

// A JoinRequest is all of an invitation but its secret or ticket, which must be in the data directory.
type JoinRequest struct {
	registry.Network
	Addrs []string     `json:"addrs,omitempty"`
	Trust []capsule.ID `json:"trust,omitempty"`
	// Admin makes the first of those an admin key.
	Admin bool `json:"admin,omitempty"`
	fleet.Entry
}

func (s *Service) join(ctx context.Context, a JoinRequest) (_ JoinRequest, err error) {
	if a.Name, err = invite.ParseName(a.Name); err != nil {
		return a, httpx.BadRequest(err)
	}
	if _, err := peeraddr.Parse(a.Addrs...); err != nil {
		return a, httpx.BadRequest(err)
	}
	if a.ID != registry.Public && !invite.IsPrivateID(a.ID) {
		return a, fault.New(statecore.ErrInvalid, "a network's id is 32 hex digits")
	}
	var trust []registry.Publisher
	for i, id := range a.Trust {
		p := registry.Publisher{ID: id, Name: a.Name, Admin: a.Admin && i == 0}
		if p.Admin && a.Fleet {
			p.Fleet, p.DailyLimit = true, a.DailyLimit
		}
		if id != s.ID() {
			trust = append(trust, p)
		}
	}
	if a.Hub == "" {
		return a, s.Registry.Join(ctx, a.Network, a.Addrs, trust...)
	}
	enter, err := s.Desk.Enter(a.Network, a.Entry)
	if err != nil {
		return a, err
	}
	return a, s.Registry.JoinAnd(ctx, a.Network, a.Addrs, trust, enter)
}

func (s *Service) leave(ctx context.Context, n registry.Network) (registry.Network, error) {
	left, err := s.Registry.Leave(ctx, n.Name)
	if err != nil {
		return left, err
	}
	return left, s.Desk.Forget(ctx, left.ID)
}

func (s *Service) peers(ctx context.Context, _ None) ([]PeerState, error) {
	saved, err := statecore.Read(ctx, s.Store, peerbook.List)
	all := s.progress().Peers
	for _, p := range saved {
		id := p.Addr[strings.LastIndex(p.Addr, "/")+1:]
		i := slices.IndexFunc(all, func(known PeerState) bool { return known.ID == id })
		if i < 0 {
			i = len(all)
			all = append(all, PeerState{ID: id, State: Away, Networks: []string{}})
		}
		if p.Blocked {
			all[i].State = Blocked
		} else {
			all[i].Saved = true
			all[i].Addr = cmp.Or(all[i].Addr, strings.TrimSuffix(p.Addr, "/p2p/"+id))
		}
	}
	if err != nil {
		return nil, err
	}
	return all, s.Store.View(ctx, func(v statecore.View) (err error) {
		for i := 0; i < len(all) && err == nil; i++ {
			all[i].Member, err = fleet.NameOf(v, all[i].ID)
		}
		return err
	})
}

func (s *Service) addPeer(ctx context.Context, p peerbook.Peer) (peerbook.Peer, error) {
	p = peerbook.Peer{Addr: strings.TrimSpace(p.Addr), Blocked: p.Blocked}
	_, err := peeraddr.Parse(p.Addr)
	if p.Blocked {
		id, idErr := peeraddr.ID(p.Addr)
		p.Addr, err = id.String(), idErr
	}
	if err != nil {
		return p, httpx.BadRequest(err)
	}
	return p, s.Store.Update(ctx, func(tx *statecore.Tx) error { return peerbook.Add(tx, p) })
}

func (s *Service) removePeer(ctx context.Context, p peerbook.Peer) (peerbook.Peer, error) {
	return p, s.Store.Update(ctx, func(tx *statecore.Tx) error { return peerbook.Remove(tx, strings.TrimSpace(p.Addr)) })
}

// A SyncRequest asks for the node's progress and, with Start, first has it compare afresh.
type SyncRequest struct {
	Start bool `json:"start,omitempty"`
	// Settle has the answer wait a little for the retests of what has come.
	Settle bool `json:"settle,omitempty"`
}

func (s *Service) sync(ctx context.Context, r SyncRequest) (Progress, error) {
	p, err := s.peering()
	if err != nil {
		return Progress{}, err
	}
	if r.Start {
		p.CatchUp()
	}
	if r.Settle {
		err = s.settle(ctx)
		p.CheckIn(ctx)
	}
	return p.Progress(), err
}

// A FetchRequest is for one capsule, from the peers of one network or of all.
type FetchRequest struct {
	CID  string `json:"cid"`
	From string `json:"from,omitempty"`
}

const fetchTime = 30 * time.Second

func (s *Service) fetch(ctx context.Context, w FetchRequest) (e registry.Entry, err error) {
	if w.CID, err = capsule.ParseCID(w.CID); err != nil {
		return e, httpx.BadRequest(fmt.Errorf("%w; to fetch one takes the whole of it", err))
	}
	if w.From != "" {
		n, err := s.Registry.Network(ctx, w.From)
		if err != nil {
			return e, err
		}
		w.From = n.Name
	}
	p, err := s.peering()
	if err != nil {
		return e, err
	}
	asking, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	if !p.Fetch(asking, w.CID, w.From) {
		return e, fmt.Errorf("capsule %s: %w at any connected peer", w.CID, statecore.ErrNotFound)
	}
	return s.settled(ctx, w.CID)
}
