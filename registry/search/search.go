// Package search finds capsules, and entries of the built-in catalogue, by text, tool, error message or an example
// event. Its full-text index is a file of its own, which follows the registry
// and can be thrown away. The index only proposes: each hit is read from the registry.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	DefaultLimit = 10
	maxLimit     = 100
	maxText      = 64 << 10 // bytes in each part of a query
	maxExamined  = 500      // candidates read from the registry
	// indexTime is how long one search spends on indexing, so that the store is never held for long.
	indexTime = 400 * time.Millisecond
)

// A Query needs at least one of Text, Error, Tool and Event.
type Query struct {
	Text  string `json:"text,omitempty"`
	Error string `json:"error,omitempty"`
	// Tool keeps only the capsules whose rule looks at that tool or, if none names it, at one whose name has it as a part.
	Tool string `json:"tool,omitempty"`
	// Event does the same for its own subject, and puts first those whose rule it breaks.
	Event *event.Event `json:"event,omitempty"`
	// Vouched keeps only the capsules whose text may be shown to a model.
	Vouched bool `json:"vouched,omitempty"`
	Limit   int  `json:"limit,omitempty"`
}

func (q Query) Check() error {
	switch {
	case q.Text+q.Error+q.Tool == "" && q.Event == nil:
		return errors.New("give some text, a tool, an error message or an example event to search for")
	case max(len(q.Text), len(q.Error), len(q.Tool)) > maxText:
		return fmt.Errorf("the text, the error and the tool may each have %d KiB", maxText>>10)
	case q.Limit < 0 || q.Limit > maxLimit:
		return fmt.Errorf("the limit must be from 1 to %d", maxLimit)
	case q.Tool != "" && q.Event != nil && q.Event.Tool != q.Tool:
		return errors.New("the example event is not a call of that tool")
	}
	return nil
}

// subject returns the event that a capsule's scope must cover, or nil.
func (q Query) subject() *event.Event {
	if q.Event == nil && q.Tool != "" {
		return &event.Event{Op: event.Call, Tool: q.Tool}
	}
	return q.Event
}

type Hit struct {
	CID       string          `json:"cid"`
	Title     string          `json:"title"`
	Status    registry.Status `json:"status"`
	Verdict   capsule.Verdict `json:"verdict"`
	Publisher capsule.ID      `json:"publisher"`
	Scope     rules.Match     `json:"scope"`
	Rule      string          `json:"rule"`
	Message   string          `json:"message"` // what to do instead
	// Pack is set for an entry of the catalogue, which has no CID, verdict or publisher.
	Pack string `json:"pack,omitempty"`
	// Matches is set if the example event, standing alone, is this failure.
	Matches bool `json:"matches,omitempty"`
}

// Found is the hits, best first, or else word that the index is Behind: ask again, and it goes on.
type Found struct {
	Hits   []Hit `json:"hits"`
	Behind bool  `json:"behind,omitempty"`
}

// A Memory is a node's capsules. Their index lies beside the store.
type Memory struct {
	Store    *statecore.Store
	Registry *registry.Registry
}

// Search brings the index up to date, and asks it. It is safe for concurrent use.
func (m Memory) Search(ctx context.Context, q Query) (found Found, err error) {
	if err := q.Check(); err != nil {
		return found, fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	err = withIndex(ctx, m.Store.Dir(), func(x *index) error {
		found.Behind, err = m.follow(ctx, x, time.Now().Add(indexTime))
		if err == nil && !found.Behind {
			found.Hits, err = m.findWidely(ctx, x, q)
		}
		return err
	})
	return found, err
}

func (m Memory) find(ctx context.Context, x *index, q Query) ([]Hit, error) {
	aliases, err := statecore.Read(ctx, m.Store, statecore.View.Aliases)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(q.Limit, DefaultLimit)
	wanted := limit
	if q.Event != nil {
		wanted = maxLimit // the one that it breaks may share no word with it
	}
	hits, seen := []Hit{}, map[string]bool{}
	for cid, err := range x.candidates(ctx, q, aliases) {
		if err != nil {
			return nil, err
		}
		if seen[cid] {
			continue
		}
		seen[cid] = true
		hit, ok, err := m.examine(ctx, cid, q, aliases)
		if err != nil {
			return nil, err
		}
		if ok {
			hits = append(hits, hit)
		}
		if len(hits) == wanted || len(seen) == maxExamined {
			break
		}
	}
	builtIn, err := Catalogue(ctx, q, aliases)
	if err != nil {
		return nil, err
	}
	hits = append(hits, builtIn...)
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(hits, func(a, b Hit) int { return rank[a.Matches] - rank[b.Matches] })
	return hits[:min(len(hits), limit)], nil
}

func (m Memory) examine(ctx context.Context, cid string, q Query, aliases []rules.Alias) (_ Hit, ok bool, _ error) {
	stored, err := m.Registry.Get(ctx, cid)
	if err != nil {
		return Hit{}, false, err
	}
	if e := q.subject(); e != nil && !covers(stored.Scope, e, aliases) {
		return Hit{}, false, nil
	}
	if q.Vouched {
		if vouched, err := m.Registry.Vouched(ctx, stored.Entry); !vouched || err != nil {
			return Hit{}, false, err
		}
	}
	c := contents(stored.Envelope)
	hit := Hit{
		CID: stored.CID, Title: stored.Title, Status: stored.Status, Verdict: stored.Verdict, Publisher: stored.Publisher,
		Scope: stored.Scope, Rule: c.Failure.Rule.Name, Message: advice(c),
	}
	if q.Event != nil {
		hit.Matches = breaks(*q.Event, c.Failure.Rule, aliases)
	}
	return hit, true, ctx.Err()
}

func covers(scope rules.Match, e *event.Event, aliases []rules.Alias) bool {
	p, err := rules.Compile(rules.Rule{Name: "scope", Match: scope, Action: rules.Watch})
	return err == nil && rules.NewSet(aliases, p).Covers(e)
}

func breaks(e event.Event, r rules.Rule, aliases []rules.Alias) bool {
	p, err := rules.Compile(r)
	return err == nil && breaksProgram(e, p, aliases)
}

func breaksProgram(e event.Event, p *rules.Program, aliases []rules.Alias) bool {
	return slices.ContainsFunc(repro.Play(rules.NewSet(aliases, p), []event.Event{e}), func(s repro.Step) bool {
		return slices.ContainsFunc(s.Decision.Hits, func(h rules.Hit) bool { return h.Err == nil })
	})
}

const (
	maxTerms = 32
	// maxRanked is how many matches of one expression are scored, newest first. It
	// keeps a word that most capsules have from costing more as they grow.
	maxRanked = 2000
)

// candidates yields CIDs, best first and not each once: those with all of the
// query's words, with any rare one, with any, and then the rest in scope.
func (x *index) candidates(ctx context.Context, q Query, aliases []rules.Alias) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		expressions, err := x.expressions(ctx, q, aliases)
		for _, expression := range expressions {
			var cids []string
			if cids, err = x.ranked(ctx, expression); err != nil {
				break
			}
			for _, cid := range cids {
				if !yield(cid, nil) {
					return
				}
			}
		}
		if err != nil {
			yield("", err)
		}
	}
}

func (x *index) expressions(ctx context.Context, q Query, aliases []rules.Alias) (all []string, _ error) {
	terms := q.terms()
	if len(terms) > 0 {
		all = append(all, inText(" AND ", terms))
	}
	if len(terms) > 1 {
		rare, err := x.rare(ctx, terms)
		if err != nil {
			return nil, err
		}
		if len(rare) > 0 && len(rare) < len(terms) {
			all = append(all, inText(" OR ", rare)+" AND "+inText(" OR ", terms))
		}
		all = append(all, inText(" OR ", terms))
	}
	if e := q.subject(); e != nil {
		exact, globs := scopeKeys(e, aliases)
		all = each(all, inKeys(slices.Concat(exact, globs)...))
		if q.Event != nil || q.Text+q.Error == "" {
			all = append(all, inKeys(exact...), inKeys(globs...))
		}
	}
	if q.Vouched {
		// Strangers' capsules cannot crowd out the first round. The second finds any that trust has reached since.
		all = append(each(all, inKeys(vouchedKey)), all...)
	}
	return all, nil
}

func each(expressions []string, and string) (narrowed []string) {
	for _, e := range expressions {
		narrowed = append(narrowed, e+" AND "+and)
	}
	return narrowed
}

// inText quotes each word. They are letters and digits, so nothing in a query is syntax.
func inText(operator string, words []string) string {
	return `(- keys : ("` + strings.Join(words, `"`+operator+`"`) + `"))`
}

func inKeys(keys ...string) string { return "(keys : (" + strings.Join(keys, " OR ") + "))" }

func (q Query) terms() []string {
	texts := []string{q.Text, withoutParticulars(q.Error)}
	if e := q.Event; e != nil {
		texts = append(texts, withoutParticulars(e.Error))
		for path, v := range jsonv.Walk([]any{e.Args, e.Body, e.Text}) {
			value, _ := v.(string)
			texts = append(texts, path.Key(), withoutParticulars(value))
			if len(texts) > 10*maxTerms {
				break
			}
		}
	}
	return distinctWords(maxTerms, texts...)
}

// withoutParticulars drops the ids, times and addresses in a message, and keeps codes such as 429.
func withoutParticulars(message string) string {
	const longestCode = 3
	return strings.Join(slices.DeleteFunc(slices.Collect(words(message[:min(len(message), maxText)])), func(word string) bool {
		return len(word) > longestCode && strings.ContainsFunc(word, unicode.IsDigit)
	}), " ")
}

func scopeKeys(e *event.Event, aliases []rules.Alias) (exact, globs []string) {
	names := []string{e.Subject()}
	if e.Op == event.Call {
		var table alias.Table
		for _, a := range aliases {
			if a.Kind == rules.ToolAlias {
				table.AddTool(a.Name, a.Local)
			}
		}
		names = table.Tool(e.Tool)
	}
	for _, name := range names {
		exact = append(exact, patternKey(name))
		globs = append(globs, globKeys(name)...)
	}
	slices.Sort(globs)
	return exact, slices.Compact(globs)
}

// rare returns the words that so few capsules have that all of those can be ranked.
func (x *index) rare(ctx context.Context, words []string) (rare []string, _ error) {
	share := maxRanked / len(words)
	for _, word := range words {
		var count int
		row := x.db.QueryRowContext(ctx, `SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)`,
			inText("", []string{word}), share+1)
		if err := row.Scan(&count); err != nil {
			return nil, err
		}
		if count <= share {
			rare = append(rare, word)
		}
	}
	return rare, nil
}

// ranked weighs the columns in their order: title, advice, tools, errors, rule, keys.
func (x *index) ranked(ctx context.Context, expression string) (cids []string, _ error) {
	rows, err := x.db.QueryContext(ctx, `SELECT cid FROM (
			SELECT rowid AS id, bm25(words, 8, 4, 6, 6, 1, 0) AS score FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?
		) JOIN capsules USING (id) ORDER BY score, id DESC LIMIT ?`, expression, maxRanked, maxExamined)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var cid string
		if err := rows.Scan(&cid); err != nil {
			return nil, err
		}
		cids = append(cids, cid)
	}
	return cids, rows.Err()
}
