package node_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/registry"
)

var seed = flag.Uint64("rig.seed", 1, "chooses the rig's topology, restarts and publishers")

// A rig is real nodes on loopback, which a test drives as their operators would.
type rig struct {
	testing.TB
	*rand.Rand
	nodes []*member
	// apart is passed on to every node, and humble to all but the first.
	apart, humble bool
}

// A member is one of a rig's nodes. Commands reach it whether or not it runs.
type member struct {
	config    node.Config
	key       *capsule.Key
	addr, api string
	// apart gives it a process of its own, and so its own scheduler and heap.
	apart bool
	// humble runs that process only when no other wants the processor.
	humble bool
	close  func() error // nil while it is stopped
}

func newRig(t testing.TB) *rig {
	t.Logf("seed %d", *seed)
	r := &rig{TB: t, Rand: rand.New(rand.NewPCG(*seed, 0))}
	t.TempDir() // whose removal must come after the nodes have stopped
	t.Cleanup(func() { each(r.nodes, (*member).stop) })
	return r
}

func each[T any](all []T, do func(T)) {
	var running sync.WaitGroup
	for _, one := range all {
		running.Go(func() { do(one) })
	}
	running.Wait()
}

func (r *rig) add(c node.Config, peers ...*member) *member {
	c.Dir, c.Listen = r.TempDir(), "127.0.0.1:0"
	for _, p := range peers {
		c.Peers = append(c.Peers, p.addr)
	}
	m := &member{config: c, apart: r.apart, humble: r.humble && len(r.nodes) > 0, key: testkit.Must(datadir.Dir(c.Dir).PublisherKey())}
	m.start()
	r.nodes = append(r.nodes, m)
	return m
}

// grow adds nodes that each dial a few of the earlier ones.
func (r *rig) grow(n, dials int, c node.Config) {
	for range n {
		r.add(c, r.some(min(dials, len(r.nodes)), r.nodes)...)
	}
}

func (r *rig) some(n int, of []*member) (chosen []*member) {
	for _, i := range r.Perm(len(of))[:n] {
		chosen = append(chosen, of[i])
	}
	return chosen
}

func (m *member) start() {
	switch {
	case m.close != nil:
		return
	case m.apart:
		m.close = startApart(m.config, m.humble)
	default:
		m.close = testkit.Must(node.Start(context.Background(), m.config)).Close
	}
	id := do(m, control.Identify, control.None{})
	m.addr, m.api = id.Addrs[0], id.API
}

func (m *member) stop() {
	if m.close != nil {
		testkit.OK(m.close())
		m.close = nil
	}
}

const configVariable = "THYMUS_RIG_NODE"

// TestMain lets this binary be one node, which runs until its input ends.
func TestMain(m *testing.M) {
	var c node.Config
	if json.Unmarshal([]byte(os.Getenv(configVariable)), &c) != nil {
		os.Exit(m.Run())
	}
	n := testkit.Must(node.Start(context.Background(), c))
	fmt.Println("ready")
	testkit.Must(io.Copy(io.Discard, os.Stdin))
	testkit.OK(n.Close())
}

func startApart(c node.Config, humble bool) (stop func() error) {
	process := exec.Command(testkit.Must(os.Executable()))
	if humble {
		process = exec.Command("nice", "-n", "19", process.Path)
	}
	process.Env, process.Stderr = append(os.Environ(), configVariable+"="+string(testkit.Must(json.Marshal(c)))), os.Stderr
	input, output := testkit.Must(process.StdinPipe()), testkit.Must(process.StdoutPipe())
	testkit.OK(process.Start())
	testkit.Must(bufio.NewReader(output).ReadString('\n'))
	return func() error { return errors.Join(input.Close(), process.Wait()) }
}

func try[In, Out any](m *member, op control.Op[In, Out], in In) (Out, error) {
	c := testkit.Must(control.Connect(context.Background(), datadir.Dir(m.config.Dir), control.Fail))
	defer c.Close()
	return op.Call(context.Background(), c, in)
}

func do[In, Out any](m *member, op control.Op[In, Out], in In) Out {
	return testkit.Must(try(m, op, in))
}

func (m *member) publish(s *capsule.Sealed, to ...string) string {
	return do(m, control.Publish, control.Ref{Envelope: s.Bytes, To: to}).CID
}

func (m *member) progress() control.Progress { return do(m, control.Sync, control.SyncRequest{}) }

// status is empty for a capsule that the node lacks.
func (m *member) status(cid string) registry.Status {
	stored, _ := try(m, control.ShowCapsule, control.Ref{CID: cid})
	return stored.Status
}

func (m *member) trust(key *capsule.Key) {
	do(m, control.Import, control.Batch{Runs: testkit.HealthyRefunds(10)})
	do(m, control.Trust, control.Signer{ID: key.ID()})
}

func (m *member) join(name string, secret invite.Secret) {
	testkit.OK(datadir.Secrets{Files: disk.Folder(m.config.Dir)}.KeepNetworkSecret(secret))
	do(m, control.Join, control.JoinRequest{Network: registry.Network{Name: name, ID: secret.ID()}})
}

// await waits until something holds of each of some nodes, and returns how long that took.
// It looks seldom, as the nodes need the processor. The deadline only turns a hang into a failure.
func (r *rig) await(what string, nodes []*member, holds func(*member) bool) time.Duration {
	r.Helper()
	started := time.Now()
	for _, m := range nodes {
		for !holds(m) {
			if time.Since(started) > 5*time.Minute {
				r.Fatalf("gave up waiting for %s at node %d: %+v", what, slices.Index(r.nodes, m), m.progress())
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	return time.Since(started)
}

func has(cid string, status registry.Status) func(*member) bool {
	return func(m *member) bool { return m.status(cid) == status }
}

// level holds once a node has compared with so many peers, and has all that they offer.
func level(peers int) func(*member) bool {
	return func(m *member) bool {
		p := m.progress()
		return len(p.Peers) == peers && !p.Comparing && p.Behind == 0
	}
}
