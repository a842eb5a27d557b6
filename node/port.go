package node

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/thymus-network/thymus/node/internal/p2p"
)

// A node that is given no address picks one of these ports. Systems hand out higher ones to outgoing
// connections, and one of those could take the node's while it is stopped. Its peers would never find it again.
const firstPort, ports = 20_000, 10_000

// startHost takes the port that peers were told last time again, if it is free.
func (n *Node) startHost(config p2p.Config) (host *p2p.Host, err error) {
	if len(config.Listen) > 0 || n.onDemand {
		return p2p.Start(config)
	}
	var choices []string
	last := n.dir().LastP2P()
	if last != "" {
		choices = append(choices, last)
	}
	for range 3 {
		choices = append(choices, fmt.Sprint("/ip4/127.0.0.1/tcp/", firstPort+rand.IntN(ports)))
	}
	for _, choice := range append(choices, DefaultP2P) {
		config.Listen = []string{choice}
		if host, err = p2p.Start(config); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	now := strings.Join(host.Listening(), "")
	if last != "" && now != last {
		n.config.Log.Warn("the last address for peers is taken, so those that have saved it will not find this node",
			"address", last)
	}
	if err := n.dir().SetLastP2P(now); err != nil {
		return nil, errors.Join(err, host.Close())
	}
	return host, nil
}
