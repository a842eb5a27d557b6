package statecore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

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
	s.shadowTrails.removeAll()
	erased, err := writeAndWait(ctx, s, func(tx *Tx) (Erased, error) {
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
	tx.store.trails.removeAll()
	tx.store.recent.removeAll()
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
	return tx.w.Erase(ns, p.seqs, !e.byAge)
}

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

// A selection is the entries that an erasure starts from, by namespace.
type selection map[string][]int64

func (v View) choose(e Erasure) (selection, error) {
	ns := cmp.Or(e.Namespace, DefaultNamespace)
	switch {
	case e.Containing != "":
		return v.chooseContaining(e.Namespace, e.Containing)
	case e.Run != "":
		return v.chooseRun(e.Namespace, e.Run)
	case e.Object != "":
		seqs, err := v.db.EntriesOfObject(ns, e.Object)
		if err == nil && len(seqs) == 0 {
			return nil, ledger.NotFound("object %.80q in namespace %.80q", e.Object, ns)
		}
		return selection{ns: seqs}, err
	}
	head, err := v.db.Head(ns)
	if err != nil {
		return nil, err
	}
	for _, seq := range e.Seqs {
		if seq < 1 || seq > head {
			return nil, ledger.NotFound("entry %d of namespace %.80q", seq, ns)
		}
	}
	return selection{ns: e.Seqs}, nil
}

func (v View) chooseRun(ns, run string) (selection, error) {
	ns, err := v.db.Locate(ns, run)
	if err != nil {
		return nil, err
	}
	own, err := v.db.EntriesOfRun(ns, run)
	if err != nil {
		return nil, err
	}
	notes, err := v.db.NotesOnRun(ns, run)
	return selection{ns: own, NodeNamespace: notes}, err
}

func (v View) chooseContaining(ns, text string) (selection, error) {
	if _, err := v.Checkpoint(ns); err != nil {
		return nil, err // a mistyped namespace must not look clean
	}
	wanted := spellings(text)
	matches := func(data []byte) bool {
		return slices.ContainsFunc(wanted, func(spelling []byte) bool { return bytes.Contains(data, spelling) })
	}
	entries, err := v.db.EntriesMatching(ns, matches)
	if err != nil {
		return nil, err
	}
	handovers, err := v.store.snapshots.HandoversMatching(v.db, ns, matches)
	chosen := selection{}
	for _, e := range slices.Concat(entries, handovers) {
		chosen[e.Namespace] = append(chosen[e.Namespace], e.Seq)
	}
	return chosen, err
}

// spellings returns text as it is, as in a JSON string, and as in JSON that is
// itself in a string, which is how many tools answer.
func spellings(text string) [][]byte {
	all := [][]byte{[]byte(text)}
	for range 2 {
		for _, spelling := range all {
			plain, _ := jsonv.Marshal(string(spelling)) // a string always encodes
			forHTML, _ := json.Marshal(string(spelling))
			for _, quoted := range [][]byte{plain, forHTML, jsonv.Encode(string(spelling))} {
				all = append(all, quoted[1:len(quoted)-1])
			}
		}
	}
	slices.SortFunc(all, bytes.Compare)
	return slices.CompactFunc(all, bytes.Equal)
}

// tombstones keep a second migration from bringing an erased object back. Each has the
// time up to which its versions are erased. It is found by a hash, so that the id is not kept.
const tombstones table.Of[time.Time] = "tombstone"

// migratedInto has the namespaces in which an erasure leaves those.
const migratedInto table.Of[bool] = "migrated-into"

func (v View) tombstoneKey(ns, id string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(v.db.ID()+"\x00"+ns+"\x00"+id)))
}

// ErasedUntil returns the time up to which an object's versions have been erased, and
// must not be brought in again. It is zero for any other object, and for one that was
// erased before [Tx.NoteMigration].
func (v View) ErasedUntil(ns, id string) (time.Time, error) {
	until, _, err := tombstones.Get(v, v.tombstoneKey(ns, id))
	return until, err
}

// NoteMigration says that a namespace takes in objects from elsewhere. From then on,
// an erasure there keeps what [View.ErasedUntil] needs.
func (tx *Tx) NoteMigration(ns string) error {
	if err := ledger.CheckNamespace(ns); err != nil {
		return err
	}
	if noted, err := migratedInto.Has(tx, ns); noted || err != nil {
		return err
	}
	return migratedInto.Set(tx, ns, true)
}

// leaveTombstones marks the objects that are about to lose their last version, as erased
// up to that version or up to a time, whichever is later.
func (tx *Tx) leaveTombstones(ns string, seqs []int64, atLeast time.Time) error {
	gone, err := tx.db.LastWrites(ns, seqs)
	if err != nil || len(gone) == 0 {
		return err
	}
	if migrated, err := tx.wasMigratedInto(ns); !migrated || err != nil {
		return err
	}
	if err := tx.NoteMigration(ns); err != nil {
		return err
	}
	for _, last := range gone {
		earlier, err := tx.ErasedUntil(ns, last.ID)
		if err != nil {
			return err
		}
		until := slices.MaxFunc([]time.Time{last.Time, earlier, atLeast}, time.Time.Compare)
		if err := tombstones.Set(tx, tx.tombstoneKey(ns, last.ID), until); err != nil {
			return err
		}
	}
	return nil
}

// wasMigratedInto also finds a migration by a release that did not note it. Such a
// version is older than its entry, while one from the gate is dated as it arrives.
func (v View) wasMigratedInto(ns string) (bool, error) {
	if noted, err := migratedInto.Has(v, ns); noted || err != nil {
		return noted, err
	}
	return v.db.HasBackdatedVersion(ns)
}
