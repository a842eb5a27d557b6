package main

import (
	"crypto/rand"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// Two homes, each behind a NAT that lets nothing in, and a hub between them:
//
//	a ── router-a ── hub ── router-b ── b
//
// The namespaces have no link to the machine's own network. The middle has
// addresses that libp2p takes for public, as it punches holes for no others.
const twoHomes = `
set -e
for name in a router-a hub router-b b; do ip netns add $NET$name; ip -n $NET$name link set lo up; done
ip -n ${NET}hub address add 11.0.0.1/32 dev lo
ip netns exec ${NET}hub sh -c 'echo 1 > /proc/sys/net/ipv4/ip_forward'
wire() { # namespace, device and address of the upper end, then of the lower
	ip -n $NET$1 link add $2 type veth peer name $5 netns $NET$4
	ip -n $NET$1 address add $3/24 dev $2; ip -n $NET$1 link set $2 up
	ip -n $NET$4 address add $6/24 dev $5; ip -n $NET$4 link set $5 up
	ip -n $NET$4 route add default via $3
}
n=0
for home in a b; do
	n=$((n+1))
	wire hub to-$home 11.0.$n.1 router-$home wan 11.0.$n.2
	wire router-$home lan 192.168.$n.1 $home eth0 192.168.$n.2
	ip netns exec ${NET}router-$home sh -c 'echo 1 > /proc/sys/net/ipv4/ip_forward'
	ip netns exec ${NET}router-$home nft -f - <<-END
		table ip home {
			chain out { type nat hook postrouting priority srcnat; oifname wan masquerade; }
			chain in { type filter hook prerouting priority filter; iifname wan ct state new drop; }
		}
	END
done`

// A lab is one such network, under a prefix of its own.
type lab struct {
	t      *testing.T
	prefix string
}

func newLab(t *testing.T) lab {
	sharedtest.Programs(t, "ip", "nft", "unshare", "curl")
	sharedtest.Able(t, "unshare", "--net", "nft", "add", "table", "ip", "probe")
	l := lab{t, "thymus-" + rand.Text()[:6] + "-"}
	t.Cleanup(func() { l.shell(`for name in a router-a hub router-b b; do ip netns delete $NET$name; done`) })
	l.shell(twoHomes)
	return l
}

func (l lab) shell(script string) {
	if out, err := exec.Command("sh", "-c", "NET="+l.prefix+"\n"+script).CombinedOutput(); err != nil {
		l.t.Fatalf("%v: %s", err, out)
	}
}

func (l lab) node(namespace string, flags ...string) *peer {
	p := &peer{t: l.t, dir: l.t.TempDir(), netns: l.prefix + namespace, flags: flags}
	p.start()
	return p
}

func (p *peer) awaitState(other *peer, state string) {
	testkit.Eventually(p.t, "a peer that is "+state, func() bool {
		return slices.ContainsFunc(ask[[]control.PeerState](p, "peer", "list"), func(s control.PeerState) bool {
			return strings.HasSuffix(other.Addrs[0], s.ID) && s.State == state
		})
	})
}

func (p *peer) publishVariant(n int, flags ...string) string {
	file := p.write("variant.capsule", testkit.Variant(n, capsule.NewKey()).Bytes)
	return ask[control.Dispatch](p, append([]string{"publish", file}, flags...)...).CID
}

func TestNodesBehindTwoNATsMeetThroughARelay(t *testing.T) {
	t.Parallel()
	for transport, state := range map[string]string{"tcp/4701": control.Relayed, "udp/4701/quic-v1": control.Connected} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			l, listen := newLab(t), "/ip4/0.0.0.0/"+transport
			hub := l.node("hub", "--relay", "--p2p", "/ip4/11.0.0.1/"+transport)
			a, b := l.node("a", "--p2p", listen, "--via", hub.Addrs[0]), l.node("b", "--p2p", listen, "--via", hub.Addrs[0])
			if state == control.Relayed {
				// 28 is a timeout and 7 no route. The hub does answer, with something that is not HTTP.
				l.shell(`try() { ip netns exec $NET$1 curl --noproxy '*' -s -m 1 http://$2:4701 && echo 0 || echo $?; }
					for each in "a 192.168.2.2" "a 11.0.2.2" "b 192.168.1.2" "b 11.0.1.2"; do try $each | grep -qxE '7|28' || exit 1; done
					! try a 11.0.0.1 | grep -qxE '7|28'`)
			}

			// The hub is no member, so it can only carry the connection.
			a.do("network", "create", "homes")
			b.do("join", ask[struct{ Token string }](a, "invite").Token)
			there, back := a.publishVariant(1, "--to", "homes"), b.publishVariant(2, "--to", "homes")
			b.retested(there)
			a.retested(back)
			b.awaitState(a, state)
			testkit.Equal(t, "capsules at the hub", ask[[]any](hub, "capsule", "list"), "[]")
		})
	}
}

func TestMDNSFindsOnlyThoseThatAsk(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	laptop := l.node("a", "--p2p", "/ip4/192.168.1.2/tcp/0", "--mdns")
	shy := l.node("router-a", "--p2p", "/ip4/192.168.1.1/tcp/0")
	desktop := l.node("router-a", "--p2p", "/ip4/192.168.1.1/tcp/0", "--mdns")
	desktop.retested(laptop.publishVariant(1))
	testkit.Equal(t, "peers of a node without mDNS", ask[control.Identity](shy, "id").Peers, 0)
}

// Twenty is past libp2p's own limits, of 16 circuits and 16 connections at once from one address.
func TestAnOfficeBehindOneNATReachesAHubBehindAnother(t *testing.T) {
	t.Parallel()
	const workers, listen = 20, "/ip4/0.0.0.0/tcp/0"
	l := newLab(t)
	relay := l.node("hub", "--relay", "--p2p", "/ip4/11.0.0.1/tcp/4701")
	hub := l.node("a", "--p2p", listen, "--via", relay.Addrs[0])
	hub.do("network", "create", "fleet")
	token, cid := ask[struct{ Token string }](hub, "invite").Token, hub.publishVariant(1, "--to", "fleet")
	var office []*peer
	for range workers {
		worker := l.node("b", "--p2p", listen)
		worker.do("join", token)
		office = append(office, worker)
	}
	for _, worker := range office {
		worker.retested(cid)
		worker.awaitState(hub, control.Relayed)
	}
}
