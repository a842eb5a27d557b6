package statecore_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/claimtest"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A claimant makes claims that something is seen of the subject p.
type claimant struct {
	*node
	pinned string
}

const liveState = "kind: wal_state, object_id: p"

const notesPack = `domain: notes, version: v1, description: d, inference_rules: [{id: r, premises: [look], conclusion: seen}],
	claim_templates: [{id: t, required_premises: [look], optional_premises: [spare], conclusion_predicate: known}]`

func newClaimant(t *testing.T, ruleFiles ...string) *claimant {
	c := &claimant{node: newNode(t, ruleFiles...)}
	c.store().Register(notesPack)
	c.pinned = liveState + ", at_commit: '" + c.store().Put("p", "{n: 1}") + "'"
	return c
}

func (c *claimant) store() claimtest.Store { return claimtest.Store{Store: c.Store, T: c.t} }

func (c *claimant) claim(origin string, more ...string) claim.Claim {
	return c.store().Submit("domain: notes/v1, assertion: {predicate: seen, subject: p, object: 7, params: {dose: 5}}, "+
		"premises: [{role: look, %s}], %s", origin, strings.Join(more, ", ")).Claim
}

// fresh returns evidence that no claim has had.
func (c *claimant) fresh() string {
	return "kind: wal_state, object_id: z, at_commit: '" + c.store().Put("z", "1") + "'"
}

func restingOn(prior claim.Claim) string { return "kind: prior_claim, claim_id: " + prior.ID }

func (c *claimant) statuses(want string) {
	c.t.Helper()
	var got []claim.Status
	for _, each := range read(c.node, func(v statecore.View) ([]claim.Claim, error) { return v.Claims().After("default", 0, 0) }) {
		got = append(got, each.Status)
	}
	testkit.Equal(c.t, "the statuses", got, want)
	report := read(c.node, func(v statecore.View) (statecore.Verification, error) { return v.Verify("") })
	testkit.Equal(c.t, "breaks", report.Breaks, "[]")
}

func (c *claimant) challenge(of claim.Claim) claim.Challenge {
	return testkit.Must(c.Challenge(c.t.Context(), "default", of.ID, claim.Objection{Reason: "doubt"}))
}

func (c *claimant) resolve(challenge claim.Challenge, verdict claim.Verdict) (refuted []claimstore.Refutation, err error) {
	c.OnRefutation(func(_ *statecore.Tx, r claimstore.Refutation) error {
		refuted = append(refuted, r)
		return nil
	})
	defer c.OnRefutation(nil)
	_, err = c.Resolve(c.t.Context(), "default", challenge.ID, verdict, "looked")
	return refuted, err
}

func (c *claimant) violations() (counts []string) {
	for _, g := range query(c.node, ledger.Reader.Violations) {
		counts = append(counts, fmt.Sprint(g.Rule, "=", g.Count))
	}
	return counts
}

func TestAChallengeSuspendsAndAnUpheldOneRefutesAllThatRestsOnIt(t *testing.T) {
	c := newClaimant(t)
	root := c.claim(c.pinned)
	c.claim(restingOn(c.claim(restingOn(root))))
	c.claim(c.fresh())
	first, second := c.challenge(root), c.challenge(root)
	testkit.Must(c.resolve(first, claim.Rejected))
	c.statuses("[challenged challenged challenged proved]")
	testkit.Must(c.resolve(second, claim.Rejected))
	c.statuses("[proved proved proved proved]")
	_, err := c.resolve(second, claim.Upheld)
	testkit.WantError(t, err, "already rejected")

	refuted := testkit.Must(c.resolve(c.challenge(root), claim.Upheld))
	testkit.Equal(t, "the refutation", fmt.Sprint(len(refuted), refuted[0].ClaimID, refuted[0].Cause, refuted[0].Dependents),
		"1"+root.ID+"claim:challenge-upheld2")
	c.restart()
	c.claim(restingOn(root))
	c.statuses("[refuted refuted refuted proved refuted]")
	testkit.Equal(t, "violations", c.violations(), "[claim:unproved=1 claim:challenge-upheld=1]")
	_, err = statecore.Read(t.Context(), c.Store,
		func(v statecore.View) (statecore.Violation, error) { return v.Violation("claim:unproved") })
	testkit.WantError(t, err, "refuted claim")
}

func TestSubmittingAgainUndoesNoChallenge(t *testing.T) {
	c := newClaimant(t, `{name: r, match: {op: call}, when: '!proved("notes/v1/known", args.to)'}`)
	known := func(assertion, premises string) claim.Claim {
		return c.store().Submit("domain: notes/v1, template: t, assertion: {predicate: known, %s}, premises: [{role: look, %s}]",
			assertion, premises).Claim
	}
	const call = "op: call, tool: give, args: {to: p}"
	known("subject: p", liveState)
	doubt := c.challenge(known("subject: p", liveState+"}, {role: spare, "+c.fresh()))
	known("subject: p", c.pinned+", field: body.n")
	known("subject: p, object: o, params: {nonce: 1}", liveState)
	known("subject: p", liveState+"}, {role: look, "+c.pinned+"}, {role: junk, "+c.fresh())
	known("subject: q", liveState)
	c.statuses("[challenged challenged challenged challenged challenged proved]")
	c.expect(call, rules.Deny)
	testkit.Must(c.resolve(doubt, claim.Rejected))
	c.statuses("[proved proved proved proved proved proved]")
	c.expect(call, rules.Allow)

	testkit.Must(c.resolve(c.challenge(known("subject: p", liveState)), claim.Upheld))
	c.restart()
	cutoff := time.Now()
	late := known("subject: p", liveState)
	testkit.Equal(t, "a copy made afterwards", late.Status, claim.Refuted)
	c.expect(call, rules.Deny)

	testkit.OK(c.store().Write(func(tx *statecore.Tx) error { return tx.Retain(statecore.Retention{Namespace: "default", Seconds: 60}) }))
	testkit.Must(c.applyRetention(cutoff.Add(time.Minute)))
	c.statuses("[proved refuted refuted]")
	known("subject: p", c.fresh())
	c.expect(call, rules.Allow)
}

func TestProvingAPriorAgainIsNoNewEvidence(t *testing.T) {
	c := newClaimant(t)
	testkit.Must(c.resolve(c.challenge(c.claim(restingOn(c.claim(c.pinned)))), claim.Upheld))
	c.claim(restingOn(c.claim(c.pinned)))
	c.claim(restingOn(c.claim(c.fresh())))
	c.statuses("[proved refuted proved refuted proved proved]")
}

func TestAConsequenceIsJudgedAsOfWhenItWasDue(t *testing.T) {
	c := newClaimant(t)
	predict := func(consequence string) claim.Claim { return c.claim(c.pinned, "consequences: [{"+consequence+"}]") }
	predict("check_after_hours: 1, predicate: {field: body.n, eq: 2}")
	c.claim(restingOn(predict("check_after_hours: 1, predicate: {field: body.n, eq: 3}")))
	predict("check_after_hours: 1, predicate: {field: body.absent, eq: 2}")
	predict("check_after_hours: 1, predicate: {field: body.absent, eq: 2, required: false}")
	predict("check_after_hours: 1, predicate: {field: body.n, required: false}, object_id: nobody")
	predict("check_after_hours: 9, predicate: {field: body.n, eq: 0}")
	predict("predicate: {field: body.n, eq: 2}, status: holds")
	c.statuses("[proved proved proved proved proved proved proved refuted]")

	c.store().Put("p", "{n: 2}")
	c.restart()
	c.Advance(2 * time.Hour)
	c.store().Put("p", "{n: 3}")
	const want = "[proved refuted refuted refuted proved refuted proved refuted]"
	c.statuses(want)
	testkit.Equal(t, "violations before the check", c.violations(), "[claim:consequence-failed=1]")
	testkit.OK(c.CheckConsequences(t.Context()))
	c.statuses(want)
	testkit.Equal(t, "violations", c.violations(), "[claim:consequence-failed=4]")
}

func TestAClaimEndsWithItsTimeOrItsLiveEvidence(t *testing.T) {
	c := newClaimant(t)
	testkit.Must(c.Commit(t.Context(), "other", statecore.Terms{},
		statecore.Write{Event: testkit.Event("op: put, type: t, id: p, body: 1"), Meta: ledger.Meta{TTL: new(uint64(60))}}))
	c.claim(c.pinned)
	c.claim(restingOn(c.claim(liveState)))
	c.claim(liveState + ", ns: other")
	c.claim(c.pinned, "valid_until: '"+time.Now().Add(time.Minute).Format(time.RFC3339)+"'")
	c.statuses("[proved proved proved proved proved]")
	c.store().Put("p", "{n: 1}")
	c.statuses("[proved expired expired proved proved]")
	c.Advance(time.Hour)
	c.statuses("[proved expired expired expired expired]")
}

func TestOnlyAClaimInForceContradicts(t *testing.T) {
	c := newClaimant(t)
	deny := func() {
		c.store().Submit("domain: legal/v1, assertion: {predicate: not_seen, subject: p, object: 7}, "+
			"premises: [{role: not_seen, %s}]", c.pinned)
	}
	doubt := c.challenge(c.claim(c.pinned))
	deny()
	testkit.Must(c.resolve(doubt, claim.Upheld))
	deny()
	c.statuses("[refuted refuted proved]")
}

func TestAClaimRestsOnALimitedNumber(t *testing.T) {
	c := newClaimant(t)
	var premises []string
	for range 4 {
		var leaves []string
		for range 64 {
			leaves = append(leaves, "role: look, "+restingOn(c.claim(c.pinned)))
		}
		premises = append(premises, "role: look, "+restingOn(c.claim(strings.TrimPrefix(strings.Join(leaves, "}, {"), "role: look, "))))
	}
	_, err := c.store().Try(claimtest.Request("domain: notes/v1, assertion: {predicate: seen}, premises: [{" +
		strings.Join(premises, "}, {") + "}]"))
	testkit.WantError(t, err, "at most 256")
}

const needsProof = `{name: needs-proof, match: {op: call, tool: give},
	when: '!proved("notes/v1/seen", args.to, args.what, {"dose": args.dose})'}`

func TestARuleCanDemandAStandingClaim(t *testing.T) {
	c := newClaimant(t, needsProof)
	var denied []int
	calls := 0
	give := func(args string, want rules.Action) {
		t.Helper()
		c.expect("run: r, op: call, tool: give, args: {"+args+"}", want)
		if want == rules.Deny {
			denied = append(denied, calls)
		}
		calls++
	}
	const fitting = "to: p, what: '7', dose: 5.0"
	give(fitting, rules.Deny)

	_, err := c.Gate(t.Context(), "default",
		testkit.Event(`op: put, type: "@claim:notes/v1/seen", id: p, body: [{object: 7, params: {dose: 5}}]`))
	testkit.Equal(t, "writing a claim as an object is invalid", errors.Is(err, statecore.ErrInvalid), true)
	c.claim("kind: source, id: invented")
	c.claim("kind: wal_state, object_id: invented")
	c.store().Submit("domain: legal/v1, assertion: {predicate: seen, subject: p, object: 7, params: {dose: 5}}, "+
		"premises: [{role: seen, %s}]", c.pinned)
	give(fitting, rules.Deny)

	proved := c.claim(liveState)
	give(fitting, rules.Allow)
	for _, args := range []string{
		"to: q, what: 7, dose: 5", "to: p, what: 8, dose: 5", "to: p, what: 7, dose: 50", "what: 7, dose: 5",
		"to: p, dose: 5", "to: p, what: 7", "to: [p], what: null, dose: 5",
	} {
		give(args, rules.Deny)
	}
	doubt := c.challenge(proved)
	give(fitting, rules.Deny)
	testkit.Must(c.resolve(doubt, claim.Rejected))
	give(fitting, rules.Allow)
	c.store().Put("p", "{n: 2}")
	give(fitting, rules.Deny)

	// A replay sees each claim as it stood at the time.
	var replayed []int
	testkit.OK(c.View(t.Context(), func(v statecore.View) error {
		replayer := repro.Replayer{Rules: rules.NewSet(nil, testkit.Rule(needsProof)), Objects: v}
		steps, err := replayer.Replay(t.Context(), testkit.Must(v.Run("default", "r")))
		for _, step := range steps {
			replayed = append(replayed, step.Index)
		}
		return err
	}))
	testkit.Equal(t, "the replay's denials", replayed, denied)
}

func TestErasureRevivesNoClaim(t *testing.T) {
	erase := func(c *claimant, e statecore.Erasure) int64 {
		e.Reason = "asked"
		return testkit.Must(c.Erase(t.Context(), e)).Count
	}
	c := newClaimant(t)
	root := c.claim(c.pinned, "consequences: [{predicate: {field: body}, check_after_hours: 1}]")
	c.claim(restingOn(root))
	kept := c.claim(c.pinned + "}, {role: look, " + c.fresh())
	testkit.Must(c.resolve(c.challenge(root), claim.Upheld))
	testkit.Equal(t, "erased with the resolution", erase(c, statecore.Erasure{Containing: "looked"}), 4)
	c.statuses("[proved]")
	testkit.Equal(t, "violations", c.violations(), "[]")

	erase(c, statecore.Erasure{Seqs: []int64{1}})
	c.statuses("[expired]")
	_, err := c.store().Export(kept.ID)
	testkit.WantError(t, err, "was erased")

	c.store().Put("q", "1")
	c.store().Submit("domain: notes/v1, assertion: {predicate: seen}, premises: [{role: look, kind: wal_state, object_id: q}]")
	testkit.Equal(t, "erased with the object cited", erase(c, statecore.Erasure{Object: "q"}), 2)
	testkit.Equal(t, "erased with the subject", erase(c, statecore.Erasure{Object: "p"}), 1)
	c.statuses("[]")
}

func TestRetentionKeepsClaimsInForceAndWhatTheyRestOn(t *testing.T) {
	c := newClaimant(t)
	top := c.claim(restingOn(c.claim(c.pinned)))
	testkit.Must(c.resolve(c.challenge(top), claim.Rejected))
	c.claim(liveState)
	c.claim("kind: wal_state, object_id: invented")
	c.store().Put("p", "{n: 2}")
	testkit.OK(c.store().Write(func(tx *statecore.Tx) error { return tx.Retain(statecore.Retention{Namespace: "default", Seconds: 60}) }))
	testkit.Equal(t, "erased", testkit.Must(c.applyRetention(time.Now().Add(time.Hour))).Count, 2)
	c.statuses("[proved proved]")
	testkit.Equal(t, "entries in the export", len(testkit.Must(c.store().Export(top.ID)).Entries), 3)
}

// BenchmarkProved compares gate decisions that need a claim with one that reads an object.
func BenchmarkProved(b *testing.B) {
	const proved = `!proved("notes/v1/seen", args.to)`
	for _, c := range []struct {
		name, when                string
		claims, subjects, objects int
	}{
		{"object", `object("t", args.to) == null`, 0, 0, 0},
		{"one claim", proved, 1, 1, 1},
		{"among 10000", proved, 10_000, 10_000, 1},
		{"256 alike", proved, 256, 1, 1},
		{"256 different", proved, 256, 1, 256},
	} {
		s := claimtest.New(b)
		s.Register(notesPack)
		s.Put("p0", "1")
		testkit.OK(s.Write(func(tx *statecore.Tx) error {
			for i := range c.claims {
				r := claimtest.Request(fmt.Sprintf("domain: notes/v1, assertion: {predicate: seen, subject: p%d, object: %d}, "+
					"premises: [{role: look, kind: wal_state, object_id: p0}]", i%c.subjects, i%c.objects))
				if err := tx.Prove("default", r); err != nil {
					return err
				}
			}
			return tx.SetRule(statecore.Installed{Rule: testkit.Rule("{name: r, match: {op: call}, when: '" + c.when + "'}").Rule})
		}))
		call := testkit.Event("op: call, tool: give, args: {to: p0}")
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if r := testkit.Must(s.Gate(b.Context(), "default", call)); r.Action != rules.Allow {
					b.Fatal(r.Action)
				}
			}
		})
	}
}
