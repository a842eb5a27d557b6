package statecore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// Limits on an erasure.
const (
	// MaxErasedText is the longest text to search for, in bytes.
	MaxErasedText = 64 << 10
	minErasedText = 4
	maxErasedSeqs = 100_000
	spansInEntry  = 10_000 // more take another entry
)

// An Erasure asks for payloads to be removed for good. It has one of Seqs, Run,
// Object and Containing, and of all this only the reason is recorded.
type Erasure struct {
	// Namespace is by default the one that has the Run, all for Containing, and
	// else [DefaultNamespace].
	Namespace  string  `json:"ns,omitempty"`
	Seqs       []int64 `json:"seqs,omitempty"`
	Run        string  `json:"run,omitempty"`
	Object     string  `json:"object,omitempty"`
	Containing string  `json:"containing,omitempty"`
	Reason     string  `json:"reason,omitempty"`
	DryRun     bool    `json:"dry_run,omitempty"`

	// byAge is set for retention, which has nothing against an object's later versions.
	byAge bool
}

func (e *Erasure) validate() error {
	var fault string
	searching := e.Containing != ""
	switch {
	case ledger.Bit(len(e.Seqs) > 0)+ledger.Bit(e.Run != "")+ledger.Bit(e.Object != "")+ledger.Bit(searching) != 1:
		fault = "say what to erase by exactly one of entry numbers, a run, an object and a text"
	case len(e.Seqs) > maxErasedSeqs:
		fault = fmt.Sprintf("an erasure names at most %d entries", maxErasedSeqs)
	case searching && (len(e.Containing) < minErasedText || len(e.Containing) > MaxErasedText):
		fault = fmt.Sprintf("the text must have %d to %d bytes", minErasedText, MaxErasedText)
	case strings.TrimSpace(e.Reason) == "" && !e.DryRun || utf8.RuneCountInString(e.Reason) > ledger.MaxReason:
		fault = fmt.Sprintf("an erasure needs a reason, of at most %d characters", ledger.MaxReason)
	case searching && strings.Contains(e.Reason, e.Containing):
		fault = "the reason is kept for good, so it must not have the text"
	default:
		return nil
	}
	return ledger.Invalid("%s", fault)
}

// Erased says which payloads went or, in a dry run, would go.
type Erased struct {
	Count      int64      `json:"count"`
	Namespaces []ErasedIn `json:"namespaces"`
	// Objects counts those that lost their latest version, and so are gone.
	Objects int64 `json:"objects"`
	// Kept are the entries that have the text and cannot be erased, and why.
	Kept   []Break `json:"kept,omitempty"`
	DryRun bool    `json:"dry_run,omitempty"`
}

// ErasedIn is one namespace's part of an erasure, as pairs of a first and a last entry.
type ErasedIn struct {
	Namespace string     `json:"ns"`
	Spans     [][2]int64 `json:"erased"`
}

// Erase removes payloads, with their salts and their rows in every table, and
// records which. The chain still verifies. On return, the bytes are in no file
// of the store.
func (s *Store) Erase(ctx context.Context, e Erasure) (Erased, error) {
	if err := e.validate(); err != nil {
		return Erased{}, err
	}
	return s.erase(ctx, e, func(v View) (selection, error) { return v.choose(e) })
}

func (s *Store) erase(ctx context.Context, e Erasure, choose func(View) (selection, error)) (Erased, error) {
	erased, err := s.dropPayloads(ctx, e, choose)
	if e.DryRun {
		return erased, err
	}
	// Even if this one found nothing or failed, an earlier one may have been cut short.
	return erased, errors.Join(err, s.Scrub(ctx))
}

// Scrub finishes an erasure that was cut short, if there is one.
func (s *Store) Scrub(ctx context.Context) error {
	if err := errors.Join(s.snapshots.Purge(ctx), s.db.Scrub(ctx)); err != nil {
		return fmt.Errorf("erased bytes are still in the files (%w); a running node keeps trying, or else erase again", err)
	}
	return nil
}

// dropPayloads searches beside the gate, and holds it up only to change the tables.
func (s *Store) dropPayloads(ctx context.Context, e Erasure, choose func(View) (selection, error)) (Erased, error) {
	// A batch of shadow rules or monitors under way would write about what is being erased.
	s.shadowing.Lock()
	defer s.shadowing.Unlock()
	chosen, err := Read(ctx, s, choose)
	if err != nil || len(chosen) == 0 {
		return Erased{Namespaces: []ErasedIn{}, DryRun: e.DryRun}, err
	}
	if e.DryRun {
		return Read(ctx, s, func(v View) (Erased, error) { return v.eachPlan(e, chosen, func(string, plan) error { return nil }) })
	}
	s.shadowTrails = newTrailCache()
	erased, err := write(ctx, s, func(tx *Tx) (Erased, error) {
		return tx.eachPlan(e, chosen, func(ns string, p plan) error { return tx.erase(ns, p, e) })
	})
	if err != nil {
		return Erased{}, err
	}
	return erased, nil
}

// eachPlan calls apply for each namespace that has something to erase, and sums the plans up.
func (v View) eachPlan(e Erasure, chosen selection, apply func(ns string, p plan) error) (Erased, error) {
	erased := Erased{Namespaces: []ErasedIn{}, DryRun: e.DryRun}
	for _, ns := range jsonv.Keys(chosen) {
		p, err := v.plan(ns, chosen[ns])
		if err != nil {
			return Erased{}, err
		}
		if len(e.Seqs) > 0 && len(p.kept) > 0 {
			return Erased{}, ledger.Invalid("entry %d of namespace %q cannot be erased: %s", p.kept[0].Seq, ns, p.kept[0].Reason)
		}
		erased.Kept = append(erased.Kept, p.kept...)
		if len(p.seqs) == 0 {
			continue
		}
		erased.Count += int64(len(p.seqs))
		erased.Objects += p.objects
		erased.Namespaces = append(erased.Namespaces, ErasedIn{ns, p.spans()})
		if err := apply(ns, p); err != nil {
			return Erased{}, err
		}
	}
	return erased, nil
}

func (tx *Tx) erase(ns string, p plan, e Erasure) error {
	tx.store.trails = newTrailCache()
	tx.store.objects.dropAll(tx.w.Batch())
	var until time.Time
	if !e.byAge {
		until = tx.db.Now()
	}
	if err := tx.leaveTombstones(ns, p.seqs, until); err != nil {
		return err
	}
	for spans := range slices.Chunk(p.spans(), spansInEntry) {
		if err := tx.append(ns, chain.KindErasure, &ledger.Erasure{Reason: e.Reason, Erased: spans, Objects: p.objects}); err != nil {
			return err
		}
		p.objects = 0 // the first entry has counted them
	}
	return tx.w.Erase(ns, p.seqs)
}

// A plan is what an erasure does in one namespace.
type plan struct {
	seqs    []int64 // in order
	kept    []Break
	objects int64
}

func (p plan) spans() (spans chain.Spans) {
	for _, seq := range p.seqs {
		spans = spans.With(seq)
	}
	return spans
}

func (v View) plan(ns string, chosen []int64) (p plan, _ error) {
	entries, err := v.db.Unerased(ns, chosen)
	if err != nil {
		return p, err
	}
	for _, e := range entries {
		switch {
		case e.IsErasure:
			p.kept = append(p.kept, Break{ns, e.Seq, "it is an erasure, without which the chain would not verify"})
		case e.InForce:
			p.kept = append(p.kept, Break{ns, e.Seq, "it is in force; first remove or replace the rule or setting that it holds"})
		default:
			p.seqs = append(p.seqs, e.Seq)
		}
	}
	for known := 0; known < len(p.seqs); {
		known = len(p.seqs)
		more, err := v.db.Entangled(ns, p.seqs)
		if err != nil {
			return p, err
		}
		p.seqs = append(p.seqs, more...)
		slices.Sort(p.seqs)
		p.seqs = slices.Compact(p.seqs)
	}
	p.objects, err = v.db.CountCurrent(ns, p.seqs)
	return p, err
}
