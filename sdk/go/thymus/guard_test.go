package thymus_test

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/sdk/go/thymus"
)

func TestDeniedCallDoesNotRun(t *testing.T) {
	_, c := start(t)
	for range 2 {
		ctx := thymus.WithRun(t.Context(), "")
		equal(t, must(call(ctx, c, "refund", "A7")), true)
		ran, err := call(ctx, c, "refund", "A7")
		equal(t, []any{ran, as[*thymus.DeniedError](t, err).Rule, err}, "[false refund-once This order was already refunded.]")
	}
}

func TestCallsOutsideARunStandAlone(t *testing.T) {
	_, c := start(t)
	for range 2 {
		equal(t, must(call(t.Context(), c, "refund", "A7")), true)
	}
}

func TestOfCallsAtOnceInARunOneGoesAhead(t *testing.T) {
	_, c := start(t)
	var made atomic.Int32
	together(8, func() {
		if ran, _ := call(thymus.WithRun(t.Context(), "chat"), c, "refund", "A7"); ran {
			made.Add(1)
		}
	})
	equal(t, made.Load(), 1)
}

func together(n int, do func()) {
	var all sync.WaitGroup
	for range n {
		all.Add(1)
		go func() { defer all.Done(); do() }()
	}
	all.Wait()
}

func TestRulesSeeResultsErrorsAndMessages(t *testing.T) {
	_, c := start(t)
	ctx := thymus.WithRun(t.Context(), "")
	for _, failure := range []error{errors.New("no such order"), context.Canceled} {
		refund := thymus.Guard(c, "refund", func(context.Context, order) (any, error) { return nil, failure })
		is(t, errOf(refund(ctx, order{"A7"})), failure)
	}
	equal(t, as[*thymus.DeniedError](t, errOf(call(ctx, c, "refund", "A7"))).Rule, "refund-once")

	equal(t, errOf(call(ctx, c, "ship", "B1")), "Look the order up first.")
	must(call(ctx, c, "lookup", "B1"))
	ok(c.Message(ctx, "user", "Please send C2."))
	equal(t, must(call(ctx, c, "ship", "B1")) && must(call(ctx, c, "ship", "C2")), true)
}

func TestPatchKeepsEveryDigit(t *testing.T) {
	_, c := start(t)
	list := thymus.Guard(c, "list_orders", func(_ context.Context, args map[string]any) (any, error) { return args, nil })
	equal(t, must(list(t.Context(), map[string]any{"limit": 5000, "debug": true, "id": math.MaxInt64})),
		"map[id:9223372036854775807 limit:100]")
}

func TestResultThatCannotBeRecordedIsStillReturned(t *testing.T) {
	n, c := start(t)
	for _, result := range []any{strings.Repeat("x", 5<<20), make(chan int)} {
		dump := thymus.Guard(c, "dump", func(context.Context, any) (any, error) { return result, nil })
		equal(t, must(dump(t.Context(), nil)) == result, true)
	}
	equal(t, n.warnings.String(), "")
}

func TestOutcomes(t *testing.T) {
	n, c := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	ok(c.Run(ctx, "fine", func(context.Context) error { return nil }))
	ok(c.Run(ctx, "judged", func(ctx context.Context) error { thymus.SetOutcome(ctx, thymus.OK); return nil }))
	is(t, c.Run(ctx, "broke", func(context.Context) error { return io.EOF }), io.EOF)
	is(t, c.Run(ctx, "stopped", func(ctx context.Context) error { cancel(); return ctx.Err() }), context.Canceled)
	var runs []struct{ Run, Outcome string }
	n.do(&runs, "runs")
	equal(t, runs, "[{fine unknown} {judged ok} {broke failed} {stopped unknown}]")
}

func TestHeldCallWaitsForAPerson(t *testing.T) {
	n, c := start(t)
	ctx := t.Context()
	deploy := func() error { return errOf(call(ctx, c, "deploy", "v1")) }
	ok(n.answering("approve", deploy))
	equal(t, n.answering("deny", deploy), "A person declined this. A person decides on deployments.")
	ok(n.answering("approve", func() error { return errOf(c.Put(ctx, thymus.Put{Type: "policy", ID: "p", Body: 1})) }))
	equal(t, string(must(c.Get(ctx, "p")).Body), 1)
	equal(t, as[*thymus.DeniedError](t, errOf(call(ctx, n.connect(thymus.Config{AskWait: -1}), "deploy", "v2"))).Action, thymus.Ask)
}

func TestChoiceForASilentNode(t *testing.T) {
	n, _ := start(t)
	silent := n.serve(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	config := thymus.Config{URL: silent, Timeout: 20 * time.Millisecond, Retries: -1}
	is(t, errOf(call(t.Context(), n.connect(config), "refund", "A7")), thymus.ErrUnavailable)
	config.WhenDown = thymus.Allow
	equal(t, must(call(t.Context(), n.connect(config), "refund", "A7")), true)
	equal(t, strings.Count(n.warnings.String(), "unchecked"), 1)
	equal(t, errOf(thymus.New(thymus.Config{URL: n.url})) != nil, true)
}

func TestRefusalIsNoOutage(t *testing.T) {
	n, _ := start(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, try := range []struct {
		ctx    context.Context
		config thymus.Config
		order  string
	}{
		{t.Context(), thymus.Config{}, strings.Repeat("x", 5<<20)},
		{t.Context(), thymus.Config{Namespace: "@"}, "A7"},
		{t.Context(), thymus.Config{Token: "a\nb"}, "A7"},
		{cancelled, thymus.Config{}, "A7"},
	} {
		try.config.WhenDown = thymus.Allow
		ran, err := call(try.ctx, n.connect(try.config), "refund", try.order)
		equal(t, []bool{ran, err == nil}, "[false false]")
	}
}
