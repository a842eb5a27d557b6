// Command fleet runs 50 members of a network in one process, sends capsules through
// it, and prints the seconds that each took. It is apart from bench because
// gossipsub and etcd's client each register an rpc.proto, and cannot be linked together.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/pprof"
	"time"

	"github.com/libp2p/go-libp2p"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/registry"
)

const (
	fleetSize = 50
	// meshTime is for gossipsub's heartbeat to graft its mesh, and restTime for a round's echoes to die down.
	meshTime, restTime = 3 * time.Second, 700 * time.Millisecond
)

func main() {
	root := flag.String("dir", "", "an empty `directory` to work in")
	history := flag.String("history", "", "run whole nodes, each on a copy of this data `directory` (default bare hosts)")
	rounds := flag.Int("rounds", 5, "how many capsules to time, after a first")
	profile := flag.String("cpuprofile", "", "write a profile of the rounds to a `file`")
	flag.Parse()
	key := testkit.Must(datadir.Dir(*root).PublisherKey())
	var f *fleet
	if *history == "" {
		f = bareFleet(context.Background())
	} else {
		f = nodeFleet(context.Background(), *root, *history, key.ID(), 1+*rounds)
	}
	time.Sleep(meshTime)
	f.deliver(testkit.Variant(0, key).Bytes)
	if *profile != "" {
		testkit.OK(pprof.StartCPUProfile(testkit.Must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	var took []float64
	for n := range *rounds {
		took = append(took, f.deliver(testkit.Variant(1+n, key).Bytes))
	}
	testkit.OK(json.NewEncoder(os.Stdout).Encode(took))
}

// dials returns the earlier members that the nth connects to, in both networks alike.
func dials(nth int) []int { return rand.New(rand.NewPCG(1, uint64(nth))).Perm(nth)[:min(nth, 4)] }

// A fleet is members that each report when a message has done its work there.
type fleet struct {
	publish func(message []byte)
	arrived chan struct{}
}

// deliver returns the seconds until all but the publisher have reported.
func (f *fleet) deliver(message []byte) float64 {
	time.Sleep(restTime)
	start := time.Now()
	f.publish(message)
	for n := range fleetSize - 1 {
		select {
		case <-f.arrived:
		case <-time.After(time.Minute):
			log.Fatalf("the message reached only %d members", n)
		}
	}
	return time.Since(start).Seconds()
}

// bareFleet is libp2p hosts with gossipsub as it comes.
func bareFleet(ctx context.Context) *fleet {
	f := &fleet{arrived: make(chan struct{}, fleetSize)}
	var hosts []host.Host
	for n := range fleetSize {
		h := testkit.Must(libp2p.New(libp2p.ListenAddrStrings("/ip4/127.0.0.1/tcp/0"), libp2p.DisableMetrics()))
		topic := testkit.Must(testkit.Must(pubsub.NewGossipSub(ctx, h)).Join("bench"))
		for _, earlier := range dials(n) {
			testkit.OK(h.Connect(ctx, *host.InfoFromHost(hosts[earlier])))
		}
		hosts = append(hosts, h)
		if n == 0 {
			testkit.Must(topic.Relay())
			f.publish = func(message []byte) { testkit.OK(topic.Publish(ctx, message)) }
			continue
		}
		messages := testkit.Must(topic.Subscribe())
		go func() {
			for _, err := messages.Next(ctx); err == nil; _, err = messages.Next(ctx) {
				f.arrived <- struct{}{}
			}
		}()
	}
	return f
}

// nodeFleet is whole nodes that trust a publisher, and report by their alerts when they enforce a capsule.
func nodeFleet(ctx context.Context, root, history string, trusted capsule.ID, capsules int) *fleet {
	f := &fleet{arrived: make(chan struct{}, fleetSize)}
	var nodes []*node.Node
	var dirs []string
	for n := range fleetSize {
		dirs = append(dirs, filepath.Join(root, fmt.Sprint(n)))
		testkit.OK(os.CopyFS(dirs[n], os.DirFS(history)))
		c := node.Config{Dir: dirs[n], Listen: "127.0.0.1:0"}
		c.DailyEnforcements = capsules
		for _, earlier := range dials(n) {
			c.Peers = append(c.Peers, nodes[earlier].Addrs()[0])
		}
		nodes = append(nodes, testkit.Must(node.Start(ctx, c)))
	}
	operator := func(dir string) *control.Client {
		return testkit.Must(control.Connect(ctx, datadir.Dir(dir), control.Fail))
	}
	for _, dir := range dirs[1:] {
		testkit.Must(control.Trust.Call(ctx, operator(dir), control.Signer{ID: trusted}))
		go func() {
			connect := func() (*control.Client, error) { return control.Connect(ctx, datadir.Dir(dir), control.Create) }
			testkit.OK(control.Follow(ctx, connect, alerts.Subscription{}, func(a alerts.Alert) error {
				if a.Status == string(registry.Enforced) {
					f.arrived <- struct{}{}
				}
				return nil
			}))
		}()
	}
	first := operator(dirs[0])
	f.publish = func(envelope []byte) { testkit.Must(control.Publish.Call(ctx, first, control.Ref{Envelope: envelope})) }
	return f
}
