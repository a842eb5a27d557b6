package fleet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

var acme = registry.Network{Name: "acme", ID: invite.NewSecret().ID()}

// A party is a desk whose check-ins and documents the test carries.
type party struct {
	*Desk
	t *testing.T
}

func newParty(t *testing.T) party {
	dir := datadir.Dir(t.TempDir())
	return party{New(immune.New(testkit.Store(t, string(dir)), capsule.NewKey(), immune.Settings{}), dir), t}
}

func newHub(t *testing.T) party {
	h := newParty(t)
	enter := testkit.Must(h.Enter(acme, Entry{Terms: invite.Terms{Hub: h.peer()}}))
	testkit.OK(h.Registry.JoinAnd(t.Context(), acme, nil, nil, enter))
	return h
}

func (p party) invite(i Invitation) invite.Secret {
	ticket := invite.NewSecret()
	i.Expires = cmp.Or(i.Expires, time.Now().Add(time.Hour))
	testkit.Must(p.Invite(p.t.Context(), InviteRequest{Invitation: i, TicketHash: capsule.DigestOf(ticket)}))
	return ticket
}

func (p party) place() Place { return testkit.Must(p.Places(p.t.Context()))[1] }

// join returns the hub's refusal, if any.
func (p party) join(h party, ticket invite.Secret, as string) string {
	testkit.OK(p.secrets().KeepTicket(acme.ID, ticket))
	enter := testkit.Must(p.Enter(acme, Entry{Terms: invite.Terms{Hub: h.peer()}, As: as, Reports: true}))
	admin := registry.Publisher{ID: h.ID(), Admin: true, Fleet: true, DailyLimit: 12}
	testkit.OK(p.Registry.JoinAnd(p.t.Context(), acme, nil, []registry.Publisher{admin}, enter))
	p.checkIn(h)
	return p.place().Refusal
}

func (p party) admit(name string) party {
	m := newParty(p.t)
	testkit.Equal(p.t, "the refusal", m.join(p, p.invite(Invitation{Name: name}), ""), "")
	return m
}

// checkIn returns all that was sent.
func (p party) checkIn(h party) (sent string) {
	ctx := p.t.Context()
	for again := true; again; {
		place := p.place()
		in := testkit.Must(p.Prepare(ctx, place, h.peer(), true))
		sent += string(testkit.Must(json.Marshal(in)))
		again = testkit.Must(p.Conclude(ctx, place, h.peer(), in, testkit.Must(h.Answer(ctx, acme, p.peer(), *in))))
	}
	return sent
}

// sync brings the roster before the documents, as a handshake does.
func (p party) sync(h party) {
	ctx := p.t.Context()
	p.checkIn(h)
	envelopes, _, err := h.Registry.Export(ctx, acme.Name, 0)
	testkit.OK(err)
	for _, envelope := range capsule.TakingBackFirst(envelopes) {
		testkit.Must(p.Registry.Take(ctx, acme.ID, h.peer(), testkit.Must(capsule.OpenDocument(envelope))))
	}
	testkit.OK(errors.Join(p.Settle(ctx), p.Store.RunShadow(ctx)))
	p.checkIn(h)
}

func (p party) publish(s *capsule.Sealed) string {
	testkit.Must(p.Registry.Publish(p.t.Context(), s))
	return s.CID
}

func (p party) status(cid string) registry.Status {
	return testkit.Must(p.Registry.Get(p.t.Context(), cid)).Status
}

func (p party) refundTwice(run string) {
	for range 2 {
		e := testkit.Event("op: call, tool: refund, args: {id: ORD-58213}")
		e.Run = run
		testkit.Must(p.Store.Gate(p.t.Context(), statecore.DefaultNamespace, e))
	}
}

func (p party) view() View { return testkit.Must(p.View(p.t.Context(), Ref{})) }

// warnings has the hub look at its fleet, and returns the warnings so far.
func (p party) warnings(w *watcher) (messages []string) {
	testkit.OK(w.look(p.t.Context()))
	feed := testkit.Must(alerts.Subscribe(p.t.Context(), p.Store, alerts.Subscription{Severity: alerts.Warning}))
	for _, a := range testkit.Must(feed.Next(p.t.Context())) {
		messages = append(messages, a.Message)
	}
	return messages
}

func (p party) watcher() *watcher { return &watcher{Desk: p.Desk, scanned: map[string]int64{}} }

func TestWhomAnInvitationAdmits(t *testing.T) {
	h, alice, other := newHub(t), newParty(t), newParty(t)
	replaced, once := h.invite(Invitation{Name: "alice"}), h.invite(Invitation{Name: "Alice"})
	testkit.Equal(t, "one that was made afresh", alice.join(h, replaced, ""), errSpent)
	testkit.Equal(t, "its own", alice.join(h, once, ""), "")
	testkit.Equal(t, "its own, again", alice.join(h, once, ""), "")
	testkit.Equal(t, "a used one", other.join(h, once, ""), errSpent)
	testkit.Equal(
		t,
		"an expired one",
		other.join(h, h.invite(Invitation{Name: "late", Expires: time.Now().Add(-time.Second)}), ""),
		errExpired,
	)
	_, err := h.Invite(t.Context(), InviteRequest{Invitation: Invitation{Name: "ALICE", Expires: time.Now()}})
	testkit.WantError(t, err, "has a member named")

	many, forBob := h.invite(Invitation{Name: "ci", Reusable: true}), h.invite(Invitation{Name: "bob"})
	testkit.Equal(t, "a member's name", other.join(h, many, "alice"), "the network has another member named alice")
	testkit.Equal(t, "an invited name", other.join(h, many, "bob"), "the name bob is kept for someone else")
	testkit.Equal(t, "no name", other.join(h, many, ""), "")
	testkit.Equal(t, "the name that it got", strings.HasPrefix(other.place().Member, "ci-"), true)

	removal := testkit.Must(h.Remove(t.Context(), MemberRef{Name: "alice"}))
	testkit.Equal(t, "voided, and open", []any{removal.Voided, removal.Open}, "[1 [bob]]")
	for _, kept := range []invite.Secret{once, many, forBob} {
		testkit.Equal(t, "a kept token", alice.join(h, kept, ""), errRemoved)
	}
	testkit.Equal(t, "a reusable one, under a new key", newParty(t).join(h, many, ""), errSpent)
	testkit.Equal(t, "another's, for its owner", newParty(t).join(h, forBob, ""), "")
	testkit.Equal(t, "one made afterwards", alice.join(h, h.invite(Invitation{Name: "alice"}), ""), "")
}

func TestADoorTakesOnlyTheHubsPassesAndRosters(t *testing.T) {
	ctx, h, elsewhere := t.Context(), newHub(t), newHub(t)
	alice, bob, outsider := h.admit("alice"), h.admit("bob"), elsewhere.admit("bob")
	door, bobs := alice.Door(acme.ID), bob.place().Pass
	testkit.OK(errors.Join(door.Check(ctx, h.peer(), nil), door.Check(ctx, bob.peer(), bobs)))
	testkit.WantError(t, door.Check(ctx, outsider.peer(), bobs), "for another node")
	testkit.WantError(t, door.Check(ctx, outsider.peer(), outsider.place().Pass), "not the hub's")
	testkit.WantError(t, door.Check(ctx, bob.peer(), nil), "not a member")

	rosterAfter := func(hub party, removed string) []byte {
		testkit.Must(hub.Remove(ctx, MemberRef{Name: removed}))
		_, envelope, err := hub.Door(acme.ID).Roster(ctx)
		testkit.OK(err)
		return envelope
	}
	h.admit("carol")
	older, newer := rosterAfter(h, "carol"), rosterAfter(h, "bob")
	testkit.WantError(t, door.Learn(ctx, rosterAfter(elsewhere, "bob")), "another hub's")
	testkit.OK(errors.Join(door.Learn(ctx, newer), door.Learn(ctx, older)))
	testkit.WantError(t, door.Check(ctx, bob.peer(), bobs), "has been removed")
}

func TestAReportHasCountsAndStatesAlone(t *testing.T) {
	ctx, h := t.Context(), newHub(t)
	m := h.admit("alice")
	partner := capsule.NewKey()
	private := testkit.Variant(7, partner)
	testkit.OK(m.Registry.Trust(ctx, partner.ID(), "secret-partner"))
	testkit.Must(m.Registry.Take(ctx, acme.ID, "", private)) // a hub can relay anyone's
	testkit.OK(m.Store.Update(ctx, func(tx *statecore.Tx) error {
		return tx.SetProgram(testkit.Rule(`{name: secret-rule, match: {tool: refund}, when: 'size(calls("refund")) > 0'}`))
	}))
	shared := h.publish(testkit.Variant(1, h.Registry.Key()))
	m.sync(h)
	m.refundTwice("secret-run")
	sent := m.checkIn(h)
	for _, text := range []string{"secret", "ORD-58213", "refund", private.CID} {
		if strings.Contains(sent, text) {
			t.Errorf("it sends %q: %s", text, sent)
		}
	}
	last := testkit.Must(m.Sent(ctx, Ref{}))
	testkit.Equal(t, "what it shows is what it sent", strings.Contains(sent, string(testkit.Must(json.Marshal(last)))), true)
	testkit.Equal(t, "the counts", []any{last.Stopped, last.Rules}, []any{1, []RuleReport{{CID: shared, State: "enforced", Stopped: 1}}})
	testkit.Equal(t, "an unchanged report", strings.Contains(m.checkIn(h), `"report"`), false)

	for _, bad := range []Report{
		{Release: "\x1b[2J"}, {Release: "1", Stopped: -1}, {Release: "1", Rules: []RuleReport{{CID: "x", State: "enforced"}}},
		{Release: "1", Rules: []RuleReport{last.Rules[0], last.Rules[0]}}, {Release: "1", Agents: make([]Agent, maxAgents+1)},
	} {
		reply := testkit.Must(h.Answer(ctx, acme, m.peer(), CheckIn{Version: wireVersion, Reports: true, Report: &bad}))
		testkit.WantError(t, errors.New(reply.Refusal), "cannot read the report")
	}
}

func TestTroublesAreShownAndToldOnce(t *testing.T) {
	ctx, h := t.Context(), newHub(t)
	m, w := h.admit("alice"), h.watcher()
	var last *capsule.Sealed
	for i := range 13 {
		last = testkit.Variant(i, h.Registry.Key())
		h.publish(last)
	}
	testkit.Equal(t, "before it has them", h.view().Members[0].State(), Behind)
	testkit.WantError(
		t,
		errors.New(fmt.Sprint(testkit.Must(h.Warnings(ctx, []registry.Network{acme}, last)))),
		"alice may enforce as few as 12",
	)
	m.sync(h)
	alice := h.view().Members[0]
	testkit.Equal(t, "past its limit", []any{alice.State(), alice.Enforced, alice.Behind}, []any{"limited, behind", 12, 1})

	m.Agents = func([]statecore.Installed) []Agent { return []Agent{{Host: "codex"}} }
	testkit.OK(m.Registry.Suspend(ctx, true))
	m.checkIn(h)
	testkit.Equal(t, "enforced while it is suspended", []int{h.view().Members[0].Enforced, h.view().Rules[0].Enforcing}, "[0 0]")
	testkit.Equal(t, "alerts, and no more at a second look", []int{len(h.warnings(w)), len(h.warnings(w))}, "[3 3]")
	h.QuietAfter = time.Nanosecond
	testkit.Equal(t, "the next alert", h.warnings(w)[3:], "[acme: alice: gone quiet; see: thymus fleet]")

	testkit.OK(h.board.save())
	restarted := party{New(h.System, datadir.Dir(h.Store.Dir())), t}
	testkit.Equal(t, "after a restart", restarted.view().Members[0].Suspended, true)
}

func TestALaptopThatHasMadeTheMistakeEnforcesTheRule(t *testing.T) {
	h := newHub(t)
	cid := h.publish(testkit.Variant(1, h.Registry.Key()))
	for mistakes, want := range map[int]registry.Status{1: registry.Enforced, 3: registry.Rejected} {
		m := h.admit(fmt.Sprint("made", mistakes))
		for i := range mistakes {
			run := testkit.Run(fmt.Sprint(i), event.OK, testkit.Refund("a"), testkit.Refund("a"))
			testkit.Must(m.Store.Import(t.Context(), statecore.DefaultNamespace, run))
		}
		m.sync(h)
		testkit.Equal(t, fmt.Sprint("after ", mistakes), m.status(cid), want)
		envelopes, _, _ := m.Registry.Export(t.Context(), acme.Name, 0)
		testkit.Equal(t, "documents, with no attestation for all to see", len(envelopes), 1)
	}
}

func TestARolloutHaltsAndTheEarlierVersionComesBack(t *testing.T) {
	ctx, h := t.Context(), newHub(t)
	first, rest := h.admit("first"), h.admit("rest")
	old := h.publish(testkit.Variant(1, h.Registry.Key()))
	next := testkit.Variant(2, h.Registry.Key(), func(c *capsule.Capsule) { c.Supersedes = old })
	statuses := func() []registry.Status {
		first.sync(h)
		rest.sync(h)
		return []registry.Status{first.status(old), first.status(next.CID), rest.status(old), rest.status(next.CID)}
	}
	testkit.OK(h.Stage(ctx, "next", []string{next.CID}, []registry.Network{acme}, func() error { h.publish(next); return nil }))
	testkit.Equal(t, "in shadow", statuses(), "[enforced shadow enforced shadow]")
	step := Step{RolloutRef: RolloutRef{Name: "next"}, Members: []string{"first"}}
	testkit.Must(h.Advance(ctx, step))
	testkit.Equal(t, "on one", statuses(), "[superseded enforced enforced shadow]")

	w := h.watcher()
	for i := range fewestHarmed {
		testkit.Equal(t, "alerts so far", h.warnings(w), "[]")
		first.refundTwice(fmt.Sprint(i))
		first.checkIn(h)
	}
	testkit.WantError(t, errors.New(fmt.Sprint(h.warnings(w))), "is halted, as it hit 10 of the 10 recent runs")
	testkit.Equal(t, "halted", statuses(), "[enforced shadow enforced shadow]")
	_, err := h.Advance(ctx, step)
	testkit.WantError(t, err, "--force")

	testkit.Must(h.Cancel(ctx, step.RolloutRef))
	testkit.Equal(t, "cancelled", statuses(), "[enforced revoked enforced revoked]")
	testkit.Equal(t, "under way", testkit.Must(h.Rollouts(ctx)), "[]")
}

func TestAPromotedCorrectionReplacesTheFirstEverywhere(t *testing.T) {
	ctx, h := t.Context(), newHub(t)
	alice, bob := h.admit("alice"), h.admit("bob")
	var submitted string
	var promoted []string
	for i := range 3 {
		s := testkit.Variant(i+1, alice.Registry.Key(), func(c *capsule.Capsule) { c.Supersedes = submitted })
		submitted = s.CID
		testkit.Must(h.Registry.Take(ctx, acme.ID, alice.peer(), testkit.Must(capsule.OpenDocument(s.Bytes))))
		sent := testkit.Must(h.Promote(ctx, Promotion{Submission: s.CID, Staged: i == 2}))
		promoted = append(promoted, sent.Rules[0].CID)
	}
	_, err := h.send(ctx, "next", []*capsule.Sealed{
		testkit.Variant(4, h.Registry.Key(), func(c *capsule.Capsule) { c.Supersedes = promoted[2] }),
	}, []registry.Network{acme}, Sending{})
	testkit.WantError(t, err, "is under way")

	testkit.Must(h.Advance(ctx, Step{RolloutRef: RolloutRef{Name: testkit.Must(h.Rollouts(ctx))[0].Name}, All: true}))
	bob.sync(h)
	for _, p := range []party{h, bob} {
		statuses := []registry.Status{p.status(promoted[0]), p.status(promoted[1]), p.status(promoted[2])}
		testkit.Equal(t, "the versions", statuses, "[superseded superseded enforced]")
	}
}

func TestACancelledVersionLeavesNoGapInTheView(t *testing.T) {
	ctx, h := t.Context(), newHub(t)
	first := h.publish(testkit.Variant(1, h.Registry.Key()))
	second := testkit.Variant(2, h.Registry.Key(), func(c *capsule.Capsule) { c.Supersedes = first })
	testkit.OK(h.Stage(ctx, "second", []string{second.CID}, []registry.Network{acme}, func() error { h.publish(second); return nil }))
	h.publish(testkit.Variant(3, h.Registry.Key(), func(c *capsule.Capsule) { c.Supersedes = second.CID }))
	testkit.Must(h.Cancel(ctx, RolloutRef{Name: "second"}))
	h.admit("alice").sync(h)
	testkit.Equal(t, "behind by", h.view().Members[0].Behind, 0)
}

func TestAMemberThatTurnsOffItsReportsIsNoticed(t *testing.T) {
	h := newHub(t)
	h.admit("alice")
	h.board.note(h.view().Members[0].passID, false, nil)
	testkit.Equal(t, "alerts", h.warnings(h.watcher()), "[acme: alice: reports have been turned off; see: thymus fleet]")
}

func TestARosterCannotHoldBackAnothersCapsule(t *testing.T) {
	ctx, h, partner := t.Context(), newHub(t), capsule.NewKey()
	m, theirs, admin := h.admit("alice"), testkit.Variant(1, partner), true
	testkit.OK(m.Registry.TrustAs(ctx, partner.ID(), "", &admin))
	testkit.OK(h.Stage(ctx, "theirs", []string{theirs.CID}, []registry.Network{acme}, func() error { h.publish(theirs); return nil }))
	m.sync(h)
	testkit.Equal(t, "its status", m.status(theirs.CID), registry.Enforced)
}
