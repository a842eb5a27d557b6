package node_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/host"
	"google.golang.org/protobuf/proto"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
)

// costly is a valid capsule that is as dear as we can make one: 16 long rules
// to compile, each of which does millions of operations on every event.
func costly(n int) *capsule.Sealed {
	return testkit.Variant(n, capsule.NewKey(), func(c *capsule.Capsule) {
		forty := "[" + strings.Repeat("1,", 39) + "1]"
		for i := range capsule.MaxRules - 1 {
			r := c.Repair[0]
			r.Name = fmt.Sprint("costly-", i)
			r.When = fmt.Sprintf("%[1]s.exists(a, %[1]s.exists(b, %[1]s.exists(c, a + b + c == %d)))", forty, -n-i) +
				strings.Repeat(` || args.id == "never"`, 100)
			c.Repair = append(c.Repair, r)
		}
		c.Regressions = slices.Repeat(c.Regressions, 90)
	})
}

// A flood is a fifth of a rig's peers. Each is connected to every honest node,
// and comes back under a new identity when it is banned.
type flood struct {
	*rig
	trusted *capsule.Key
	// The messages are made beforehand, so that the rig's own work is not what is measured.
	invalid, valid [][]byte
	sent, returns  atomic.Int64
}

func newFlood(r *rig, policy registry.Policy, valid int) *flood {
	f := &flood{rig: r, trusted: capsule.NewKey()}
	f.grow(8, 2, node.Config{Settings: immune.Settings{Policy: policy}})
	each(f.nodes, func(m *member) { m.trust(f.trusted) })
	genuine := testkit.Variant(0, f.trusted).Bytes
	for i := range valid {
		s := testkit.Variant(1000+i, capsule.NewKey())
		if i%50 == 1 {
			s = costly(1000 + i)
		}
		f.valid = append(f.valid, s.Bytes)
		f.invalid = append(f.invalid, [][]byte{
			fmt.Append(nil, "junk ", i),
			bytes.ReplaceAll(s.Bytes, []byte(s.Capsule.Publisher), []byte(f.trusted.ID())), // a forgery
			fmt.Append(genuine[:len(genuine):len(genuine)], strings.Repeat(" ", i+1)),
			bytes.Repeat([]byte{byte(i)}, capsule.MaxSize+1+i%2*capsule.MaxSize), // past our limit, or gossipsub's too
		}[i%4])
	}
	return f
}

// run floods until the function that it returns is called.
func (f *flood) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for i := range len(f.nodes) / 4 {
		// One that also sent junk would be banned before its valid capsules could cost anything.
		messages := [][][]byte{f.valid, f.invalid}[i%2]
		running.Go(func() {
			for next := 0; ctx.Err() == nil; worker.Sleep(ctx, 500*time.Millisecond) {
				h := bareHost()
				var sending sync.WaitGroup
				for _, m := range f.nodes {
					sending.Go(func() { f.pour(ctx, h, m, messages, next) })
				}
				sending.Wait()
				next += 7
				f.returns.Add(1)
				h.Close()
			}
		})
	}
	return func() { cancel(); running.Wait() }
}

// pour sends one node 50 messages a second, until it hangs up.
func (f *flood) pour(ctx context.Context, h host.Host, m *member, messages [][]byte, next int) {
	if h.Connect(ctx, m.info()) != nil {
		return
	}
	s, err := h.NewStream(ctx, m.info().ID, pubsub.GossipSubID_v11)
	for ; err == nil && worker.Sleep(ctx, 20*time.Millisecond); next++ {
		rpc := testkit.Must(proto.Marshal(&pb.RPC{Publish: []*pb.Message{{Topic: new(publicTopic), Data: messages[next%len(messages)]}}}))
		_, err = s.Write(append(binary.AppendUvarint(nil, uint64(len(rpc))), rpc...))
		f.sent.Add(1)
	}
}

func (m *member) http(method, path, body string) []byte {
	resp, err := http.DefaultClient.Do(testkit.Must(http.NewRequest(method, m.api+path, strings.NewReader(body))))
	testkit.OK(err)
	defer resp.Body.Close()
	return testkit.Must(io.ReadAll(resp.Body))
}

// agents has each node's gate called 20 times a second, until the function that
// it returns is called for the latencies at those that are not humble, in order.
func (f *flood) agents() (stop func() []time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	took := make([][]time.Duration, len(f.nodes))
	for i, m := range f.nodes {
		running.Go(func() {
			for worker.Sleep(ctx, 50*time.Millisecond) {
				started := time.Now()
				answer := m.http(http.MethodPost, "/v1/default/gate", `{"op":"call","tool":"refund","args":{"id":"A"},"result":"done"}`)
				if !bytes.Contains(answer, []byte(`"decision":"allow"`)) {
					f.Errorf("the gate answered %s", answer)
				}
				if !m.humble {
					took[i] = append(took[i], time.Since(started))
				}
			}
		})
	}
	return func() []time.Duration {
		cancel()
		running.Wait()
		return slices.Sorted(slices.Values(slices.Concat(took...)))
	}
}

// enforce publishes a trusted capsule at one node, and waits until all enforce it.
func (f *flood) enforce(n int) time.Duration {
	return f.await("enforcement", f.nodes, has(f.some(1, f.nodes)[0].publish(testkit.Variant(n, f.trusted)), registry.Enforced))
}

func (m *member) disk() (size int64) {
	testkit.OK(filepath.Walk(m.config.Dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Name() == "ledger.db" {
			size += info.Size()
		}
		return err
	}))
	return size
}

func (m *member) hasAlert(kind string) bool {
	return slices.ContainsFunc(do(m, control.Alerts, alerts.Subscription{}), func(a alerts.Alert) bool { return a.Kind == kind })
}

func TestATrustedCapsuleGetsThroughAFlood(t *testing.T) {
	const floodedDisk = 256 << 10
	f := newFlood(newRig(t), registry.Policy{StrangerBytes: floodedDisk}, 200)
	stop := f.run()
	f.enforce(1)
	f.await("strangers to use up their disk", f.nodes, func(m *member) bool { return m.hasAlert("quota") })
	f.await("a ban", f.nodes[:1], func(*member) bool { return f.returns.Load() > 0 })
	f.enforce(2)
	stop()
	each(f.nodes, func(m *member) {
		if len(m.progress().Peers) == 0 {
			t.Error("an honest node has lost its honest peers")
		}
		for _, e := range do(m, control.Capsules, control.None{}) {
			if (e.Status == registry.Enforced) != (e.Publisher == f.trusted.ID()) || e.Title == "Variant 0" {
				t.Errorf("%s by %s is %s", e.Title, e.Publisher, e.Status)
			}
		}
	})
	each(f.nodes, func(m *member) {
		// One capsule may take it past the quota, and an empty ledger has some size.
		m.stop()
		if m.disk() > floodedDisk+(1<<20) {
			t.Errorf("the ledger has %d KiB", m.disk()>>10)
		}
	})
}

// resident returns the memory of the node that has the most, in MiB.
func (f *flood) resident() (most float64) {
	for _, m := range f.nodes {
		most = max(most, m.resident())
	}
	return most
}

// resident is in MiB.
func (m *member) resident() float64 {
	size := regexp.MustCompile(`\nprocess_resident_memory_bytes (.*)`).FindSubmatch(m.http(http.MethodGet, "/metrics", ""))[1]
	return testkit.Must(strconv.ParseFloat(string(size), 64)) / (1 << 20)
}

// BenchmarkGateUnderFlood measures gates when the rig is quiet, and then while it is
// flooded. Each node is a process. As they all get the same message at the same
// moment, they hold each other up in a way that nodes on separate machines would
// not. So it measures all of them as equals, and then one to which the rest give way.
func BenchmarkGateUnderFlood(b *testing.B) {
	b.Run("all", func(b *testing.B) { measureFlood(b, false) })
	b.Run("one", func(b *testing.B) { measureFlood(b, true) })
}

func measureFlood(b *testing.B, humble bool) {
	const phase = 20 * time.Second
	r := newRig(b)
	r.apart, r.humble = true, humble
	f := newFlood(r, registry.Policy{}, 3000)
	at := func(sorted []time.Duration, percent int) float64 { return float64(sorted[len(sorted)*percent/100]) }
	for n := 1; b.Loop(); n += 3 {
		f.enforce(n)
		stopAgents := f.agents()
		time.Sleep(phase)
		quiet, quietMemory := stopAgents(), f.resident()

		stopFlood, stopAgents := f.run(), f.agents()
		time.Sleep(phase)
		enforced := f.enforce(n + 1)
		time.Sleep(2 * phase)
		flooded, floodedMemory := stopAgents(), f.resident()
		stopFlood()

		b.ReportMetric(at(quiet, 50)/1e6, "ms-quiet-p50")
		for _, percent := range []int{50, 95, 99} {
			b.ReportMetric(at(flooded, percent)/at(quiet, percent), fmt.Sprintf("x-p%d", percent))
		}
		b.ReportMetric(enforced.Seconds(), "s-to-enforce")
		b.ReportMetric(quietMemory, "MiB-quiet")
		b.ReportMetric(floodedMemory, "MiB-flooded")
		b.ReportMetric(float64(f.sent.Load()), "messages")
		b.ReportMetric(float64(len(do(f.nodes[0], control.Capsules, control.None{}))), "capsules-kept")
	}
}
