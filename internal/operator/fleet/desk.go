// Package fleet runs a private network that has a hub. The hub admits named members and removes them,
// gathers their reports, and rolls rules out to them in stages. docs/fleet.md describes it.
//
// Start with [New]. A [Desk] is either side: [Desk.Prepare] and [Desk.Conclude] enclose a member's
// check-in, and [Desk.Answer] is the hub's part. It knows no transport, which package node supplies.
package fleet

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/operator/protection"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Desk is one node's part in its fleets. It is safe for concurrent use.
type Desk struct {
	*immune.System
	// Agents, if set, says which of the machine's coding agents some rules guard.
	Agents func([]statecore.Installed) []protection.Host
	// QuietAfter is how long a member may send nothing before it counts as quiet. A negative one is for ever.
	QuietAfter time.Duration

	identity func() (identity, error)
	board    *board
	// rosters has the latest *roster that was read, by network.
	rosters sync.Map

	mu       sync.Mutex
	contacts map[string]contact // by network
	agents   agentSurvey
}

// DefaultQuietAfter outlasts a laptop's night.
const DefaultQuietAfter = 24 * time.Hour

func New(system *immune.System, dir datadir.Dir) *Desk {
	return &Desk{
		System: system, QuietAfter: DefaultQuietAfter, board: &board{files: system.Store.Files()}, contacts: map[string]contact{},
		identity: sync.OnceValues(func() (identity, error) { return readIdentity(dir) }),
	}
}

func (d *Desk) secrets() datadir.Secrets { return datadir.Secrets{Files: d.Store.Files()} }

// An identity is the node's transport key. It signs passes and rosters since, unlike the publisher's, it never changes.
type identity struct {
	peer string
	key  *capsule.Key
}

func readIdentity(dir datadir.Dir) (none identity, _ error) {
	text, err := dir.TransportKey()
	if err != nil {
		return none, err
	}
	key, err := capsule.ParseKey(text)
	if err != nil {
		return none, err
	}
	self, err := peeraddr.Self(text)
	return identity{self.String(), key}, err
}

// choose returns the fleet of a name. With none, it is the one whose hub this node is, or else its only one.
func choose(v statecore.View, name string) (none Membership, _ error) {
	all, err := table.Values(memberships.List(v, ""))
	if err != nil {
		return none, err
	}
	var named, hubs []Membership
	for _, m := range all {
		if name == "" || strings.EqualFold(m.Name, strings.TrimSpace(name)) {
			named = append(named, m)
		}
		if name == "" && m.IsHub {
			hubs = append(hubs, m)
		}
	}
	switch {
	case len(hubs) == 1:
		return hubs[0], nil
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return none, invalid("this node is in several fleets; name one with --network")
	case name != "":
		return none, fault.New(statecore.ErrNotFound, "this node is in no network %.70q that has a hub; see: thymus network list", name)
	}
	return none, fault.New(statecore.ErrNotFound,
		"this node is in no network that has a hub; start one with: thymus network create NAME, or thymus network upgrade NAME")
}

// chooseOwn is choose for what only a hub can do.
func chooseOwn(v statecore.View, name string) (Membership, error) {
	m, err := choose(v, name)
	if err == nil && !m.IsHub {
		err = conflict("only the hub of %s can do that, and this node is a member", m.Name)
	}
	return m, err
}

func (d *Desk) own(ctx context.Context, name string) (Membership, error) {
	return statecore.Read(ctx, d.Store, func(v statecore.View) (Membership, error) { return chooseOwn(v, name) })
}

// atHub commits a change to the fleet whose hub this node is.
func (d *Desk) atHub(ctx context.Context, name string, change func(*hubTx) error) error {
	self, err := d.identity()
	if err != nil {
		return err
	}
	return d.Store.Update(ctx, func(tx *statecore.Tx) error {
		m, err := chooseOwn(tx.View, name)
		if err != nil {
			return err
		}
		return change(&hubTx{tx, m, self.key})
	})
}

// A hubTx is a transaction on one fleet at its hub.
type hubTx struct {
	*statecore.Tx
	fleet  Membership
	issuer *capsule.Key
}

// key is that of a record within a network.
func key(network, rest string) string { return network + "/" + rest }

func (h *hubTx) key(rest string) string { return key(h.fleet.ID, rest) }

func invalid(format string, args ...any) error {
	return fault.New(statecore.ErrInvalid, format, args...)
}

func conflict(format string, args ...any) error {
	return fault.New(statecore.ErrConflict, format, args...)
}

// few names the first of many.
func few(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
