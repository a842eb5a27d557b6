package search

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro/catalogue"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// BuiltIn is the status of a hit that is an entry of the catalogue, and no capsule.
const BuiltIn = "built-in"

// Catalogue searches the built-in entries alone, and needs no node.
func Catalogue(ctx context.Context, q Query, aliases []rules.Alias) ([]Hit, error) {
	entries := catalogue.Entries(starter.Packs()...)
	ranked, err := rankEntries(ctx, q.terms())
	if err != nil {
		return nil, err
	}

	hits := []Hit{}
	add := func(e catalogue.Entry, matches bool) {
		if !slices.ContainsFunc(hits, func(h Hit) bool { return h.Rule == e.Rule.Name }) {
			hits = append(hits, Hit{
				Pack: e.Pack, Title: e.Description, Status: BuiltIn,
				Scope: e.Rule.Match, Rule: e.Rule.Name, Message: e.Rule.Message, Matches: matches,
			})
		}
	}
	for _, e := range entries {
		if q.Event != nil && breaksProgram(*q.Event, e.Program, aliases) {
			add(e, true)
		}
	}
	// Most entries look at every call, so an example says nothing of those that it does not break.
	for _, i := range ranked {
		if q.Event == nil && (q.Tool == "" || rules.NewSet(aliases, entries[i].Program).InScope(q.subject().Op, q.Tool)) {
			add(entries[i], false)
		}
	}
	return hits[:min(len(hits), cmp.Or(q.Limit, DefaultLimit))], nil
}

// rankEntries returns the positions of those that have all the terms or, of three and more, all but one.
func rankEntries(ctx context.Context, terms []string) (positions []int, _ error) {
	if len(terms) == 0 {
		return nil, nil
	}
	db, err := entryIndex()
	if err != nil {
		return nil, err
	}
	expressions := []string{inText(" AND ", terms)}
	if len(terms) > 2 {
		var nearly []string
		for i := range terms {
			nearly = append(nearly, "("+inText(" AND ", slices.Delete(slices.Clone(terms), i, i+1))+")")
		}
		expressions = append(expressions, strings.Join(nearly, " OR "))
	}
	for _, expression := range expressions {
		var listed string
		err := db.QueryRowContext(ctx, `SELECT json_group_array(rowid) FROM
			(SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words, 10, 3, 1, 2, 1, 0))`, expression).Scan(&listed)
		if err != nil {
			return nil, err
		}
		var more []int
		if err := jsonv.Unmarshal([]byte(listed), &more); err != nil {
			return nil, err
		}
		positions = append(positions, more...)
	}
	return positions, nil
}

// entryIndex has the same tables as the index of capsules, in memory.
var entryIndex = sync.OnceValues(func() (*sql.DB, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // each would have a database of its own
	if _, err := db.Exec(tables); err != nil {
		return nil, err
	}
	for i, e := range catalogue.Entries(starter.Packs()...) {
		var stories []string
		for _, x := range e.Examples {
			if x.Failing {
				stories = append(stories, x.Name)
			}
		}
		_, err := db.Exec(`INSERT INTO words (rowid, title, advice, tools, errors, rule, keys) VALUES (?, ?, ?, ?, ?, ?, '')`, i,
			column(e.Description, e.Rule.Name), column(e.Rule.Message), e.Pack, column(stories...),
			column(e.Rule.When, string(jsonv.Encode(e.Rule.Params))))
		if err != nil {
			return nil, err
		}
	}
	return db, nil
})
