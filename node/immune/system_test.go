package immune_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var (
	friend       = capsule.NewKey()
	fromFriend   = testkit.Must(capsule.Seal(testkit.Capsule(), friend))
	doubleRefund = []string{testkit.Refund("X"), testkit.Refund("X")}
)

// A peer is an immune system that a test can restart.
type peer struct {
	*immune.System
	t        *testing.T
	dir      string
	key      *capsule.Key
	settings immune.Settings
}

func newPeer(t *testing.T, settings immune.Settings, history ...event.Run) *peer {
	p := &peer{t: t, dir: t.TempDir(), key: capsule.NewKey(), settings: settings}
	p.System = immune.New(testkit.Store(t, p.dir), p.key, settings)
	testkit.Must(p.Store.Import(t.Context(), "default", history...))
	return p
}

func healthyPeer(t *testing.T) *peer {
	return newPeer(t, immune.Settings{}, testkit.HealthyRefunds(10)...)
}

func (p *peer) restart() {
	testkit.OK(p.Store.Close())
	keyring := p.Keyring
	p.System = immune.New(testkit.Store(p.t, p.dir), p.key, p.settings)
	p.Keyring = keyring
}

func (p *peer) runInBackground() {
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() { p.Run(ctx, slog.New(slog.DiscardHandler)); close(stopped) }()
	p.t.Cleanup(func() { stop(); <-stopped })
}

func (p *peer) trust(key *capsule.Key) *peer {
	testkit.OK(p.Registry.Trust(p.t.Context(), key.ID(), ""))
	return p
}

func (p *peer) receive(envelope []byte) string {
	return testkit.Must(p.Receive(p.t.Context(), envelope)).CID
}

func (p *peer) entry(cid string) registry.Entry {
	return testkit.Must(p.Registry.Get(p.t.Context(), cid)).Entry
}

// expect settles, restarts, and checks a capsule's status and what is at the gate for it.
func (p *peer) expect(cid string, want registry.Status) {
	p.t.Helper()
	testkit.OK(p.Settle(p.t.Context()))
	p.restart()
	e := p.entry(cid)
	testkit.Equal(p.t, "status ("+e.Reason+")", e.Status, want)
	var shadow []bool
	for _, r := range testkit.Must(statecore.Read(p.t.Context(), p.Store, statecore.View.Rules)) {
		if r.Capsule == cid {
			shadow = append(shadow, r.Shadow)
		}
	}
	testkit.Equal(p.t, "its rules, by whether in shadow", shadow,
		map[registry.Status][]bool{registry.Enforced: {false}, registry.Shadow: {true}}[want])
}

func (p *peer) act(run string, each ...string) (last statecore.Decision) {
	for _, e := range testkit.Run(run, "", each...).Events {
		last = testkit.Must(p.Store.Gate(p.t.Context(), "default", e))
	}
	return last
}

func (p *peer) statuses() (seen []registry.Status) {
	feed := testkit.Must(alerts.Subscribe(p.t.Context(), p.Store, alerts.Subscription{}))
	for _, alert := range testkit.Must(feed.Next(p.t.Context())) {
		seen = append(seen, registry.Status(alert.Status))
	}
	return seen
}

func altered(change func(*capsule.Capsule)) []byte {
	c := testkit.Capsule()
	change(&c)
	return testkit.Must(capsule.Seal(c, friend)).Bytes
}

func TestAdoptionTable(t *testing.T) {
	healthy, odd := testkit.HealthyRefunds(10), testkit.Run("odd", event.OK, doubleRefund...)
	for _, c := range []struct {
		verdict          capsule.Verdict
		envelope         []byte
		history          []event.Run
		trusted, unknown registry.Status
	}{
		{capsule.Passed, fromFriend.Bytes, healthy, registry.Enforced, registry.Shadow},
		{capsule.Untested, fromFriend.Bytes, nil, registry.Shadow, registry.Shadow},
		{capsule.NeedsReview, fromFriend.Bytes, append(healthy, odd), registry.Held, registry.Held},
		{capsule.Unsupported, testkit.Must(os.ReadFile("../../capsule/testdata/unsupported.newer-format.capsule")), healthy, registry.Held,
			registry.Held},
		{capsule.Autoimmune, fromFriend.Bytes, []event.Run{odd}, registry.Rejected, registry.Rejected},
		{capsule.NotReproduced, altered(func(c *capsule.Capsule) {
			c.Reproduction = c.Regressions[0]
		}), healthy, registry.Rejected, registry.Rejected},
		{capsule.RepairFailed, altered(func(c *capsule.Capsule) { c.Repair[0].Action = rules.Watch }), healthy, registry.Rejected,
			registry.Rejected},
		{capsule.RegressionFailed, altered(func(c *capsule.Capsule) { c.Repair[0].When = "" }), healthy, registry.Rejected,
			registry.Rejected},
	} {
		t.Run(string(c.verdict), func(t *testing.T) {
			stranger := newPeer(t, immune.Settings{}, c.history...)
			cid := stranger.receive(c.envelope)
			stranger.expect(cid, c.unknown)

			p := newPeer(t, immune.Settings{}, c.history...)
			testkit.OK(p.Registry.Trust(t.Context(), stranger.entry(cid).Publisher, ""))
			p.receive(c.envelope)
			p.restart() // the retest is still owed
			p.expect(cid, c.trusted)
			p.receive(c.envelope)
			p.expect(cid, c.trusted)
			testkit.Equal(t, "verdict", p.entry(cid).Verdict, c.verdict)
			testkit.Equal(t, "alerts", p.statuses(), []registry.Status{registry.Pending, c.trusted})
		})
	}
}

func TestInvalidCapsuleIsNotStored(t *testing.T) {
	p := healthyPeer(t).trust(friend)
	if _, err := p.Receive(t.Context(), fromFriend.Bytes[1:]); !errors.Is(err, capsule.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	testkit.Equal(t, "registry", testkit.Must(p.Registry.List(t.Context())), "[]")
}

func TestTrustMovesWhatItAloneDecides(t *testing.T) {
	p := healthyPeer(t)
	cid := p.receive(fromFriend.Bytes)
	p.expect(cid, registry.Shadow)
	p.trust(friend).expect(cid, registry.Enforced)
	testkit.Equal(t, "the denial", p.act("r", doubleRefund...).Reason,
		rules.Reason{Rule: "refund-once", Message: "Already refunded.", Origin: rules.Origin{Capsule: cid, Signer: string(friend.ID())}})
	// What the rule has stopped is not held against it.
	testkit.Equal(t, "a later retest", p.retestNow(cid), capsule.Passed)

	testkit.OK(p.Registry.Distrust(t.Context(), friend.ID()))
	p.expect(cid, registry.Shadow)
	testkit.Must(p.Registry.Adopt(t.Context(), cid[:12], false))
	testkit.OK(p.trust(friend).Registry.Distrust(t.Context(), friend.ID()))
	p.expect(cid, registry.Enforced)
	testkit.Must(p.Registry.Reject(t.Context(), cid))
	p.trust(friend).retestNow(cid)
	p.expect(cid, registry.Rejected)
}

func (p *peer) retestNow(cid string) capsule.Verdict {
	report, _, err := p.Retest(p.t.Context(), cid)
	testkit.OK(err)
	return report.Verdict
}

func TestATrustedCosignerCounts(t *testing.T) {
	auditor := capsule.NewKey()
	p := healthyPeer(t).trust(auditor)
	cid := p.receive(fromFriend.Bytes)
	p.expect(cid, registry.Shadow)
	p.receive(testkit.Must(capsule.Cosign(fromFriend, auditor)).Bytes)
	p.receive(testkit.Must(capsule.Cosign(fromFriend, capsule.NewKey())).Bytes)
	p.expect(cid, registry.Enforced)
}

func TestRelabellingReleasesAHeldCapsule(t *testing.T) {
	p := newPeer(t, immune.Settings{}, append(testkit.HealthyRefunds(10), testkit.Run("odd", event.OK, doubleRefund...))...).trust(friend)
	cid := p.receive(fromFriend.Bytes)
	p.expect(cid, registry.Held)
	testkit.OK(p.Store.Mark(t.Context(), "", "odd", event.Failed))
	p.retestNow(cid)
	p.expect(cid, registry.Enforced)
}

func TestWhatAnOperatorMayAdopt(t *testing.T) {
	p := newPeer(t, immune.Settings{}, testkit.Run("odd", event.OK, doubleRefund...))
	autoimmune, broken := p.receive(fromFriend.Bytes), p.receive(altered(func(c *capsule.Capsule) { c.Repair[0].When = "" }))
	p.expect(autoimmune, registry.Rejected)
	_, err := p.Registry.Adopt(t.Context(), broken, true)
	testkit.WantError(t, err, "regression-failed")
	_, err = p.Registry.Adopt(t.Context(), autoimmune, false)
	testkit.WantError(t, err, "autoimmune")
	testkit.Must(p.Registry.Adopt(t.Context(), autoimmune, true))
	p.expect(autoimmune, registry.Enforced)
}

func TestAPatchWaitsForTheOperator(t *testing.T) {
	p := healthyPeer(t).trust(friend)
	cid := p.receive(altered(func(c *capsule.Capsule) {
		c.Failure.Rule = testkit.Rule(`{name: text-id, match: {tool: refund}, when: 'kind(args.id) == "number"', ` +
			`patch: {op: cast, path: args.id, to: string}}`).Rule
		c.Repair, c.Reproduction = []rules.Rule{c.Failure.Rule}, testkit.Events(testkit.Refund("1"))
	}))
	p.expect(cid, registry.Shadow)
	testkit.Equal(t, "verdict", p.entry(cid).Verdict, capsule.Passed)
	testkit.Must(p.Registry.Adopt(t.Context(), cid, false))
	testkit.Equal(t, "decision", p.act("r", testkit.Refund("7")).Action, rules.Patch)
}

func TestUntestedIsEnforcedOnceHistoryHasGrown(t *testing.T) {
	p := newPeer(t, immune.Settings{}).trust(friend)
	cid := p.receive(fromFriend.Bytes)
	p.expect(cid, registry.Shadow)
	p.runInBackground()
	for _, run := range testkit.HealthyRefunds(10) {
		p.act(run.Name, testkit.Refund("A"))
	}
	testkit.Eventually(t, "enforcement", func() bool { return p.entry(cid).Status == registry.Enforced })
}

func TestRevocationInAnyOrder(t *testing.T) {
	cid := fromFriend.CID
	genuine, forged := testkit.Must(capsule.Revoke(cid, friend)), testkit.Must(capsule.Revoke(cid, capsule.NewKey()))

	p := healthyPeer(t).trust(friend)
	p.take(forged)
	p.receive(fromFriend.Bytes)
	p.take(forged)
	p.expect(cid, registry.Enforced)
	err := p.revoke(cid)
	testkit.WantError(t, err, "only its publisher")
	p.take(genuine)
	p.retestNow(cid)
	p.expect(cid, registry.Revoked)
	_, err = p.Registry.Adopt(t.Context(), cid, true)
	testkit.WantError(t, err, "revoked")

	early := healthyPeer(t).trust(friend)
	early.take(genuine)
	early.expect(early.receive(fromFriend.Bytes), registry.Revoked)
}

func TestStrangersNeverRunTheLocalTests(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	ran := filepath.Join(t.TempDir(), "ran")
	p := newPeer(t, immune.Settings{LocalTests: "touch '" + ran + "'; false"}, testkit.HealthyRefunds(10)...)
	cid := p.receive(fromFriend.Bytes)
	p.expect(cid, registry.Shadow)
	if _, err := os.Stat(ran); err == nil {
		t.Error("a stranger's capsule ran the command")
	}
	p.trust(friend).expect(cid, registry.Rejected)
}

func (p *peer) addRule(text string) {
	testkit.OK(p.Store.Update(p.t.Context(), func(tx *statecore.Tx) error {
		return tx.SetRule(statecore.Installed{Rule: testkit.Rule(text).Rule})
	}))
}

// outbox returns the kinds of the documents that the public network is offered.
func (p *peer) outbox() (kinds []capsule.Kind) {
	offers, _, err := p.Registry.Offers(p.t.Context(), 0)
	testkit.OK(err)
	for _, o := range offers {
		if !o.Withdrawn {
			kinds = append(kinds, o.Kind)
		}
	}
	return kinds
}

func (p *peer) publish(envelope []byte) error {
	_, _, err := p.Publish(p.t.Context(), envelope)
	return err
}

func (p *peer) revoke(cid string) error {
	_, _, err := p.Revoke(p.t.Context(), cid)
	return err
}

func (p *peer) take(d capsule.Document) {
	testkit.Must(p.Registry.Take(p.t.Context(), registry.Public, "", d))
}

func TestNothingLeavesUntilPublishedAndNotOnceRevoked(t *testing.T) {
	p := healthyPeer(t)
	p.addRule(testkit.RefundOnce)
	p.act("r", doubleRefund...)
	built := testkit.Must(p.Capture(t.Context(), "refund-once", immune.Recipe{}))
	p.expect(built.CID, registry.Draft)
	testkit.Equal(t, "parcels for a draft", len(p.outbox()), 0)
	testkit.OK(p.publish(built.Bytes))
	p.expect(built.CID, registry.Published)
	testkit.Equal(t, "the parcel", p.outbox(), "[capsule]")
	testkit.Must(p.Registry.Reject(t.Context(), built.CID))
	testkit.Equal(t, "parcels once it is rejected", len(p.outbox()), 0)
	testkit.OK(p.publish(built.Bytes))
	testkit.OK(p.revoke(built.CID))
	testkit.Equal(t, "parcels once it is revoked", p.outbox(), "[revocation]")
	err := p.publish(built.Bytes)
	testkit.WantError(t, err, "revoked")
}

func TestPublishScansACapsuleFromElsewhere(t *testing.T) {
	err := healthyPeer(t).publish(altered(func(c *capsule.Capsule) { c.Title = "see postgres://app:" + "Zq8vLk2mW9x@db/main" }))
	testkit.WantError(t, err, "capsule refused", "title", "secret")
}

// The earlier write and the earlier call belong to other runs, and must be found.
func TestCaptureTakesInWhatTheRuleReadFromOtherRuns(t *testing.T) {
	for rule, acts := range map[string][2]string{
		`{name: x, match: {type: task}, when: 'prev.status == "done" && body.status != "done"'}`: {
			"op: put, type: task, id: t, body: {status: done}", "op: put, type: task, id: t, body: {status: open}",
		},
		`{name: x, match: {tool: refund}, when: 'across("refund", "id", args.id, "1h").size() > 0'}`: {testkit.Refund("A"),
			testkit.Refund("A")},
	} {
		a, b := newPeer(t, immune.Settings{}), newPeer(t, immune.Settings{})
		a.addRule(rule)
		a.act("first", acts[0])
		a.act("second", acts[1])
		cid := b.receive(testkit.Must(a.Capture(t.Context(), "x", immune.Recipe{})).Bytes)
		testkit.OK(b.Settle(t.Context()))
		testkit.Must(b.Registry.Adopt(t.Context(), cid, false))
		testkit.Equal(t, rule, []rules.Action{b.act("one", acts[0]).Action, b.act("two", acts[1]).Action}, "[allow deny]")
	}
}

func TestAnInvariantTravelsWithItsMessage(t *testing.T) {
	for invariant, bodies := range map[string][2]string{
		`{field: body.status, one_of: [open, done]}`: {"{status: sleeping, owner: kim-4471}", "{status: open}"},
		`{field: body.owner, required: true}`:        {"{status: open}", "{owner: kim}"},
		`{field: body.items.0.n, gte: 0, lt: 10}`:    {"{items: [{n: -7731}]}", "{items: [{n: 3}]}"},
		`{field: body.id, regex: '^T-\d{4}$'}`:       {"{id: private-name}", "{id: T-1234}"},
		`{field: body.n, type: number, eq: 2}`:       {"{n: two}", "{n: 2}"},
	} {
		a, b := newPeer(t, immune.Settings{}), newPeer(t, immune.Settings{})
		testkit.OK(a.Store.Update(t.Context(), func(tx *statecore.Tx) error {
			return tx.SetInvariants("default", testkit.Event("op: put, type: t, id: t, body: {rules: ["+invariant+"]}").Body)
		}))
		const put = "op: put, type: task, id: t, body: "
		refusal := a.act("r", put+bodies[0])
		cid := b.receive(testkit.Must(a.Capture(t.Context(), "v1", immune.Recipe{})).Bytes)
		b.expect(cid, registry.Shadow)
		testkit.Must(b.Registry.Adopt(t.Context(), cid, false))
		testkit.Equal(t, invariant, []any{refusal.Action, b.act("r", put+bodies[0]).Violations, b.act("r", put+bodies[1]).Action},
			[]any{rules.Deny, refusal.Violations, rules.Allow})
	}
}

func TestTunedValuesAreNeverPublished(t *testing.T) {
	const text = `{name: payee, match: {tool: pay}, params: {known: [example]}, when: '!(args.to in params.known)'}`
	p := newPeer(t, immune.Settings{})
	p.addRule(text)
	testkit.OK(p.Store.Update(t.Context(), func(tx *statecore.Tx) error {
		return tx.Tune("", testkit.Rule(text).Rule, map[string]any{"known": []any{"our-supplier"}})
	}))
	p.act("r", "op: call, tool: pay, args: {to: stranger}")
	testkit.Equal(t, "published parameters", testkit.Must(p.Capture(t.Context(), "payee", immune.Recipe{})).Capsule.Failure.Rule.Params,
		"map[known:[example]]")
	p.act("r", "op: call, tool: pay, args: {to: example}")
	_, err := p.Capture(t.Context(), "payee", immune.Recipe{})
	testkit.WantError(t, err, "capsule refused", "tuned")
}

func TestAutoPublishSendsEachFailureOnce(t *testing.T) {
	p := newPeer(t, immune.Settings{AutoPublish: true})
	p.addRule(testkit.RefundOnce)
	p.addRule(`{name: limit, match: {tool: pay}, when: args.n > 5}`)
	p.runInBackground()
	p.act("r", doubleRefund...)
	testkit.Eventually(t, "the first parcel", func() bool { return len(p.outbox()) == 1 })
	p.act("again", testkit.Refund("Y"), testkit.Refund("Z"), testkit.Refund("Y"))
	p.act("other", "op: call, tool: pay, args: {n: 77}")
	testkit.Eventually(t, "the second parcel", func() bool { return len(p.outbox()) > 1 })
	var titles []string
	for _, e := range testkit.Must(p.Registry.List(t.Context())) {
		titles = append(titles, e.Title)
	}
	testkit.Equal(t, "capsules", titles, "[refund-once limit]")
}
