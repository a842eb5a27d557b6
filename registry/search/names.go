package search

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore"
)

// findWidely also finds a capsule by its CID, and by a part of a tool's name in any letter case.
func (m Memory) findWidely(ctx context.Context, x *index, q Query) ([]Hit, error) {
	if cid := strings.TrimSpace(q.Text); isCID(cid) && q.Error == "" {
		return m.findCID(ctx, cid, q)
	}
	hits, err := m.find(ctx, x, q)
	if err != nil || q.Event != nil {
		return hits, err
	}
	part := q.Tool
	if part == "" && len(hits) == 0 && q.Error == "" {
		part, q.Text = strings.TrimSpace(q.Text), ""
	}
	tools, err := x.toolsLike(ctx, part)
	if err != nil || q.Tool != "" && slices.Contains(tools, q.Tool) {
		return hits, err
	}

	limit := cmp.Or(q.Limit, DefaultLimit)
	var near []Hit
	for _, tool := range tools[:min(len(tools), maxNearTools)] {
		q.Tool = tool
		found, err := m.find(ctx, x, q)
		if err != nil {
			return nil, err
		}
		// Those that look at every tool have nothing to do with the name.
		near = append(near, slices.DeleteFunc(found, func(h Hit) bool { return !hasPart(part, h.Scope.Tool...) })...)
		if len(near) >= limit {
			break
		}
	}
	distinct := []Hit{}
	for _, h := range append(near, hits...) {
		if len(distinct) < limit && !slices.ContainsFunc(distinct, func(o Hit) bool { return o.CID == h.CID && o.Rule == h.Rule }) {
			distinct = append(distinct, h)
		}
	}
	return distinct, nil
}

// maxNearTools is how many names are searched for in place of a part of one.
const maxNearTools = 16

func hasPart(part string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(name), strings.ToLower(part)) })
}

// isCID goes by the start that all capsules' CIDs share.
func isCID(text string) bool {
	return strings.HasPrefix(strings.ToLower(text), "bafkr4i") && !strings.Contains(text, " ")
}

func (m Memory) findCID(ctx context.Context, cid string, q Query) ([]Hit, error) {
	aliases, err := statecore.Read(ctx, m.Store, statecore.View.Aliases)
	if err != nil {
		return nil, err
	}
	hit, ok, err := m.examine(ctx, cid, q, aliases)
	if ok {
		return []Hit{hit}, err
	}
	if errors.Is(err, statecore.ErrNotFound) {
		err = nil
	}
	return []Hit{}, err
}

// toolsLike returns the names in capsules' scopes that have a part. A glob stands as its start.
func (x *index) toolsLike(ctx context.Context, part string) (names []string, _ error) {
	if part == "" {
		return nil, nil
	}
	tx, err := x.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }() // the table is not kept
	if _, err := tx.Exec(`CREATE VIRTUAL TABLE temp.terms USING fts5vocab(main, words, col)`); err != nil {
		return nil, err
	}
	// A key is a letter and then hex, whose first digit is 2 to 7 for ASCII, and c to f beyond it.
	for _, span := range [][2]string{{"n2", "n8"}, {"nc", "ng"}, {"g2", "g8"}, {"gc", "gg"}} {
		var keys string
		err := tx.QueryRow(`SELECT coalesce(group_concat(term, ' '), '') FROM temp.terms WHERE term >= ? AND term < ? AND col = 'keys'`,
			span[0], span[1]).Scan(&keys)
		if err != nil {
			return nil, err
		}
		for key := range strings.FieldsSeq(keys) {
			if name, err := hex.DecodeString(key[1 : len(key)-1]); err == nil && hasPart(part, string(name)) {
				names = append(names, string(name))
			}
		}
	}
	return names, nil
}
