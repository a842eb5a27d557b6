package formats

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

type spanID struct{ trace, id string }

// A spanTree relates the spans that have been read together.
type spanTree struct {
	byID          map[spanID]*span
	conversations map[string]string // by trace
	hasTools      map[string]bool   // by trace
	clients       map[string]*span  // by call id
	// merged holds the ids of a call's inner spans, by its outermost.
	merged map[*span][]string
}

// maxAncestors is more than any trace has, and ends the search in one that loops.
const maxAncestors = 64

func newSpanTree(all []*span) *spanTree {
	tree := &spanTree{
		byID: map[spanID]*span{}, conversations: map[string]string{}, hasTools: map[string]bool{},
		clients: map[string]*span{}, merged: map[*span][]string{},
	}
	for _, s := range all {
		if known := tree.byID[spanID{s.trace, s.id}]; s.id != "" && (known == nil || known.call == nil && s.call != nil) {
			tree.byID[spanID{s.trace, s.id}] = s
		}
		if s.call != nil && !s.served && s.call.CallID != "" && !tree.repeated(s) {
			tree.clients[s.call.CallID] = s
		}
		if s.trace != "" {
			tree.conversations[s.trace] = cmp.Or(tree.conversations[s.trace], s.conversation)
		}
		tree.hasTools[s.trace] = tree.hasTools[s.trace] || s.call != nil
	}
	return tree
}

// upwards yields a span, then its ancestors.
func (tree *spanTree) upwards(s *span) iter.Seq[*span] {
	return func(yield func(*span) bool) {
		for n := 0; s != nil && n < maxAncestors && yield(s); n++ {
			s = tree.byID[spanID{s.trace, s.parent}]
		}
	}
}

// conversationOf returns the nearest that is named, or "".
func (tree *spanTree) conversationOf(s *span) string {
	for above := range tree.upwards(s) {
		if above.conversation != "" {
			return above.conversation
		}
	}
	return tree.conversations[s.trace]
}

// repeated reports whether a span is a second copy of another.
func (tree *spanTree) repeated(s *span) bool {
	return s.id != "" && tree.byID[spanID{s.trace, s.id}] != s
}

// caller returns the outermost span of the call that s is of, which may be s. A framework, an
// MCP client and its server may each write one.
func (tree *spanTree) caller(s *span) *span {
	outer := s
	for above := range tree.upwards(s) {
		if above.thinks || above.call != nil && !sameCall(above.call, s.call, s.served) {
			break
		}
		if above.call != nil {
			outer = above
		}
	}
	// Where the trace's context did not reach a server, the model's id for the call may have.
	if client := tree.clients[s.call.CallID]; outer == s && s.served && client != nil && namesAgree(client.call.Tool, s.call.Tool) {
		return client
	}
	return outer
}

// sameCall compares a call with one that was made within it. A client may recast what it sends to a server.
func sameCall(outer, inner *event.Event, served bool) bool {
	if !namesAgree(outer.Tool, inner.Tool) {
		return false
	}
	return served || outer.Args == nil || inner.Args == nil || jsonv.Equal(outer.Args, inner.Args)
}

// namesAgree allows for a client that puts the server's name before the tool's.
func namesAgree(outer, inner string) bool {
	prefix, found := strings.CutSuffix(outer, inner)
	return found && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "_-./:"))
}

// calls returns a span for each call, with all that any of its spans knows.
func (tree *spanTree) calls(all []*span) (calls []*span) {
	for _, s := range all {
		if s.call == nil || tree.repeated(s) {
			continue
		}
		outer := tree.caller(s)
		if outer == s || tree.caller(outer) != outer {
			calls = append(calls, s)
			continue
		}
		tree.merged[outer] = append(tree.merged[outer], s.id)
		if outer.call.Args == nil {
			outer.call.Args = s.call.Args
		}
		if outer.call.Result == nil && outer.call.Error == "" {
			outer.call.Result, outer.call.Returned, outer.call.Error = s.call.Result, s.call.Returned, s.call.Error
		}
	}
	return calls
}

// runsOf sorts spans into runs, and by time, because a span is exported when it ends.
func runsOf(all []*span) []event.Run {
	tree := newSpanTree(all)
	var runs sessions
	add := func(s *span, e event.Event) {
		e.Run, e.Agent = cmp.Or(tree.conversationOf(s), s.trace), s.agent
		t := runs.named(e.Run)
		t.events = append(t.events, e)
	}
	asked := map[spanID]bool{} // a model's answer may be in the spans of two libraries
	for _, s := range all {
		runs.named(cmp.Or(tree.conversationOf(s), s.trace)) // so that runs keep the file's order
		if s.prompt != "" {
			add(s, event.Event{Op: event.Message, Role: "user", Text: s.prompt, Time: s.start}.Abridged())
		}
		// Where tools write no spans, what the model asked for is all that is known of them.
		for _, e := range s.asked {
			if key := (spanID{s.trace, e.CallID}); !tree.hasTools[s.trace] && !asked[key] && !tree.repeated(s) {
				asked[key] = e.CallID != ""
				add(s, e)
			}
		}
	}
	for _, s := range tree.calls(all) {
		add(s, *s.call)
	}
	for _, t := range runs.order {
		slices.SortStableFunc(t.events, func(a, b event.Event) int { return a.Time.Compare(b.Time) })
	}
	return runs.finish()
}
