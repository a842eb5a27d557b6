package thymus_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/thymus-network/thymus/sdk/go/thymus"
)

// A line passes requests on to the node. While it is cut it refuses them, after passing them on if it is deaf too.
type line struct {
	url       string
	cut, deaf atomic.Bool
	asked     atomic.Int32
}

func (n *node) line() *line {
	l, relay := new(line), httputil.NewSingleHostReverseProxy(must(url.Parse(n.url)))
	l.url = n.serve(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/gate") {
			l.asked.Add(1)
		}
		if !l.cut.Load() {
			relay.ServeHTTP(w, r)
			return
		}
		if l.deaf.Load() {
			relay.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	return l
}

func (n *node) history(run string) string {
	var shown struct {
		Events   []struct{ Op, Tool string }
		Unjudged []int
	}
	n.do(&shown, "runs", run)
	var words []string
	for i, e := range shown.Events {
		words = append(words, strings.TrimPrefix(e.Op+e.Tool, "call"))
		if slices.Contains(shown.Unjudged, i) {
			words[i] += "?"
		}
	}
	return strings.Join(words, " ")
}

func TestOutageIsToldInOrderAndOnce(t *testing.T) {
	n, _ := start(t)
	l := n.line()
	c, ctx := n.connect(thymus.Config{URL: l.url, WhenDown: thymus.Allow, Retries: -1}), thymus.WithRun(t.Context(), "chat")
	must(call(ctx, c, "refund", "A7"))
	l.cut.Store(true)
	l.deaf.Store(true)
	l.asked.Store(0)
	must(call(ctx, c, "lookup", "B1"))
	l.deaf.Store(false)
	ok(c.Message(ctx, "user", "Please send C2."))
	must(call(ctx, c, "refund", "A7"))
	equal(t, l.asked.Load(), 1)
	l.cut.Store(false)
	equal(t, c.Flush(ctx), 0)
	equal(t, must(call(ctx, c, "ship", "B1")) && must(call(ctx, c, "ship", "C2")), true)
	equal(t, n.history("chat"), "refund result lookup result? message? refund? result? ship result ship result")
	equal(t, strings.Count(n.warnings.String(), "run=chat tool=refund rule=refund-once decision=deny"), 1)
}

func TestCallThatWasGivenUpDoesNotCountAsMade(t *testing.T) {
	n, _ := start(t)
	l := n.line()
	l.cut.Store(true)
	l.deaf.Store(true)
	c, ctx := n.connect(thymus.Config{URL: l.url, Retries: -1}), thymus.WithRun(t.Context(), "chat")
	_, err := call(ctx, c, "refund", "A7")
	is(t, err, thymus.ErrUnavailable)
	equal(t, strings.HasPrefix(err.Error(), "This action was not carried out") && !strings.Contains(err.Error(), ":"), true)
	l.cut.Store(false)
	c.Flush(ctx)
	equal(t, must(call(ctx, c, "refund", "A7")), true)
}

func TestBacklogHasABound(t *testing.T) {
	n, _ := start(t)
	l := n.line()
	l.cut.Store(true)
	c := n.connect(thymus.Config{URL: l.url, Retries: -1})
	for range 10_003 {
		ok(c.Message(t.Context(), "user", "hello"))
	}
	now, cancel := context.WithCancel(t.Context())
	cancel()
	equal(t, c.Flush(now), 10_000)
	equal(t, strings.Count(n.warnings.String(), "backlog is full"), 1)
}

func TestNextAddressIsTried(t *testing.T) {
	n, _ := start(t)
	l := n.line()
	l.cut.Store(true)
	c := n.connect(thymus.Config{URL: l.url + ", " + n.url, WhenDown: thymus.Allow, Retries: -1})
	ctx := thymus.WithRun(t.Context(), "")
	must(call(ctx, c, "refund", "A7"))
	equal(t, []any{errOf(call(ctx, c, "refund", "A7")), l.asked.Load()}, "[This order was already refunded. 1]")
}

func TestSilentNodeIsAskedAboutATicketOnce(t *testing.T) {
	n, _ := start(t)
	_, err := call(t.Context(), n.connect(thymus.Config{AskWait: -1}), "deploy", "v1")
	ticket, l := as[*thymus.PendingError](t, err).Ticket, n.line()
	l.cut.Store(true)
	c := n.connect(thymus.Config{URL: l.url, Retries: -1})
	for range 2 {
		_, err := c.Decision(t.Context(), ticket)
		is(t, err, thymus.ErrUnavailable)
		equal(t, strings.Contains(err.Error(), l.url), false)
	}
	equal(t, l.asked.Load(), 1)
	l.cut.Store(false)
	c.Flush(t.Context())
	equal(t, must(c.Decision(t.Context(), ticket)).Action, thymus.Ask)
}

func TestPendingCallIsResumedOnce(t *testing.T) {
	n, c := start(t)
	_, err := call(t.Context(), n.connect(thymus.Config{AskWait: -1}), "deploy", "v1")
	ticket := as[*thymus.PendingError](t, err).Ticket
	ctx := must(thymus.Resuming(t.Context(), ticket))
	equal(t, as[*thymus.PendingError](t, errOf(call(ctx, c, "deploy", "v1"))).Ticket, ticket)
	n.do(new(any), "approve", as[*thymus.DeniedError](t, err).ID)
	equal(t, must(c.Decision(ctx, ticket)).Action, thymus.Allow)
	equal(t, as[*thymus.DeniedError](t, errOf(call(ctx, c, "deploy", "v2"))).Action, thymus.Deny)
	var made atomic.Int32
	together(4, func() {
		if ran, _ := call(ctx, c, "deploy", "v1"); ran {
			made.Add(1)
		}
	})
	equal(t, made.Load(), 1)
	equal(t, errOf(thymus.Resuming(ctx, "{}")), "thymus: this is not the ticket of a pending call")
}

func TestOutcomesInBulk(t *testing.T) {
	n, c := start(t)
	for _, name := range []string{"a", "b"} {
		ok(c.Run(t.Context(), name, func(context.Context) error { return nil }))
	}
	n.do(new(any), "mark", "b", "ok")
	outcomes := map[string]thymus.Outcome{"a": thymus.Failed, "b": thymus.Failed, "c": thymus.OK}
	equal(t, must(c.SetOutcomes(t.Context(), outcomes)), "{1 0 1 [c]}")
}

func TestDecisionIsASpan(t *testing.T) {
	n, _ := start(t)
	type parent struct{}
	var got string
	c := n.connect(thymus.Config{Trace: func(ctx context.Context, s thymus.Span) {
		got = fmt.Sprint(ctx.Value(parent{}), " ", s.Name, " ", s.Attributes)
	}})
	_, _ = call(thymus.WithRun(context.WithValue(t.Context(), parent{}, "turn"), "chat"), c, "ship", "B1")
	equal(t, got, "turn thymus.gate ship map[thymus.decision:deny thymus.rule:only-what-was-looked-up thymus.run:chat thymus.tool:ship]")
}
