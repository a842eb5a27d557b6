package immune_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func peerWith(t *testing.T, policy registry.Policy) *peer {
	return newPeer(t, immune.Settings{Policy: policy}, testkit.HealthyRefunds(10)...)
}

func attestation(by *capsule.Key, cid string, serial int, status registry.Status, basis registry.Basis) *capsule.Attestation {
	return testkit.Must(capsule.Attest(capsule.Stance{Subject: cid, Serial: serial, Status: string(status), Basis: string(basis)}, by))
}

// offered returns what a peer in the public network would get.
func (p *peer) offered() (docs []capsule.Document) {
	offers, _, err := p.Registry.Offers(p.t.Context(), 0)
	testkit.OK(err)
	for _, o := range offers {
		if envelope := testkit.Must(p.Registry.Envelope(p.t.Context(), registry.Public, o.Digest)); envelope != nil {
			docs = append(docs, testkit.Must(capsule.OpenDocument(envelope)))
		}
	}
	return docs
}

func (p *peer) hear(from *peer) {
	testkit.Must(p.Registry.Take(p.t.Context(), registry.Public, "", from.offered()...))
	testkit.OK(p.Settle(p.t.Context()))
}

func (p *peer) alertsOf(kind string) (found []alerts.Alert) {
	feed := testkit.Must(alerts.Subscribe(p.t.Context(), p.Store, alerts.Subscription{}))
	return slices.DeleteFunc(testkit.Must(feed.Next(p.t.Context())), func(a alerts.Alert) bool { return a.Kind != kind })
}

// installed lists the capsules' rules, each as its capsule, its action and whether it is in shadow.
func (p *peer) installed() (each []string) {
	for _, r := range testkit.Must(statecore.Read(p.t.Context(), p.Store, statecore.View.Rules)) {
		each = append(each, fmt.Sprint(r.Capsule, " ", r.Action, " ", r.Shadow))
	}
	return each
}

func TestQuorumCountsTrustedKeysAlone(t *testing.T) {
	t.Parallel()
	one, two, echo, cid := capsule.NewKey(), capsule.NewKey(), capsule.NewKey(), fromFriend.CID
	p := peerWith(t, registry.Policy{Quorum: 2}).trust(one).trust(two).trust(echo)
	p.take(fromFriend)
	var crowd []capsule.Document
	for range 1000 {
		crowd = append(crowd, attestation(capsule.NewKey(), cid, 1, registry.Enforced, registry.ByOperator))
	}
	testkit.Must(p.Registry.Take(t.Context(), registry.Public, "", crowd...))
	p.take(attestation(one, cid, 1, registry.Enforced, registry.ByOperator))
	p.take(attestation(one, cid, 2, registry.Enforced, registry.ByTrust))
	p.take(attestation(echo, cid, 1, registry.Enforced, registry.ByQuorum))
	p.take(attestation(two, cid, 1, registry.Shadow, ""))
	p.expect(cid, registry.Shadow)

	p.take(attestation(two, cid, 2, registry.Enforced, registry.ByOperator))
	p.expect(cid, registry.Enforced)
	standing := testkit.Must(p.Registry.Standing(t.Context(), cid, 0))
	testkit.Equal(t, "basis, votes, and the trusted before the crowd",
		[]any{standing.Basis, standing.Votes, standing.Attestations[2].Trusted, standing.Attestations[3].Trusted}, "[quorum 2 true false]")

	p.take(attestation(two, cid, 4, registry.Rejected, registry.ByOperator))
	testkit.Equal(t, "at once, when a vote is taken back", p.entry(cid).Status, registry.Shadow)
	p.take(attestation(two, cid, 3, registry.Enforced, registry.ByOperator))
	p.expect(cid, registry.Shadow)

	for quorum, want := range []registry.Status{1: registry.Enforced, 2: registry.Shadow} {
		p.settings.Quorum = quorum
		if want != "" {
			p.restart()
			testkit.OK(p.Registry.Maintain(t.Context()))
			p.expect(cid, want)
		}
	}
}

func TestAQuorumDoesNotReplaceTheRetest(t *testing.T) {
	voter := capsule.NewKey()
	p := newPeer(t, immune.Settings{Policy: registry.Policy{Quorum: 1}}).trust(voter)
	p.take(attestation(voter, fromFriend.CID, 1, registry.Enforced, registry.ByOperator))
	p.take(fromFriend)
	p.expect(fromFriend.CID, registry.Shadow)
}

func TestAttestingIsOptInAndStaysTrue(t *testing.T) {
	quiet, open := healthyPeer(t).trust(friend), peerWith(t, registry.Policy{Attest: true}).trust(friend)
	for _, p := range []*peer{quiet, open} {
		p.take(fromFriend)
		p.take(testkit.Variant(1, capsule.NewKey(), func(c *capsule.Capsule) { c.Repair[0].When = "" }))
		testkit.OK(p.Settle(t.Context()))
	}
	testkit.Equal(t, "offered unasked", quiet.outbox(), "[capsule capsule]")
	testkit.Equal(t, "offered with attest, none about the stranger's", open.outbox(), "[capsule capsule attestation]")

	testkit.OK(quiet.publish(testkit.Must(quiet.Registry.Attestation(t.Context(), fromFriend.CID)).Bytes))
	testkit.Must(quiet.Registry.Reject(t.Context(), fromFriend.CID))
	open.hear(quiet)
	stances := map[capsule.ID]capsule.Stance{}
	for _, a := range testkit.Must(open.Registry.Standing(t.Context(), fromFriend.CID, 0)).Attestations {
		stances[a.By] = a.Stance
	}
	counts := capsule.Counts{Events: 10}
	testkit.Equal(t, "stances", stances, map[capsule.ID]capsule.Stance{
		open.ID():  {Subject: fromFriend.CID, Serial: 1, Status: "enforced", Verdict: capsule.Passed, Basis: "trust", Counts: counts},
		quiet.ID(): {Subject: fromFriend.CID, Serial: 2, Status: "rejected", Verdict: capsule.Passed, Basis: "operator", Counts: counts},
	})
}

func TestAnAdminKey(t *testing.T) {
	healthy, odd := testkit.HealthyRefunds(10), testkit.Run("odd", event.OK, doubleRefund...)
	patch := func(c *capsule.Capsule) {
		c.Failure.Rule = testkit.Rule(`{name: text-id, match: {tool: refund}, when: 'kind(args.id) == "number"', ` +
			`patch: {op: cast, path: args.id, to: string}}`).Rule
		c.Repair, c.Reproduction = []rules.Rule{c.Failure.Rule}, testkit.Events(testkit.Refund("1"))
	}
	for name, c := range map[string]struct {
		change    func(*capsule.Capsule)
		history   []event.Run
		want      registry.Status
		conflicts int
	}{
		"thin history":    {want: registry.Enforced},
		"needs review":    {history: append(healthy, odd), want: registry.Enforced, conflicts: 1},
		"autoimmune":      {history: []event.Run{odd}, want: registry.Rejected, conflicts: 1},
		"its own failure": {change: func(c *capsule.Capsule) { c.Repair[0].When = "" }, want: registry.Rejected, conflicts: 1},
		"a patch":         {change: patch, want: registry.Shadow},
	} {
		t.Run(name, func(t *testing.T) {
			admin, p := newPeer(t, immune.Settings{}), newPeer(t, immune.Settings{}, c.history...)
			sealed := testkit.Variant(1, admin.key)
			if c.change != nil {
				sealed = testkit.Variant(1, admin.key, c.change)
			}
			testkit.OK(admin.publish(sealed.Bytes))
			testkit.OK(p.Registry.TrustAs(t.Context(), admin.ID(), "", new(true)))
			p.hear(admin)
			p.expect(sealed.CID, c.want)
			admin.hear(p)
			testkit.Equal(t, "conflicts reported back", len(admin.alertsOf("conflict")), c.conflicts)

			p.trust(admin.key).expect(sealed.CID, c.want)
			testkit.OK(p.Registry.TrustAs(t.Context(), admin.ID(), "", new(false)))
			if p.entry(sealed.CID).Status == registry.Enforced {
				t.Error("it is still enforced when its key is no longer an admin's")
			}
		})
	}
}

func TestSignOff(t *testing.T) {
	reviewer := capsule.NewKey()
	p := healthyPeer(t)
	p.settings.SignOff = []capsule.ID{reviewer.ID(), p.ID()}
	p.restart()
	own := testkit.Variant(1, p.key)
	testkit.Must(p.Registry.Keep(t.Context(), own))
	for _, unsigned := range []*capsule.Sealed{own, testkit.Must(capsule.Cosign(own, friend)),
		testkit.Must(capsule.Cosign(fromFriend, p.key))} {
		testkit.WantError(t, p.publish(unsigned.Bytes), "second signature", reviewer.ID().Short())
	}
	p.expect(own.CID, registry.Draft)
	testkit.WantError(t, p.publish(testkit.Must(p.Registry.Attestation(t.Context(), own.CID)).Bytes), "second signature")
	testkit.Equal(t, "offered", p.outbox(), "[]")

	p.receive(testkit.Must(capsule.Cosign(own, reviewer)).Bytes)
	testkit.OK(p.publish(testkit.Must(p.Registry.Get(t.Context(), own.CID)).Envelope))
	p.expect(own.CID, registry.Published)
	testkit.OK(p.revoke(own.CID))
	testkit.Equal(t, "offered after a retraction, which needs no sign-off", p.outbox(), "[revocation]")
}

func superseding(old *capsule.Sealed) func(*capsule.Capsule) {
	return func(c *capsule.Capsule) { c.Supersedes = old.CID }
}

// Whatever order documents come in, and whenever the retests get their turn,
// every node ends the same.
func TestArrivalOrderDoesNotMatter(t *testing.T) {
	t.Parallel()
	old, next, stolen, forked, thief, stranger := capsule.NewKey(), capsule.NewKey(), capsule.NewKey(), capsule.NewKey(), capsule.NewKey(),
		capsule.NewKey()
	first, kept, retracted, faulty := testkit.Variant(1, friend), testkit.Variant(2, old), testkit.Variant(3, friend),
		testkit.Variant(4, friend)
	second := testkit.Variant(5, friend, superseding(first))
	forebear, oldest := capsule.NewKey(), testkit.Variant(14, friend)
	smuggled, middle := testkit.Variant(13, forebear), testkit.Variant(15, friend, superseding(oldest))
	want := map[*capsule.Sealed]registry.Status{
		first: registry.Superseded, second: registry.Superseded, testkit.Variant(6, friend, superseding(second)): registry.Enforced,
		// Only its own signer supersedes a capsule, and only by one that works.
		faulty: registry.Enforced, testkit.Variant(7, next, superseding(faulty)): registry.Enforced,
		testkit.Variant(8, friend, superseding(faulty), func(c *capsule.Capsule) { c.Repair[0].When = "" }): registry.Rejected,
		retracted: registry.Revoked,
		kept:      registry.Enforced, testkit.Variant(9, old): registry.Shadow,
		// A retired key cannot take on a forebear, and a gap in a chain brings nothing back.
		smuggled: registry.Shadow,
		oldest:   registry.Superseded, middle: registry.Revoked, testkit.Variant(16, friend, superseding(middle)): registry.Enforced,
		testkit.Variant(10, stolen): registry.Revoked, testkit.Variant(11, thief): registry.Shadow,
		testkit.Variant(12, forked): registry.Shadow,
	}
	docs := []capsule.Document{
		testkit.Must(capsule.Revoke(retracted.CID, friend)), testkit.Must(capsule.Revoke(kept.CID, stranger)),
		testkit.Must(capsule.Rotate(old, next, "", []string{kept.CID})),
		testkit.Must(capsule.Rotate(forebear, old, "", []string{smuggled.CID})), testkit.Must(capsule.Revoke(middle.CID, friend)),
		testkit.Must(capsule.Rotate(stolen, thief, "", nil)), testkit.Must(capsule.Revoke(string(stolen.ID()), stolen)),
		testkit.Must(capsule.Rotate(forked, thief, "", nil)), testkit.Must(capsule.Rotate(forked, stranger, "", nil)),
	}
	for _, s := range slices.SortedFunc(maps.Keys(want), func(a, b *capsule.Sealed) int {
		return strings.Compare(a.Capsule.Title, b.Capsule.Title)
	}) {
		docs = append(docs, s)
	}
	for seed := range uint64(16) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := healthyPeer(t).trust(friend).trust(old).trust(stolen).trust(forked)
		for _, i := range random.Perm(len(docs)) {
			p.take(docs[i])
			if random.IntN(2) == 0 {
				testkit.OK(p.Settle(t.Context()))
			}
		}
		testkit.OK(p.Settle(t.Context()))
		installed := p.installed()
		for s, status := range want {
			e := p.entry(s.CID)
			if atGate := slices.Contains(installed, s.CID+" deny false"); e.Status != status || atGate != (status == registry.Enforced) {
				t.Errorf("seed %d: %s is %s (%s), at the gate %t; want %s", seed, e.Title, e.Status, e.Reason, atGate, status)
			}
		}
	}
}

func TestRotatingAndRevokingOnesKey(t *testing.T) {
	a := healthyPeer(t)
	a.Keyring = datadir.Secrets{Files: disk.Folder(a.dir)}
	first, draft := a.key, testkit.Variant(2, a.key)
	b, before := healthyPeer(t).trust(first), testkit.Variant(1, first)
	testkit.OK(a.publish(before.Bytes))
	testkit.Must(a.Registry.Keep(t.Context(), draft))
	testkit.OK(a.RotateKey(t.Context()))
	second := a.Registry.Key()

	// As after a crash before the new key was in use: the same change is finished.
	a.restart()
	testkit.WantError(t, a.publish(draft.Bytes), "thymus key rotate")
	testkit.OK(a.RotateKey(t.Context()))
	testkit.Equal(t, "the key in use", []any{a.ID(), testkit.Must(datadir.Dir(a.dir).PublisherKey()).ID()}, []any{second.ID(), second.ID()})

	after := testkit.Variant(3, second)
	testkit.OK(errors.Join(a.publish(after.Bytes), a.publish(draft.Bytes)))
	newcomer := healthyPeer(t).trust(second)
	for _, p := range []*peer{b, newcomer} {
		p.hear(a)
		for _, s := range []*capsule.Sealed{before, draft, after} {
			p.expect(s.CID, registry.Enforced)
		}
	}
	testkit.Equal(t, "whom b trusts now", testkit.Must(b.Registry.Trusted(t.Context()))[0].Current, second.ID())

	testkit.OK(a.revoke(before.CID))
	b.hear(a)
	b.expect(before.CID, registry.Revoked)

	testkit.Must(b.Registry.Adopt(t.Context(), after.CID, false))
	testkit.OK(a.RevokeKey(t.Context(), second.ID()))
	b.hear(a)
	b.expect(after.CID, registry.Revoked)
	b.expect(draft.CID, registry.Shadow)
	testkit.Equal(t, "alerts about keys, and whether a has a new one", []any{len(b.alertsOf("key")), a.ID() != second.ID()}, "[2 true]")
	testkit.WantError(t, b.Registry.Trust(t.Context(), second.ID(), ""), "revoked")
	testkit.WantError(t, b.RevokeKey(t.Context(), first.ID()), "only a key's holder")
}

func TestOneFailureIsOneEntryAndOneRule(t *testing.T) {
	p := healthyPeer(t)
	keys := []*capsule.Key{capsule.NewKey(), capsule.NewKey(), capsule.NewKey(), capsule.NewKey()}
	var twins []*capsule.Sealed
	for i, key := range keys {
		twins = append(twins, testkit.Variant(1, key, func(c *capsule.Capsule) {
			c.Repair[0].Name, c.Repair[0].Message = fmt.Sprint("rule-", i), fmt.Sprint("Says ", i)
		}))
		if i > 0 {
			p.trust(key)
		}
		p.take(twins[i])
		testkit.OK(p.Settle(t.Context()))
	}
	testkit.Equal(t, "rules, after a stranger and three friends", p.installed(), []string{twins[1].CID + " deny false"})
	failures := testkit.Must(p.Registry.Failures(t.Context()))
	testkit.Equal(t, "entries, and the enforced one", []any{len(failures), failures[1].CID, failures[1].Sightings, len(failures[1].Also)},
		[]any{2, twins[1].CID, 3, 2})
	testkit.Equal(t, "sightings", len(testkit.Must(p.Registry.Standing(t.Context(), twins[0].CID, 0)).Sightings), 3)

	testkit.Must(p.Registry.Reject(t.Context(), twins[0].CID))
	p.take(testkit.Must(capsule.Revoke(twins[1].CID, keys[1])))
	testkit.OK(p.Registry.Distrust(t.Context(), keys[2].ID()))
	testkit.Equal(t, "rules, with no retest in between", p.installed(), []string{twins[3].CID + " deny false"})

	p.trust(keys[2])
	testkit.OK(p.Settle(t.Context()))
	testkit.Must(p.Registry.Reject(t.Context(), twins[3].CID))
	late := testkit.Variant(1, friend)
	p.trust(friend).take(late)
	p.expect(late.CID, registry.Rejected)
	testkit.Equal(t, "rules, once the operator has rejected one", p.installed(), "[]")
}

func TestAStrangersKeyRevocationEndsWhatWasAdoptedAtOnce(t *testing.T) {
	p := healthyPeer(t)
	adopted, other := p.receive(fromFriend.Bytes), p.receive(testkit.Variant(1, friend).Bytes)
	p.expect(adopted, registry.Shadow)
	testkit.Must(p.Registry.Adopt(t.Context(), adopted, false))
	p.take(testkit.Must(capsule.Revoke(string(friend.ID()), friend)))
	testkit.Equal(t, "before any background work", p.entry(adopted).Status, registry.Revoked)
	p.expect(other, registry.Revoked)
}

func TestTrustReachesBackThroughSeveralRotationsInAnyNetwork(t *testing.T) {
	a := healthyPeer(t)
	a.Keyring = datadir.Secrets{Files: disk.Folder(a.dir)}
	early := testkit.Variant(1, a.key)
	testkit.OK(errors.Join(a.publish(early.Bytes), a.RotateKey(t.Context()), a.RotateKey(t.Context())))
	newcomer := healthyPeer(t).trust(a.Registry.Key())
	newcomer.hear(a)
	newcomer.expect(early.CID, registry.Enforced)

	testkit.OK(a.Registry.Join(t.Context(), registry.Network{Name: "later", ID: "later"}, nil))
	_, _, err := a.Publish(t.Context(), testkit.Variant(2, a.Registry.Key()).Bytes, "later")
	offers, _, offersErr := a.Registry.Offers(t.Context(), 0)
	testkit.OK(errors.Join(err, offersErr))
	testkit.Equal(t, "a capsule and two rotations",
		len(slices.DeleteFunc(offers, func(o registry.Offer) bool { return o.Network != "later" })), 3)
}

func TestAVoteIsTakenBackWhereverItWasCast(t *testing.T) {
	voter := healthyPeer(t).trust(friend)
	cid := voter.receive(fromFriend.Bytes) // from a file, so it is in no network
	voter.expect(cid, registry.Enforced)
	vote := testkit.Must(voter.Registry.Attestation(t.Context(), cid))
	testkit.OK(voter.publish(vote.Bytes))
	p := peerWith(t, registry.Policy{Quorum: 1}).trust(voter.key)
	p.take(fromFriend)
	p.hear(voter)
	p.expect(cid, registry.Enforced)
	testkit.Must(voter.Registry.Reject(t.Context(), cid))
	p.hear(voter)
	p.expect(cid, registry.Shadow)
	testkit.WantError(t, voter.publish(vote.Bytes), "attest it again")
}

func TestSignOffFollowsTheReviewersKey(t *testing.T) {
	first, second := capsule.NewKey(), capsule.NewKey()
	p := peerWith(t, registry.Policy{SignOff: []capsule.ID{first.ID()}})
	signedBy := func(key *capsule.Key) error {
		return p.publish(testkit.Must(capsule.Cosign(testkit.Variant(1, p.key), key)).Bytes)
	}
	p.take(testkit.Must(capsule.Rotate(first, second, "", nil)))
	testkit.WantError(t, signedBy(first), "second signature")
	testkit.OK(signedBy(second))
	p.take(testkit.Must(capsule.Revoke(string(second.ID()), second)))
	testkit.WantError(t, signedBy(second), "second signature")
}

func TestJunkHidesNeitherACosignerNorAConflict(t *testing.T) {
	p, auditor := healthyPeer(t), capsule.NewKey()
	own := testkit.Variant(99, p.key)
	testkit.OK(p.publish(own.Bytes))
	for i := range 40 {
		p.take(testkit.Must(capsule.Cosign(fromFriend, capsule.NewKey())))
		p.take(testkit.Variant(i, capsule.NewKey()))
		p.take(attestation(capsule.NewKey(), own.CID, 1, registry.Rejected, registry.ByAdmin))
	}
	p.take(testkit.Must(capsule.Cosign(fromFriend, auditor)))
	testkit.Equal(t, "alerts, for the first 8 conflicts and the 16th and 32nd", len(p.alertsOf("conflict")), 10)
	p.trust(auditor).expect(fromFriend.CID, registry.Enforced)
}
