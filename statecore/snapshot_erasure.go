package statecore

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/internal/vault"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

func noneErased(int64) bool { return false }

// erasedSpans returns, in order, what a namespace's erasures name.
func (v View) erasedSpans(ns string) (spans chain.Spans, _ error) {
	var seq int64
	var payload []byte
	for err := range ledger.Rows(v.reader, `SELECT seq, payload FROM entries INDEXED BY erasures WHERE ns = ? AND kind = 'erasure'`, []any{ns}, &seq, &payload) {
		var p erasurePayload
		if err = cmp.Or(err, decode(ns, seq, payload, &p)); err != nil {
			return nil, err
		}
		spans = append(spans, p.Erased...)
	}
	slices.SortFunc(spans, func(a, b chain.Span) int { return cmp.Compare(a[0], b[0]) })
	return spans, nil
}

// erasedIn returns a test for a namespace's entries, which outlasts the view.
func (v View) erasedIn(ns string) (func(seq int64) bool, error) {
	spans, err := v.erasedSpans(ns)
	return func(seq int64) bool {
		i, _ := slices.BinarySearchFunc(spans, seq, func(s chain.Span, seq int64) int { return cmp.Compare(s[1], seq) })
		return i < len(spans) && spans[i][0] <= seq
	}, err
}

// purgeSnapshots takes out of the vault what has been erased since it last did.
// A damaged part goes too, as nobody can say what is in it.
func (s *Store) purgeSnapshots(ctx context.Context) error {
	var erasures, purged int64
	err := s.View(ctx, func(v View) error {
		_, err := ledger.Get(v.reader, `SELECT count(*), coalesce((SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'purged'), 0)
			FROM entries INDEXED BY erasures WHERE kind = 'erasure'`, nil, &erasures, &purged)
		return err
	})
	if err != nil || erasures == purged {
		return err
	}
	s.keeper.parts.Lock()
	defer s.keeper.parts.Unlock()
	if _, err := os.Stat(string(s.vault())); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	var damaged []snapshot.Damage
	whole, keep := map[string]bool{}, map[string]bool{}
	err = s.eachRoot(ctx, func(r root, reader *vault.Reader) error {
		reader.Purge = true
		err := reader.Walk(ctx, r.name, whole, func(name string, _ []byte) error {
			keep[name] = true
			return nil
		})
		for _, d := range reader.Damaged {
			damaged = append(damaged, snapshot.Damage{Part: d.Part, Reason: "it was damaged, and is gone until a mirror heals it"})
		}
		if errors.Is(err, snapshot.ErrDamaged) {
			return ctx.Err()
		}
		return err
	})
	if err == nil {
		err = s.vault().Sweep(keep)
	}
	if err == nil && len(damaged) > 0 {
		err = s.reportDamage(ctx, "snapshot", "an erasure met damage in the snapshots", nil, damaged)
	}
	if err != nil {
		return err
	}
	return s.Update(ctx, func(tx *Tx) error { return tx.tx.Exec(`REPLACE INTO meta VALUES ('purged', ?)`, erasures) })
}

// chooseHandovers adds the entries of those that match, in one namespace or in all.
func (v View) chooseHandovers(chosen selection, ns string, matches func([]byte) bool) error {
	v.store.keeper.parts.RLock()
	defer v.store.keeper.parts.RUnlock()
	reader, matched := &vault.Reader{Vault: v.store.vault()}, map[string]bool{}
	var r root
	for err := range ledger.Rows(v.reader, `SELECT ns, seq, root FROM handovers WHERE ?1 IN ('', ns) AND root != ''`, []any{ns}, &r.in, &r.seq, &r.name) {
		if _, known := matched[r.name]; err == nil && !known {
			var data []byte
			data, err = reader.Bytes(context.Background(), r.name)
			matched[r.name] = matches(data)
		}
		if err != nil && !errors.Is(err, snapshot.ErrDamaged) {
			return err
		} else if matched[r.name] {
			chosen[r.in] = append(chosen[r.in], r.seq)
		}
	}
	return nil
}
