package node_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
)

func onDemand(t *testing.T, c node.Config) *node.Node {
	c.Background, c.SettingsDigest = true, testkit.Must(settings.Load(c.Dir, nil)).Digest()
	n := testkit.Must(node.Start(t.Context(), c))
	t.Cleanup(func() { testkit.OK(n.Close()) })
	return n
}

func TestANodeOnDemandEndsWhenIdleAndACommandGoesOn(t *testing.T) {
	t.Parallel()
	dir := datadir.Dir(t.TempDir())
	n := onDemand(t, node.Config{Dir: string(dir), IdleAfter: time.Millisecond})
	command := testkit.Must(control.Connect(t.Context(), dir, control.Fail))
	servedBy := func() int { return testkit.Must(control.Identify.Call(t.Context(), command, control.None{})).OnDemand }
	testkit.Equal(t, "the node", servedBy(), os.Getpid())
	testkit.Equal(t, "the reason", n.Wait(t.Context()), "it is idle")
	testkit.OK(n.Close())
	testkit.Equal(t, "the node", servedBy(), 0)
}

func TestANodeOnDemandStaysForPeersAndFeeds(t *testing.T) {
	t.Parallel()
	peered := onDemand(t, node.Config{Dir: t.TempDir(), IdleAfter: time.Millisecond, Peers: start(t, node.Config{}).Addrs()})
	subscribed := datadir.Dir(t.TempDir())
	testkit.OK(os.Mkdir(subscribed.Path(datadir.Feeds), 0o700))
	testkit.OK(os.WriteFile(subscribed.Path(datadir.Feeds+"/a.json"), []byte("{}"), 0o600))
	for _, n := range []*node.Node{peered, onDemand(t, node.Config{Dir: string(subscribed), IdleAfter: time.Millisecond})} {
		looks, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		testkit.Equal(t, "the reason to end", n.Wait(looks), "")
		cancel()
		testkit.Equal(t, "where it listens", n.Addrs(), "[]")
	}
}
