package console

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
)

func TestASubmissionIsRolledOutAndItsMemberRemoved(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	d := newDesk(t, dir)
	wantText(t, d.page(t, "fleet"), "in no fleet")
	peerIn := func(dir string) string {
		return testkit.Must(peeraddr.Self(testkit.Must(datadir.Dir(dir).TransportKey()))).String()
	}
	create := control.JoinRequest{Network: registry.Network{Name: "acme", ID: invite.NewSecret().ID()}}
	create.Hub = peerIn(dir)
	testkit.Must(control.Join.Call(ctx, d.Client(), create))
	wantText(t, d.page(t, "fleet"), "No members yet")

	ticket, key, peer := invite.NewSecret(), capsule.NewKey(), peerIn(t.TempDir())
	invited := fleet.Invitation{Name: "alice", Expires: time.Now().Add(time.Hour)}
	testkit.Must(d.Desk.Invite(ctx, fleet.InviteRequest{Invitation: invited, TicketHash: capsule.DigestOf(ticket)}))
	testkit.Must(d.Desk.Answer(ctx, create.Network, peer, fleet.CheckIn{
		Version: 1, Ticket: ticket, Key: testkit.Must(capsule.SignPass(capsule.Pass{Network: create.ID, Peer: peer}, key)),
		Reports: true, Report: &fleet.Report{Release: "0.1.0", Stopped: 4, Agents: []fleet.Agent{{Host: "codex"}}},
	}))
	submitted := testkit.Variant(1, key, func(c *capsule.Capsule) { c.Title = "<script>twice" })
	testkit.Must(d.Registry.Take(ctx, create.ID, peer, submitted))
	page := d.page(t, "fleet")
	wantText(t, page, "alice", "unguarded", "NOT codex", "Submissions")
	if strings.Contains(page, "<script>") {
		t.Error("a member's text is not escaped:", page)
	}

	d.act(t, "promote", "staged=true&cid="+submitted.CID, http.StatusOK, "in shadow")
	const rollout = "network=acme&name=%3Cscript%3Etwice"
	d.act(t, "advance-rollout", rollout+"&share=10", http.StatusOK, "on 1 member")
	d.act(t, "halt-rollout", rollout, http.StatusOK, "back to shadow")
	wantText(t, d.page(t, "fleet"), "Rollout of", "halted", "Shared rules")
	d.act(t, "advance-rollout", rollout, http.StatusUnprocessableEntity, "is halted")
	d.act(t, "cancel-rollout", rollout, http.StatusOK, "cancelled")
	d.act(t, "remove-member", "name=alice", http.StatusOK, "Removed alice")
	wantText(t, d.page(t, "fleet"), "No members yet")
}
