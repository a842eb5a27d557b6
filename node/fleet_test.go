package node_test

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/peerbook"
)

// A hub is a rig's node that runs the network acme.
type hub struct {
	*member
	network registry.Network
}

func (r *rig) addHub(c node.Config) hub {
	h := hub{r.add(c), registry.Network{Name: "acme", ID: invite.NewSecret().ID()}}
	request := control.JoinRequest{Network: h.network}
	request.Hub = h.info().ID.String()
	do(h.member, control.Join, request)
	return h
}

func (h hub) invite(name string, reusable bool) invite.Secret {
	ticket := invite.NewSecret()
	open := fleet.Invitation{Name: name, Reusable: reusable, Expires: time.Now().Add(time.Hour)}
	do(h.member, control.Invite, fleet.InviteRequest{Invitation: open, TicketHash: capsule.DigestOf(ticket)})
	return ticket
}

func (m *member) enter(h hub, ticket invite.Secret) {
	testkit.OK(datadir.Secrets{Files: disk.Folder(m.config.Dir)}.KeepTicket(h.network.ID, ticket))
	request := control.JoinRequest{Network: h.network, Addrs: []string{h.addr}, Trust: []capsule.ID{h.key.ID()}, Admin: true}
	request.Terms, request.Reports = invite.Terms{Hub: h.info().ID.String(), Fleet: true}, true
	do(m, control.Join, request)
}

func (r *rig) admit(h hub, name string, peers ...*member) *member {
	m := r.add(node.Config{}, peers...)
	m.enter(h, h.invite(name, false))
	r.await("the admission of "+name, []*member{m}, stands(fleet.IsMember))
	return m
}

func stands(state string) func(*member) bool {
	return func(m *member) bool {
		view, _ := try(m, control.Fleet, fleet.Ref{})
		return view.Self.State == state
	}
}

func meets(other *member) func(*member) bool {
	return func(m *member) bool {
		return slices.ContainsFunc(m.progress().Peers, func(p control.PeerState) bool {
			return p.ID == other.info().ID.String() && slices.Contains(p.Networks, "acme")
		})
	}
}

// lacks has a node compare with all its peers and ask them outright, and fails if it then has a capsule.
func (r *rig) lacks(m *member, cid string) {
	r.Helper()
	do(m, control.Sync, control.SyncRequest{Start: true})
	r.await("the comparison", []*member{m}, func(m *member) bool { return !m.progress().Comparing })
	if status := m.status(cid); status != "" {
		r.Fatalf("a node that should lack a capsule has it as %s", status)
	}
}

func (r *rig) cannotFetch(m *member, cid string) {
	r.Helper()
	r.lacks(m, cid)
	_, err := try(m, control.Fetch, control.FetchRequest{CID: cid})
	testkit.WantError(r, err, "not found")
}

// The removed node never hears of its removal, so it goes on showing its pass to the members that it dials.
func TestARemovedMemberGetsNothingLaterFromAnyMember(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	h := r.addHub(node.Config{})
	awake := r.admit(h, "awake")
	asleep := r.admit(h, "asleep", awake)
	gone := r.admit(h, "gone", awake, asleep)
	do(gone, control.AddPeer, peerbook.Peer{Addr: h.info().ID.String(), Blocked: true})
	r.await("the parting from the hub", []*member{gone}, func(m *member) bool { return !meets(h.member)(m) })
	earlier := h.publish(testkit.Variant(1, h.key))
	r.await("a capsule by way of members", []*member{awake, asleep, gone}, has(earlier, registry.Enforced))

	asleep.stop()
	do(h.member, control.RemoveMember, fleet.MemberRef{Name: "gone"})
	later := h.publish(testkit.Variant(2, h.key))
	r.await("the later capsule", []*member{awake}, has(later, registry.Enforced))
	r.cannotFetch(gone, later)

	// One that knows of no removal, and can reach nobody else, keeps what it publishes.
	h.stop()
	awake.stop()
	asleep.start()
	r.await("the one that has not heard", []*member{gone}, meets(asleep))
	own := asleep.publish(testkit.Variant(3, asleep.key))
	r.lacks(gone, own)

	// It gets the removal along with the later capsule, from a member.
	awake.start()
	r.await("the later capsule, with no hub", []*member{asleep}, has(later, registry.Enforced))
	r.cannotFetch(gone, later)
	h.start()
	r.await("the capsule that was kept", []*member{h.member, awake}, has(own, registry.Shadow))
	r.cannotFetch(gone, own)
	testkit.Equal(t, "what it takes itself for", stands(fleet.IsMember)(gone), true)

	newcomer := r.admit(h, "newcomer")
	r.await("the first capsule", []*member{newcomer}, has(earlier, registry.Enforced))
	do(gone, control.RemovePeer, peerbook.Peer{Addr: h.info().ID.String()})
	r.await("the news of its removal", []*member{gone}, stands(fleet.IsRemoved))
}

func TestANetworkWithASecretIsUpgradedInPlace(t *testing.T) {
	t.Parallel()
	r, secret := newRig(t), invite.NewSecret()
	first := r.add(node.Config{})
	first.join("acme", secret)
	bySecret := func() *member {
		m := r.add(node.Config{})
		testkit.OK(datadir.Secrets{Files: disk.Folder(m.config.Dir)}.KeepNetworkSecret(secret))
		do(m, control.Join, control.JoinRequest{Network: registry.Network{Name: "acme", ID: secret.ID()}, Addrs: []string{first.addr}})
		return m
	}
	stays, leaves := bySecret(), bySecret()
	// This one has no address from a token, so it never asks for a pass. An earlier release is like that.
	old := r.add(node.Config{}, first)
	old.join("acme", secret)
	earlier := first.publish(testkit.Variant(1, first.key))
	r.await("the capsule", r.nodes[1:], has(earlier, registry.Shadow))

	_, err := try(stays, control.UpgradeNetwork, fleet.Upgrade{Network: "acme", IfFirst: true})
	testkit.WantError(t, err, "another node has started it")
	do(first, control.UpgradeNetwork, fleet.Upgrade{Network: "acme", IfFirst: true})
	each(r.nodes, func(m *member) { do(m, control.Sync, control.SyncRequest{Settle: true}) })
	r.await("passes", []*member{stays, leaves}, stands(fleet.IsMember))
	r.await("the list", r.nodes[:1], func(m *member) bool { return len(do(m, control.Fleet, fleet.Ref{}).Members) == 3 })
	r.await("a capsule both ways", r.nodes[1:], has(first.publish(testkit.Variant(2, first.key)), registry.Shadow))
	for _, m := range do(first, control.Fleet, fleet.Ref{}).Members {
		testkit.Equal(t, "reports that nobody has chosen to send", m.Reports, false)
	}

	name := do(leaves, control.Fleet, fleet.Ref{}).Self.Member
	testkit.Equal(t, "members cut off", len(do(first, control.RemoveMember, fleet.MemberRef{Name: name}).CutOff), 1)
	later := first.publish(testkit.Variant(3, first.key))
	r.await("the later capsule", []*member{stays}, has(later, registry.Shadow))
	kept := bySecret()
	r.await("the refusal of the secret", []*member{kept}, func(m *member) bool {
		do(m, control.Sync, control.SyncRequest{Settle: true})
		return len(m.progress().Peers) > 0
	})
	for _, m := range []*member{leaves, old, kept} {
		r.cannotFetch(m, later)
	}

	// The one that was seen in time can still change over.
	do(old, control.Join, control.JoinRequest{Network: registry.Network{Name: "acme", ID: secret.ID()}, Addrs: []string{first.addr}})
	r.await("the later capsule", []*member{old}, has(later, registry.Shadow))
}

func TestAPickedPortIsNoneThatOutgoingConnectionsGet(t *testing.T) {
	t.Parallel()
	m := newRig(t).add(node.Config{})
	port := strings.Split(m.addr, "/")[4]
	if n := testkit.Must(strconv.Atoi(port)); n >= 32768 {
		t.Errorf("it has picked %d", n)
	}
	m.stop()
	taken := testkit.Must(net.Listen("tcp", "127.0.0.1:"+port))
	defer taken.Close()
	m.start()
	testkit.Equal(t, "the same port, though it is taken", strings.Split(m.addr, "/")[4] == port, false)
}

// BenchmarkFiveHundredMembers has real nodes in this process report to a hub in another. A hub with no member
// runs beside it, and the two gates are called in turn, so that both share the machine with the 500.
func BenchmarkFiveHundredMembers(b *testing.B) {
	const members, shared, calls = 500, 5, 1200
	r := newRig(b)
	r.apart = true
	h, quiet := r.addHub(node.Config{}), r.addHub(node.Config{})
	r.apart = false
	for i := range shared {
		h.publish(testkit.Variant(i, h.key))
		quiet.publish(testkit.Variant(i, quiet.key))
	}
	ticket := h.invite("laptop", true)
	for range members {
		r.add(node.Config{}).enter(h, ticket)
	}
	reported := func(done func(fleet.View) bool) {
		r.await("the reports", r.nodes[:1], func(m *member) bool {
			time.Sleep(time.Second)
			return done(do(m, control.Fleet, fleet.Ref{}))
		})
	}
	reported(func(v fleet.View) bool {
		return !slices.ContainsFunc(v.Rules, func(rule fleet.SharedRule) bool { return rule.Enforcing < members })
	})

	refund := func(m *member, run, id int) time.Duration {
		started := time.Now()
		m.http("POST", "/v1/default/gate", fmt.Sprintf(`{"run":"r%d","op":"call","tool":"refund","args":{"id":"%d"}}`, run, id))
		return time.Since(started)
	}
	for b.Loop() {
		var busyTimes, quietTimes []time.Duration
		for i := range calls {
			// Each member stops a call meanwhile, so that its report changes.
			if i < 2*members {
				refund(r.nodes[2+i/2], 0, 0)
			}
			time.Sleep(20 * time.Millisecond)
			busyTimes = append(busyTimes, refund(h.member, i, i))
			time.Sleep(20 * time.Millisecond)
			quietTimes = append(quietTimes, refund(quiet.member, i, i))
		}
		reported(func(v fleet.View) bool {
			return !slices.ContainsFunc(v.Members, func(m fleet.Member) bool { return m.Stopped == 0 })
		})
		slices.Sort(busyTimes)
		slices.Sort(quietTimes)
		for _, p := range []int{50, 95, 99} {
			b.ReportMetric(busyTimes[calls*p/100].Seconds()*1000, fmt.Sprintf("ms-p%d", p))
			b.ReportMetric(quietTimes[calls*p/100].Seconds()*1000, fmt.Sprintf("ms-p%d-quiet", p))
		}
		b.ReportMetric(h.resident(), "MiB")
		b.ReportMetric(quiet.resident(), "MiB-quiet")
	}
}
