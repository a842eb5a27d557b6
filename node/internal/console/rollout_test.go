package console_test

import (
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore/rules"
)

// startFleet starts the hub of acme, and its member alice.
func startFleet(t *testing.T) (hub, alice *site) {
	hub, alice = startSite(t), startSite(t)
	create := control.JoinRequest{Network: registry.Network{Name: "acme", ID: invite.NewSecret().ID()}}
	create.Hub = testkit.Must(peeraddr.Self(testkit.Must(hub.dir.TransportKey()))).String()
	do(hub, control.Join, create)

	ticket, invited := invite.NewSecret(), fleet.Invitation{Name: "alice", Expires: time.Now().Add(time.Hour)}
	do(hub, control.Invite, fleet.InviteRequest{Invitation: invited, TicketHash: capsule.DigestOf(ticket)})
	testkit.OK(datadir.Secrets{Files: disk.Folder(alice.dir)}.KeepTicket(create.ID, ticket))
	join := control.JoinRequest{Network: create.Network, Addrs: hub.Addrs, Trust: []capsule.ID{hub.ID}, Admin: true}
	join.Terms, join.Reports = invite.Terms{Hub: create.Hub, Fleet: true}, true
	do(alice, control.Join, join)
	return hub, alice
}

func TestAMembersCapsuleIsRolledOutFromTheFleetPage(t *testing.T) {
	inBrowser(t)
	hub, alice := startFleet(t)
	b := consoleOf(t, hub, "fleet")
	b.expectError("status of 409")
	b.becomePhone()
	b.sees("#members", "alice", "ok")
	do(alice, control.Publish, control.Ref{CID: alice.draft()})
	b.sees("#submissions", "Paid back twice", "From alice", "untested")
	b.checkFit("the fleet with a submission")
	do(alice, control.RemoveRule, rulebook.RuleRef{Name: "refund-once"})

	b.confirm("#submissions", "Start in shadow")
	b.sees("#toast", "once it is connected")
	b.sees(".rollout", "shadow", "0 chosen to enforce it")
	b.checkFit("the fleet with a rollout")
	b.click(".rollout", "Enforce on these")
	b.sees(".rollout", "1 chosen to enforce it, 1 enforcing")
	testkit.Equal(t, "the member's decision", alice.refundTwice("r", "B-1").Decision, rules.Deny)

	// It is halted elsewhere while the question is open.
	b.click(".rollout", "Enforce everywhere")
	do(hub, control.HaltRollout, fleet.RolloutRef{Name: "Paid back twice"})
	b.sees(".rollout", "halted")
	b.click("#confirm", "Enforce everywhere")
	b.sees("#toast", "has changed since it was shown")
	b.confirm(".rollout", "Cancel rollout")
	b.lacks("#main", "Rollout of")

	b.click("#members", "Remove")
	b.sees("#confirm", "Shut alice out")
	b.click("#confirm", "Remove")
	b.sees("#main", "No members yet")
}
