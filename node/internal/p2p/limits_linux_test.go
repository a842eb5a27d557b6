package p2p

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// office is as many nodes as the manual promises room for.
const office = 250

// isolated runs a test again in a network namespace of its own, and reports whether this
// is that run. libp2p exempts loopback from its limits, so every host there has 11.0.0.1.
func isolated(t *testing.T) bool {
	const inside = "THYMUS_TEST_ISOLATED"
	if os.Getenv(inside) != "" {
		return true
	}
	unshare := []string{"unshare", "--map-root-user", "--net"}
	sharedtest.Programs(t, "unshare", "ip")
	sharedtest.Able(t, append(unshare, "true")...)
	const script = `ip link set lo up && ip address add 11.0.0.1/32 dev lo && exec "$@"`
	argv := slices.Concat(unshare, []string{"sh", "-c", script, "sh", os.Args[0], "-test.run=^" + t.Name() + "$"})
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), inside+"=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

func startHost(t *testing.T, c Config) *Host {
	c.Key = testkit.Must(datadir.Dir(t.TempDir()).TransportKey())
	c.Log = slog.New(slog.DiscardHandler)
	h := testkit.Must(Start(c))
	t.Cleanup(func() { testkit.OK(h.Close()) })
	return h
}

const echo = "/test/echo"

func startHub(t *testing.T, c Config) *Host {
	hub := startHost(t, c)
	hub.SetStreamHandler(echo, func(s network.Stream) {
		defer s.Close()
		_, _ = io.Copy(s, s)
	})
	return hub
}

// reach dials once, and has the hub answer on as many streams as a member of two networks keeps open.
func reach(ctx context.Context, h *Host, hub peer.AddrInfo) error {
	if err := h.Dial(ctx, hub); err != nil {
		return err
	}
	for range 6 {
		s, err := h.NewStream(network.WithAllowLimitedConn(ctx, "test"), hub.ID, echo)
		if err != nil {
			return err
		}
		if _, err := s.Write([]byte{1}); err != nil {
			return err
		}
		if _, err := io.ReadFull(s, make([]byte, 1)); err != nil {
			return err
		}
	}
	return nil
}

// wantAnOfficeToReach has workers come in waves, so that a slow machine times none out.
func wantAnOfficeToReach(t *testing.T, hub *Host, address string) {
	const wave = 50
	to := testkit.Must(peeraddr.Parse(address))[0]
	workers, errs := make([]*Host, office), make([]error, office)
	for i := range workers {
		workers[i] = startHost(t, Config{})
	}
	for first := 0; first < office; first += wave {
		var dialling sync.WaitGroup
		for i := first; i < first+wave; i++ {
			dialling.Go(func() { errs[i] = reach(t.Context(), workers[i], to) })
		}
		dialling.Wait()
	}
	if failed := slices.DeleteFunc(errs, func(err error) bool { return err == nil }); len(failed) > 0 {
		t.Fatalf("%d of %d workers did not reach the hub, such as: %v", len(failed), office, failed[0])
	}
	connected := slices.DeleteFunc(workers, func(w *Host) bool { return !hub.Connected(w.ID()) })
	testkit.Equal(t, "workers still connected", len(connected), office)
}

func TestAnOfficeAtOneAddressReachesAHub(t *testing.T) {
	if !isolated(t) {
		return
	}
	for name, listen := range map[string]string{"TCP": "/ip4/11.0.0.1/tcp/0", "QUIC": "/ip4/11.0.0.1/udp/0/quic-v1"} {
		t.Run(name, func(t *testing.T) {
			hub := startHub(t, Config{Listen: []string{listen}})
			wantAnOfficeToReach(t, hub, hub.Reachable()[0])
		})
	}
}

func awaitReservation(t *testing.T, relay, h *Host) {
	testkit.Eventually(t, "a place at the relay", func() bool {
		tags := relay.ConnManager().GetTagInfo(h.ID())
		return tags != nil && tags.Tags["relay-reservation"] > 0
	})
}

func TestAnOfficeReachesAHubThroughARelay(t *testing.T) {
	if !isolated(t) {
		return
	}
	relay := startHost(t, Config{Listen: []string{"/ip4/11.0.0.1/tcp/0"}, Relay: true})
	hub := startHub(t, Config{Relays: relay.Reachable()})
	awaitReservation(t, relay, hub)
	wantAnOfficeToReach(t, hub, hub.Reachable()[0])
}

func TestARelayHasAPlaceForEachNodeOfAnOffice(t *testing.T) {
	if !isolated(t) {
		return
	}
	relay := startHost(t, Config{Listen: []string{"/ip4/11.0.0.1/tcp/0"}, Relay: true})
	for range office {
		awaitReservation(t, relay, startHost(t, Config{Relays: relay.Reachable()}))
	}
}
