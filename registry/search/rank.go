package search

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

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
