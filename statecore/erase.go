package statecore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// Limits on an erasure.
const (
	// MaxErasedText is the longest text to search for, in bytes.
	MaxErasedText = 64 << 10
	minErasedText = 4
	maxErasedSeqs = 100_000
	maxReason     = 280    // characters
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
	switch searching := e.Containing != ""; {
	case flag(len(e.Seqs) > 0)+flag(e.Run != "")+flag(e.Object != "")+flag(searching) != 1:
		fault = "say what to erase by exactly one of entry numbers, a run, an object and a text"
	case len(e.Seqs) > maxErasedSeqs:
		fault = fmt.Sprintf("an erasure names at most %d entries", maxErasedSeqs)
	case searching && (len(e.Containing) < minErasedText || len(e.Containing) > MaxErasedText):
		fault = fmt.Sprintf("the text must have %d to %d bytes", minErasedText, MaxErasedText)
	case strings.TrimSpace(e.Reason) == "" && !e.DryRun || utf8.RuneCountInString(e.Reason) > maxReason:
		fault = fmt.Sprintf("an erasure needs a reason, of at most %d characters", maxReason)
	case searching && strings.Contains(e.Reason, e.Containing):
		fault = "the reason is kept for good, so it must not have the text"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInvalid, fault)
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

type erasurePayload struct {
	Reason  string      `json:"reason"`
	Erased  chain.Spans `json:"erased"`
	Objects int64       `json:"objects,omitempty"`
}

func (*erasurePayload) rows(int64) []row { return nil }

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
	erased, err := s.strike(ctx, e, choose)
	if e.DryRun {
		return erased, err
	}
	// Even if this one found nothing, an earlier one may have been cut short.
	return erased, cmp.Or(s.Scrub(ctx), err)
}

// Scrub finishes an erasure that was cut short, if there is one.
func (s *Store) Scrub(ctx context.Context) error {
	if err := cmp.Or(s.purgeSnapshots(ctx), s.db.Scrub(ctx)); err != nil {
		return fmt.Errorf("erased bytes are still in the files (%w); a running node keeps trying, or else erase again", err)
	}
	return nil
}

// strike searches beside the gate, and holds it up only to change the tables.
func (s *Store) strike(ctx context.Context, e Erasure, choose func(View) (selection, error)) (Erased, error) {
	// A batch of shadow rules or monitors under way would write about what is being erased.
	s.shadowing.Lock()
	defer s.shadowing.Unlock()
	erased := Erased{Namespaces: []ErasedIn{}, DryRun: e.DryRun}
	chosen, err := Read(ctx, s, choose)
	if err != nil || len(chosen) == 0 {
		return erased, err
	}
	each := func(v View, apply func(ns string, p plan) error) error {
		for _, ns := range jsonv.Keys(chosen) {
			p, err := v.plan(ns, chosen[ns])
			if err == nil && len(e.Seqs) > 0 && len(p.kept) > 0 {
				err = fmt.Errorf("%w: entry %d of namespace %q cannot be erased: %s", ErrInvalid, p.kept[0].Seq, ns, p.kept[0].Reason)
			}
			erased.Kept = append(erased.Kept, p.kept...)
			if err == nil && len(p.seqs) > 0 {
				erased.Count, erased.Objects = erased.Count+int64(len(p.seqs)), erased.Objects+p.objects
				erased.Namespaces = append(erased.Namespaces, ErasedIn{ns, p.spans()})
				err = apply(ns, p)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if e.DryRun {
		err = s.View(ctx, func(v View) error { return each(v, func(string, plan) error { return nil }) })
	} else {
		s.shadowTrails = newTrailCache()
		err = s.Update(ctx, func(tx *Tx) error {
			return each(tx.View, func(ns string, p plan) error { return tx.erase(ns, p, e) })
		})
	}
	if err != nil {
		return Erased{}, err
	}
	return erased, nil
}

func (tx *Tx) erase(ns string, p plan, e Erasure) error {
	tx.store.trails = newTrailCache()
	tx.store.objects.dropAll(tx.tx.Batch())
	seqs := jsonList(p.seqs)
	var until time.Time
	if !e.byAge {
		until = tx.store.now().UTC()
	}
	if err := tx.leaveTombstones(ns, seqs, until); err != nil {
		return err
	}
	for derived := range derivedColumns {
		if err := tx.tx.Exec(`DELETE FROM `+derived+` WHERE ns = ?1 AND seq IN `+listed, ns, seqs); err != nil {
			return err
		}
	}
	for spans := range slices.Chunk(p.spans(), spansInEntry) {
		if _, err := tx.append(ns, chain.KindErasure, &erasurePayload{e.Reason, spans, p.objects}); err != nil {
			return err
		}
		p.objects = 0
	}
	return tx.tx.Erase(ns, seqs)
}

// listed is the entries of a [jsonList], given as the second argument.
const listed = `(SELECT value FROM json_each(?2))`

func jsonList(seqs []int64) string { return strings.ReplaceAll(fmt.Sprint(seqs), " ", ",") }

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

// recordsInForce are the node's settings and decisions as they stand. The note of
// an import only keeps a run from coming in twice, and may go with the run, as may
// all other notes on a run.
const recordsInForce = `SELECT seq FROM (SELECT max(seq) AS seq, deleted FROM records
	WHERE ns = ?1 AND kind != '` + string(importTable) + `' AND instr(kind, '` + table.AboutRun + `') != 1 GROUP BY kind, key) WHERE NOT deleted`

// entangled selects the entries that must go with the listed ones, or else an
// older state would come back.
var entangled = strings.Join([]string{
	earlierThanLatest("versions", "id", "op != 'idle'"),
	earlierThanLatest("versions", "id, type", "TRUE"), // as rules know an object
	earlierThanLatest("leases", "key", "TRUE"),
	earlierThanLatest("handovers", "agent, holder", "TRUE"),
	earlierThanLatest("records", "kind, key", "TRUE"),
	// A question or a permit would be open again without what settled it.
	`SELECT target FROM settled WHERE ns = ?1 AND seq IN ` + listed,
	`SELECT seq FROM hits WHERE ns = ?1 AND event != seq AND event IN ` + listed,
	entangledClaims,
}, " UNION ")

func earlierThanLatest(table, key, counts string) string {
	return fmt.Sprintf(`SELECT seq FROM (SELECT %[2]s, max(seq) AS latest FROM %[1]s WHERE ns = ?1 AND %[3]s GROUP BY %[2]s HAVING latest IN %[4]s)
		CROSS JOIN %[1]s USING (%[2]s) WHERE ns = ?1 AND seq < latest`, table, key, counts, listed)
}

func (v View) plan(ns string, chosen []int64) (p plan, _ error) {
	var seq int64
	var erasure, inForce bool
	for err := range ledger.Rows(v.reader, `SELECT seq, kind = ?3, seq IN (`+recordsInForce+`) FROM entries
		WHERE ns = ?1 AND seq IN `+listed+` AND salt IS NOT NULL ORDER BY seq`, []any{ns, jsonList(chosen), chain.KindErasure}, &seq, &erasure, &inForce) {
		switch {
		case err != nil:
			return p, err
		case erasure:
			p.kept = append(p.kept, Break{ns, seq, "it is an erasure, without which the chain would not verify"})
		case inForce:
			p.kept = append(p.kept, Break{ns, seq, "it is in force; first remove or replace the rule or setting that it holds"})
		default:
			p.seqs = append(p.seqs, seq)
		}
	}
	for known := 0; known < len(p.seqs); {
		known = len(p.seqs)
		more, err := v.seqs(`SELECT seq FROM entries WHERE ns = ?1 AND salt IS NOT NULL AND seq IN (`+entangled+`)`, ns, jsonList(p.seqs))
		if err != nil {
			return p, err
		}
		p.seqs = append(p.seqs, more...)
		slices.Sort(p.seqs)
		p.seqs = slices.Compact(p.seqs)
	}
	_, err := ledger.Get(v.reader, `SELECT count(*) FROM current WHERE ns = ?1 AND seq IN `+listed, []any{ns, jsonList(p.seqs)}, &p.objects)
	return p, err
}

func (v View) seqs(query string, args ...any) (seqs []int64, _ error) {
	var seq int64
	for err := range ledger.Rows(v.reader, query, args, &seq) {
		if err != nil {
			return nil, err
		}
		seqs = append(seqs, seq)
	}
	return seqs, nil
}
