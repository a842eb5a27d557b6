package formats

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Receiver turns OpenTelemetry's trace exports into calls. It remembers a little of the latest,
// since one call's spans, and the span that names its conversation, may come in several.
type Receiver struct {
	mu sync.Mutex
	// runs holds each trace's run, under the empty span id.
	runs *lru.Cache[received, string]
	// A call that was stored is filed under its span, and under that span's parent.
	bySpan, byParent *lru.Cache[received, storedCall]
}

type received struct {
	scope string
	spanID
}

// A storedCall has what it takes to know another span of the same call.
type storedCall struct {
	span, tool string
	args       [32]byte // a digest; zero if there were none
	served     bool
}

const (
	// remembered is how many traces and calls a receiver keeps.
	remembered = 10_000
	// longestID is the most bytes of an id or name that it keeps.
	longestID = 256
)

func NewReceiver() *Receiver {
	// These fail only for a size that is not positive.
	runs, _ := lru.New[received, string](remembered)
	bySpan, _ := lru.New[received, storedCall](remembered)
	byParent, _ := lru.New[received, storedCall](remembered)
	return &Receiver{runs: runs, bySpan: bySpan, byParent: byParent}
}

// An Export is one request's spans.
type Export struct {
	spans []*span
	// Unusable counts the tool spans that make no call.
	Unusable int
}

// ParseExport reads a request that is written as JSON.
func ParseExport(request []byte) (Export, error) {
	v, err := jsonv.Decode(request)
	if err != nil {
		return Export{}, err
	}
	// OTLP has a receiver ignore the fields that it does not know, even if there are no others.
	r := objectOf(v)
	if r == nil || r["resourcespans"] != nil && r.list("resourcespans") == nil {
		return Export{}, errors.New(`an OTLP request is an object with a list of "resourceSpans"`)
	}
	var s spans
	unusable, _ := errors.AsType[unknownRecords](s.addRequest(r)) // it has no other error
	return Export{s.all, int(unusable)}, nil
}

// Receive passes an export's new calls to store, oldest first. Exports of different scopes have nothing in common.
func (r *Receiver) Receive(scope string, export Export, store func([]event.Event) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	tree := newSpanTree(export.spans)
	fresh := slices.DeleteFunc(tree.calls(export.spans), func(s *span) bool { return r.stored(scope, tree, s) })
	slices.SortStableFunc(fresh, func(a, b *span) int { return a.start.Compare(b.start) })
	calls := make([]event.Event, len(fresh))
	for i, s := range fresh {
		// A trace stays in the run where it began, so that a span which is sent again is known.
		earlier, _ := r.runs.Get(received{scope, spanID{trace: s.trace}})
		calls[i] = *s.call
		calls[i].Run, calls[i].Agent = cmp.Or(s.conversation, earlier, tree.conversationOf(s), s.trace), s.agent
	}
	if err := store(calls); err != nil {
		return err
	}
	for i, s := range fresh {
		r.remember(scope, s, calls[i].Run)
	}
	for _, s := range export.spans {
		if s.conversation != "" {
			r.rememberRun(scope, s, s.conversation)
		}
	}
	return nil
}

func (r *Receiver) rememberRun(scope string, s *span, run string) {
	if s.trace != "" && len(s.trace) <= longestID {
		r.runs.ContainsOrAdd(received{scope, spanID{trace: s.trace}}, run)
	}
}

func (r *Receiver) remember(scope string, s *span, run string) {
	r.rememberRun(scope, s, run)
	if s.id == "" || max(len(s.trace), len(s.id), len(s.parent), len(s.call.Tool)) > longestID {
		return
	}
	r.bySpan.Add(received{scope, spanID{s.trace, s.id}}, summarise(s))
	if s.parent != "" {
		r.byParent.Add(received{scope, spanID{s.trace, s.parent}}, summarise(s))
	}
}

func summarise(s *span) storedCall {
	c := storedCall{span: s.id, tool: s.call.Tool, served: s.served}
	if s.call.Args != nil {
		c.args = blake3.Sum256(jsonv.Encode(s.call.Args))
	}
	return c
}

// stored reports whether an earlier export had a span of the same call, just within s or just around it.
// If only s has the arguments, it is stored too, or no rule would see them.
func (r *Receiver) stored(scope string, tree *spanTree, s *span) bool {
	own := summarise(s)
	covers := func(earlier, outer, inner storedCall) bool {
		none := [32]byte{}
		agree := own.args == none || own.args == earlier.args || inner.served && earlier.args != none
		return earlier.span != s.id && namesAgree(outer.tool, inner.tool) && agree
	}
	if outer, found := r.bySpan.Get(received{scope, spanID{s.trace, s.parent}}); found && covers(outer, outer, own) {
		return true
	}
	for _, id := range append(tree.merged[s], s.id) {
		if inner, found := r.byParent.Get(received{scope, spanID{s.trace, id}}); found && covers(inner, own, inner) {
			return true
		}
	}
	return false
}
