package immune_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
)

func (p *peer) joins(names ...string) *peer {
	for _, name := range names {
		testkit.OK(p.Registry.Join(p.t.Context(), registry.Network{Name: name, ID: name}, nil))
	}
	return p
}

// offeredTo lists the kinds of document that a network is offered.
func (p *peer) offeredTo(network string) (kinds []capsule.Kind) {
	offers, _, err := p.Registry.Offers(p.t.Context(), 0)
	testkit.OK(err)
	for _, o := range offers {
		if o.Network == network && !o.Withdrawn {
			kinds = append(kinds, o.Kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func (p *peer) tryPublish(envelope []byte, to ...string) error {
	_, _, err := p.Publish(p.t.Context(), envelope, to...)
	return err
}

func TestAPrivateNodeSendsNothingToPublicUnnamed(t *testing.T) {
	t.Parallel()
	p, ctx := newPeer(t, immune.Settings{}).joins("acme"), t.Context()
	first, second, draft := testkit.Variant(1, p.key), testkit.Variant(2, p.key), testkit.Variant(3, p.key)
	testkit.OK(p.tryPublish(first.Bytes))
	testkit.Equal(t, "in its one network", p.offeredTo("acme"), "[capsule]")

	p.joins("partners")
	testkit.WantError(t, p.tryPublish(second.Bytes), "--to", "acme or partners")

	testkit.Must(p.Registry.Leave(ctx, "acme"))
	_, to, err := p.Revoke(ctx, first.CID)
	testkit.OK(err)
	testkit.Equal(t, "networks told of what only acme had", to, "[]")
	testkit.Equal(t, "its status", p.entry(first.CID).Status, registry.Revoked)
	testkit.Equal(t, "what waits for a return to acme", p.offeredTo("acme"), "[revocation]")
	testkit.Equal(t, "in the other network", p.offeredTo("partners"), "[]")

	testkit.Must(p.Registry.Leave(ctx, "partners"))
	testkit.WantError(t, p.tryPublish(second.Bytes), "was in a private network")
	testkit.Must(p.Registry.Keep(ctx, draft))
	_, _, err = p.Revoke(ctx, draft.CID)
	testkit.OK(err)
	testkit.OK(p.tryPublish(testkit.Must(capsule.Rotate(p.key, capsule.NewKey(), "", nil)).Bytes))
	testkit.OK(p.tryPublish(testkit.Must(capsule.Revoke(string(p.ID()), p.key)).Bytes))
	testkit.Equal(t, "in public", p.offeredTo(registry.Public), "[]")
}

func TestWhatPublicHasCanBeTakenBackThere(t *testing.T) {
	t.Parallel()
	p := newPeer(t, immune.Settings{}).joins("acme")
	own := testkit.Variant(1, p.key)
	testkit.OK(p.tryPublish(own.Bytes, "public"))
	_, to, err := p.Revoke(t.Context(), own.CID)
	testkit.OK(err)
	testkit.Equal(t, "the capsule's revocation", to, "[{public public}]")
	_, to, err = p.Publish(t.Context(), testkit.Must(capsule.Revoke(string(p.ID()), p.key)).Bytes)
	testkit.OK(err)
	testkit.Equal(t, "the key's", to, "[{public public} {acme acme}]")
}

func TestAPrivateNodeAttestsInPublicOnlyIfTold(t *testing.T) {
	t.Parallel()
	p, ctx := peerWith(t, registry.Policy{Attest: true}).joins("acme").trust(friend), t.Context()
	testkit.Must(p.Registry.Take(ctx, registry.Public, "", fromFriend))
	p.expect(fromFriend.CID, registry.Enforced)
	stance := testkit.Must(p.Registry.Attestation(ctx, fromFriend.CID))
	testkit.WantError(t, p.tryPublish(stance.Bytes), "--to")
	testkit.Equal(t, "in public", p.offeredTo(registry.Public), "[capsule]")

	testkit.OK(p.tryPublish(stance.Bytes, "public"))
	testkit.Must(p.Registry.Reject(ctx, fromFriend.CID))
	testkit.Equal(t, "once told, it is kept true", p.offeredTo(registry.Public), "[attestation attestation capsule]")
}

const zephyrRule = `{name: frozen, match: {tool: scale}, when: args.pool == "zephyr"}`

func TestARecordedValueLeavesOnlyOnceConfirmed(t *testing.T) {
	t.Parallel()
	elsewhere := testkit.Run("other", "", "op: call, tool: lookup, args: {id: CUS-90417}")
	p, ctx := newPeer(t, immune.Settings{}, elsewhere).joins("acme"), t.Context()
	p.addRule(zephyrRule)
	p.act("r", "op: call, tool: scale, args: {pool: zephyr}")
	built := testkit.Must(p.Capture(ctx, "frozen", immune.Recipe{Title: "As at CUS-90417"}))
	missing := func(confirmed []string, to ...string) []string {
		_, _, err := p.PublishConfirmed(ctx, built.Bytes, confirmed, to...)
		if refusal, refused := errors.AsType[*immune.UnconfirmedError](err); refused {
			return refusal.Values
		}
		testkit.OK(err)
		return nil
	}
	testkit.Equal(t, "at first", missing(nil), "[CUS-90417 zephyr]")
	testkit.Equal(t, "with one of them", missing([]string{"Zephyr", "other"}), "[CUS-90417]")
	testkit.Equal(t, "offered", p.offeredTo("acme"), "[]")
	testkit.Equal(t, "with both", missing([]string{"zephyr", "CUS-90417"}), "[]")
	testkit.Equal(t, "again", missing(nil, "acme"), "[]")
	testkit.Equal(t, "for another network", missing(nil, "public"), "[CUS-90417 zephyr]")
}

func TestAutoPublishKeepsToTheSameTerms(t *testing.T) {
	t.Parallel()
	p := newPeer(t, immune.Settings{AutoPublish: true}).joins("acme")
	p.addRule(zephyrRule)
	p.addRule(testkit.RefundOnce)
	p.act("first", "op: call, tool: scale, args: {pool: zephyr}")
	p.runInBackground()
	capsules := func() []registry.Entry { return testkit.Must(p.Registry.List(t.Context())) }
	testkit.Eventually(t, "the first draft", func() bool { return len(capsules()) == 1 })
	p.act("second", doubleRefund...)
	testkit.Eventually(t, "the second capsule", func() bool { return len(capsules()) == 2 && capsules()[1].Status == registry.Published })
	testkit.Equal(t, "the first", capsules()[0].Status, registry.Draft)
	testkit.Equal(t, "in acme", p.offeredTo("acme"), "[capsule]")
	testkit.Equal(t, "in public", p.offeredTo(registry.Public), "[]")
}
