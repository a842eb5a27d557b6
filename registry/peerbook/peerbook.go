// Package peerbook keeps the addresses that a node stays connected to, and the peers that it has blocked.
package peerbook

import (
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Peer is an address that the node stays connected to.
type Peer struct {
	Addr string `json:"addr"`
	// Network is the name of the one that it was added with, if any.
	Network string `json:"network,omitempty"`
	// Blocked marks the opposite: a peer's ID, with which no connection is allowed.
	Blocked bool `json:"blocked,omitempty"`
}

// key keeps an address once for each reason to have it, so that leaving one network spares the others.
func (p Peer) key() string { return fmt.Sprint(p.Network, " ", p.Blocked, " ", p.Addr) }

const peers table.Of[Peer] = "peer"

func List(v statecore.View) ([]Peer, error) { return table.Values(peers.List(v, "")) }

func Add(tx *statecore.Tx, p Peer) error { return peers.Set(tx, p.key(), p) }

// Remove forgets an address. Given a peer's ID, it lifts a block or else
// forgets all of that peer's addresses.
func Remove(tx *statecore.Tx, addr string) error {
	if found, err := peers.Delete(tx, Peer{Addr: addr, Blocked: true}.key()); found || err != nil {
		return err
	}
	found, err := removeAll(tx, func(p Peer) bool { return p.Addr == addr || strings.HasSuffix(p.Addr, "/p2p/"+addr) })
	if err == nil && !found {
		err = fmt.Errorf("saved peer %.200q: %w", addr, statecore.ErrNotFound)
	}
	return err
}

func RemoveNetwork(tx *statecore.Tx, name string) error {
	_, err := removeAll(tx, func(p Peer) bool { return p.Network == name })
	return err
}

func removeAll(tx *statecore.Tx, chosen func(Peer) bool) (found bool, _ error) {
	saved, err := List(tx.View)
	for _, p := range saved {
		if chosen(p) {
			found = true
			if err := peers.Remove(tx, p.key()); err != nil {
				return false, err
			}
		}
	}
	return found, err
}
