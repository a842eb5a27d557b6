package snapstore

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/internal/vault"
)

func noneErased(int64) bool { return false }

// erasedIn returns a test for a namespace's entries, which outlasts the view.
func (r Reader) erasedIn(ns string) (func(seq int64) bool, error) {
	spans, err := r.db.ErasedSpans(ns)
	return func(seq int64) bool {
		i, _ := slices.BinarySearchFunc(spans, seq, func(s chain.Span, seq int64) int { return cmp.Compare(s[1], seq) })
		return i < len(spans) && spans[i][0] <= seq
	}, err
}

// Purge takes out of the vault what has been erased since it last did.
// A damaged part goes too, as nobody can say what is in it.
func (s *Store) Purge(ctx context.Context) error {
	purged, err := ledger.Read(ctx, s.db, ledger.Reader.Purged)
	if err != nil {
		return err
	}
	erasures, err := ledger.Read(ctx, s.db, ledger.Reader.CountErasures)
	if err != nil || erasures == purged {
		return err
	}
	s.parts.Lock()
	defer s.parts.Unlock()
	if parts, err := s.vault.Files.List(Parts); len(parts) == 0 {
		return err
	}
	var damaged []snapshot.Damage
	whole, keep := map[string]bool{}, map[string]bool{}
	err = s.eachRoot(ctx, func(root ledger.Root, reader *vault.Reader) error {
		reader.Purge = true
		err := reader.Walk(ctx, root.Name, whole, func(name string, _ []byte) error {
			keep[name] = true
			return nil
		})
		for _, d := range reader.Damaged {
			damaged = append(damaged, snapshot.Damage{Part: d.Part, Reason: "it was damaged, and is gone until a mirror heals it"})
		}
		return pastDamage(ctx, err)
	})
	if err != nil {
		return err
	}
	if err := s.vault.Sweep(keep); err != nil {
		return err
	}
	if len(damaged) > 0 {
		if err := s.reportDamage(ctx, "snapshot", "an erasure met damage in the snapshots", nil, damaged); err != nil {
			return err
		}
	}
	return s.db.Update(ctx, func(w ledger.Writer) error { return w.SetPurged(erasures) })
}

// HandoversMatching returns the entries of the hand-overs whose text matches, in one namespace or in all.
func (s *Store) HandoversMatching(r ledger.Reader, ns string, matches func([]byte) bool) (found []ledger.Ref, _ error) {
	s.parts.RLock()
	defer s.parts.RUnlock()
	roots, err := r.Roots()
	if err != nil {
		return nil, err
	}
	reader := &vault.Reader{Vault: s.vault}
	matched := map[string]bool{}
	for _, root := range roots {
		if root.KeptBy.Namespace == ledger.NodeNamespace || ns != "" && root.Namespace != ns {
			continue
		}
		if _, known := matched[root.Name]; !known {
			data, err := reader.Bytes(context.Background(), root.Name)
			if err != nil && !errors.Is(err, snapshot.ErrDamaged) {
				return nil, err
			}
			matched[root.Name] = matches(data)
		}
		if matched[root.Name] {
			found = append(found, root.KeptBy)
		}
	}
	return found, nil
}
