package thymus_test

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/sdk/go/thymus"
)

func task(id string) thymus.Put {
	return thymus.Put{Type: "task", ID: id, Body: map[string]int{"n": -1}}
}

func take[T any](stream iter.Seq2[T, error], most int) (items []T) {
	for item, err := range stream {
		items = append(items, must(item, err))
		if len(items) == most {
			break
		}
	}
	return items
}

func TestObjectsUnderAnyID(t *testing.T) {
	_, c := start(t)
	ctx := t.Context()
	for _, id := range []string{"a/b", "..", "a b?c#%", "ключ"} {
		put := must(c.Put(ctx, task(id)))
		equal(t, must(c.Get(ctx, id)), put)
		ok(c.Delete(ctx, id, put.Unchanged()))
		is(t, errOf(c.Get(ctx, id)), thymus.ErrNotFound)
	}
}

func TestQueryReadsEveryPage(t *testing.T) {
	_, c := start(t)
	team := map[string]string{"team": "x"}
	var writes []thymus.Write
	for n := range 600 {
		writes = append(writes,
			thymus.Put{Type: "task", ID: fmt.Sprint("é", n), Body: map[string]int{"odd": n % 2}, Tags: team, TTL: time.Hour})
	}
	must(c.Commit(t.Context(), writes))
	equal(t, len(take(c.Query(t.Context(), thymus.Filter{Tags: team}), -1)), 600)
	equal(t, len(take(c.Query(t.Context(), thymus.Filter{Equals: map[string]any{"$.odd": 1}}), -1)), 300)
}

func TestStaleStateStopsAWrite(t *testing.T) {
	_, c := start(t)
	ctx := t.Context()
	seen := must(c.State(ctx, "a", "b"))
	must(c.Put(ctx, task("b")))
	equal(t, as[*thymus.StaleError](t, errOf(c.Put(ctx, task("c"), seen))).Changed, "[b]")
	ok(c.Delete(ctx, "b", must(c.State(ctx))))
	equal(t, len(take(c.Query(ctx, thymus.Filter{}), -1)), 0)
}

func TestNoUpdateIsLost(t *testing.T) {
	_, c := start(t)
	together(6, func() { must(thymus.Update(t.Context(), c, "counter", "c", func(n *int) error { *n++; return nil })) })
	equal(t, string(must(c.Get(t.Context(), "c")).Body), 6)
	must(c.Put(t.Context(), thymus.Put{Type: "counter", ID: "c", Body: 0, Tags: map[string]string{"a": "b"}, TTL: time.Minute}))
	updated := must(thymus.Update(t.Context(), c, "counter", "c", func(*int) error { return nil }))
	equal(t, []any{updated.Tags, updated.TTLSeconds}, "[map[a:b] 60]")
}

func TestInvariants(t *testing.T) {
	_, c := start(t)
	ctx := t.Context()
	equal(t, len(must(c.Invariants(ctx))), 0)
	ok(c.SetInvariants(ctx, thymus.Invariant{Field: "body.n", GTE: new(float64)}))
	equal(t, must(c.Invariants(ctx))[0].Field, "body.n")
	equal(t, len(as[*thymus.InvariantError](t, errOf(c.Put(ctx, task("t")))).Violations), 1)
	ok(c.SetInvariants(ctx))
	must(c.Put(ctx, task("t")))
}

func TestLeases(t *testing.T) {
	_, c := start(t)
	ctx := t.Context()
	lease := must(c.Acquire(ctx, "ключ", "", time.Minute))
	is(t, errOf(c.Acquire(ctx, "ключ", "", time.Minute)), thymus.ErrConflict)
	equal(t, must(c.Renew(ctx, lease, time.Hour)).Expires.After(lease.Expires), true)
	must(c.Put(ctx, task("t"), lease))
	ok(c.Release(ctx, lease))
	is(t, errOf(c.Put(ctx, task("t"), lease)), thymus.ErrConflict)
}

func TestLostAnswersRepeatNothing(t *testing.T) {
	n, c := start(t)
	ctx := t.Context()
	var requests atomic.Int32
	lossy := n.connect(thymus.Config{URL: n.lossyRelay(&requests)})
	must(call(ctx, lossy, "refund", "A7"))
	lease := must(lossy.Acquire(ctx, "k", "", time.Minute))
	must(lossy.Put(ctx, task("t"), thymus.Absent("t"), lease))
	ok(lossy.Release(ctx, lease))
	ok(lossy.Delete(ctx, "t"))
	must(c.Put(ctx, task("last")))
	equal(t, []any{take(c.Watch(ctx, 0), 3)[2].ID, requests.Load(), n.warnings.Len()}, "[last 12 0]")
}

func TestWatchOutlastsARestart(t *testing.T) {
	n, c := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	first := must(c.Put(ctx, task("a")))
	next, stop := iter.Pull2(c.Watch(ctx, 0))
	defer stop()
	change, err, _ := next()
	equal(t, *must(change, err).Object, first)
	n.stop()
	n.start()
	ok(c.Delete(ctx, "a"))
	change, err, _ = next()
	equal(t, must(change, err), thymus.Change{ID: "a", Seq: first.Seq + 1})
	cancel()
	_, err, _ = next()
	is(t, err, context.Canceled)
}

func TestAlerts(t *testing.T) {
	n, c := start(t)
	const refunds = "../../../examples/refunds/"
	var built struct{ CID string }
	n.do(&built, "capsule", "build", "--rules", refunds+"refund-once.yaml", "--trace", refunds+"a-incident.jsonl", "--out",
		filepath.Join(n.dir, "a.capsule"))
	for _, err := range c.Alerts(t.Context(), thymus.Subscription{}) {
		equal(t, as[*thymus.RefusedError](t, err).Status, 401)
	}
	var reader struct{ Token string }
	n.do(&reader, "alerts", "token")
	subscriber := n.connect(thymus.Config{Token: reader.Token})
	equal(t, take(subscriber.Alerts(t.Context(), thymus.Subscription{}), 1)[0].CID, built.CID)
	for range 2 {
		_, _ = call(thymus.WithRun(t.Context(), "r"), c, "refund", "A7")
	}
	stopped := take(subscriber.Alerts(t.Context(),
		thymus.Subscription{Severity: "warning", Kinds: []string{"ask", "violation"}, Tools: []string{"ref*"}}), 1)[0]
	equal(t, []any{stopped.Rule, stopped.Tools, stopped.Count}, "[refund-once [refund] 1]")
	for _, err := range subscriber.Alerts(t.Context(), thymus.Subscription{Severity: "high"}) {
		equal(t, as[*thymus.RefusedError](t, err).Status, 400)
	}
}

func TestClaims(t *testing.T) {
	_, c := start(t)
	ctx := t.Context()
	chart := must(c.Put(ctx, thymus.Put{Type: "chart", ID: "p", Body: map[string]any{"sodium": 140, "range": []int{135, 145}}}))
	normal := thymus.Claim{
		Domain: "healthcare/v1", Template: "lab_normal", Assertion: thymus.Assertion{Predicate: "lab_value_normal", Subject: "p"},
		Premises:     []thymus.Premise{chart.Evidence("lab_result", "sodium"), chart.Evidence("reference_range", "range")},
		Consequences: []thymus.Consequence{{Predicate: thymus.Invariant{Field: "body.sodium"}}},
	}
	proof := must(c.SubmitClaim(ctx, normal))
	equal(t, []any{proof.Confidence, proof.Properties["monotonic"], proof.Properties["has_predictive_constraint"]}, "[certain true true]")
	normal.Premises = normal.Premises[:1]
	equal(t, must(c.SubmitClaim(ctx, normal)).Refutation, "missing required premises: reference_range")
	challenge := must(c.Challenge(ctx, proof.ClaimID, thymus.Challenge{Reason: "old range"}))
	equal(t, must(c.Challenges(ctx, proof.ClaimID)), []thymus.Challenge{challenge})
	equal(t, must(c.Proof(ctx, proof.ClaimID)).Challenges, []string{challenge.ID})
	equal(t, must(c.Claim(ctx, proof.ClaimID)).Assertion.Subject, "p")
	all := take(c.Claims(ctx), 3)
	equal(t, []any{len(all), all[0].Status, all[1].Status}, "[2 challenged refuted]")
	is(t, errOf(c.Claim(ctx, "none")), thymus.ErrNotFound)
}
