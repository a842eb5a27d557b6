package httpapi

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/archive/dump"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
)

func (a *api) setInvariants(x *exchange) error {
	spec, err := parse(x.body)
	if err != nil {
		return err
	}
	fields, _ := spec.(map[string]any)
	if _, ok := fields["rules"].([]any); !ok {
		return httpx.Errorf(http.StatusBadRequest, "spec must have a 'rules' array")
	}
	err = a.store.Update(x.ctx, func(tx *statecore.Tx) error { return tx.SetInvariants(x.ns, spec) })
	return x.reply(spec, err)
}

func (a *api) invariants(x *exchange) error {
	spec, err := statecore.Read(x.ctx, a.store, func(v statecore.View) (any, error) {
		spec, found, err := v.Invariants(x.ns)
		if err == nil && !found {
			err = httpx.Errorf(http.StatusNotFound, "no invariant set for namespace")
		}
		return spec, err
	})
	return x.reply(spec, err)
}

// A chainBreak has AgentState's keys. The chain here is the namespace's and not
// an object's, so those about an object stay empty, and a reason is added.
type chainBreak struct {
	Namespace    string  `json:"ns"`
	ID           string  `json:"id"`
	Seq          int64   `json:"commit_seq"`
	ExpectedPrev *string `json:"expected_prev"`
	ActualPrev   *string `json:"actual_prev"`
	Reason       string  `json:"reason"`
}

func (a *api) verifyChain(x *exchange) error {
	var report statecore.Verification
	var objects int
	err := a.store.View(x.ctx, func(v statecore.View) (err error) {
		// A namespace that was never written has nothing to break.
		head, err := v.Ledger().Head(x.ns)
		if err != nil {
			return err
		}
		report, err = v.Verify(x.ns)
		if head == 0 && errors.Is(err, statecore.ErrNotFound) {
			report.OK = true
		} else if err != nil {
			return err
		}
		// A damaged object may be unreadable, and the report of that must still get out.
		objects, err = countObjects(v, x.ns)
		if !report.OK {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	breaks := []chainBreak{}
	for _, b := range report.Breaks {
		breaks = append(breaks, chainBreak{Namespace: b.Namespace, Seq: b.Seq, Reason: b.Reason})
	}
	return x.answer(map[string]any{
		"ok": report.OK, "namespace": x.ns, "objects_checked": objects, "entries_checked": report.Entries, "breaks": breaks,
	})
}

func countObjects(v statecore.View, ns string) (n int, _ error) {
	for _, err := range v.Objects(ns) {
		if err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}

const ledgerFile = "ledger.db"

func (a *api) dump(x *exchange) error {
	x.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	x.w.Header().Set("X-Content-Type-Options", "nosniff")
	if _, err := a.writeObjects(x.ctx, "dump", stream{x.w, a.patience}); err != nil {
		panic(http.ErrAbortHandler) // a part must not pass for the whole
	}
	return nil
}

// writeObjects writes every current object on a line, and returns the highest sequence number at that moment.
func (a *api) writeObjects(ctx context.Context, op string, w io.Writer) (int64, error) {
	return statecore.Read(ctx, a.store, func(v statecore.View) (int64, error) {
		out, noted := bufio.NewWriterSize(w, 64<<10), map[string]bool{}
		lines := json.NewEncoder(out)
		lines.SetEscapeHTML(false)
		for object, err := range v.Objects("") {
			if err != nil {
				return 0, err
			}
			if !noted[object.Namespace] {
				noted[object.Namespace] = true
				if err := a.store.NoteRead(ctx, object.Namespace, map[string]any{"op": op}); err != nil {
					return 0, err
				}
			}
			if err := lines.Encode(object); err != nil {
				return 0, err
			}
		}
		if err := out.Flush(); err != nil {
			return 0, err
		}
		return lastSeq(v)
	})
}

func (a *api) snapshot(x *exchange) error {
	start := time.Now()
	taken, err := dump.Take(x.ctx, a.store, func(w io.Writer) (int64, error) { return a.writeObjects(x.ctx, "snapshot", w) })
	a.metrics.timeSnapshot(start, err)
	return x.reply(taken, err)
}

// manifest describes the ledger as a log of one segment.
func (a *api) manifest(x *exchange) error {
	manifest, err := statecore.Read(x.ctx, a.store, func(v statecore.View) (map[string]any, error) {
		last, err := lastSeq(v)
		if err != nil {
			return nil, err
		}
		manifest := map[string]any{
			"version": 1, "current_snapshot": nil, "snapshot_bookmark": nil, "last_seq": last,
			"current_segment": ledgerFile, "segments": []any{map[string]any{"name": ledgerFile, "max_seq": last}},
		}
		latest, found, err := dump.Latest(v)
		if found {
			manifest["current_snapshot"], manifest["snapshot_bookmark"] = latest.ID, latest.LastSeq
		}
		return manifest, err
	})
	return x.reply(manifest, err)
}

// trim deletes nothing: the ledger is the history, and a snapshot cannot stand in for it.
func (a *api) trim(x *exchange) error {
	id := x.r.URL.Query().Get("snapshot_id")
	if id == "" {
		return httpx.Errorf(http.StatusBadRequest, "missing snapshot_id")
	}
	err := a.store.View(x.ctx, func(v statecore.View) error {
		latest, _, err := dump.Latest(v)
		if err == nil && latest.ID != id {
			return invalid("snapshot id mismatch")
		}
		return err
	})
	return x.reply(map[string]any{"deleted": []string{}}, err)
}

func lastSeq(v statecore.View) (last int64, _ error) {
	c, err := v.Checkpoint("")
	for _, head := range c.Heads {
		if head.Namespace != statecore.NodeNamespace {
			last = max(last, head.Seq)
		}
	}
	return last, err
}

func (a *api) submitClaim(x *exchange) error {
	var request claim.Request
	if err := decode(x.body, &request, "domain", "assertion"); err != nil {
		return err
	}
	// A proof tells what it found, so citing another namespace is reading it.
	for _, p := range request.Premises {
		if ns := cmp.Or(p.Namespace, x.ns); ns != x.ns && x.bearer.Allow(captoken.Need{Namespace: ns, Verb: captoken.Admin}) != nil {
			return httpx.Errorf(http.StatusForbidden, "ns denied")
		}
	}
	return x.reply(a.store.Claim(x.ctx, x.ns, request))
}

func (a *api) listClaims(x *exchange) error {
	after, afterErr := strconv.ParseUint(cmp.Or(x.r.URL.Query().Get("after"), "0"), 10, 63)
	limit, limitErr := strconv.ParseUint(cmp.Or(x.r.URL.Query().Get("limit"), "0"), 10, 31)
	if afterErr != nil || limitErr != nil {
		return invalid("after and limit must be whole numbers")
	}
	return x.reply(read(a, x, map[string]any{"op": "claims"}, func(v statecore.View) ([]claim.Claim, error) {
		return v.Claims().After(x.ns, int64(after), int(limit))
	}))
}

func (a *api) record(x *exchange, op string) (claim.Record, error) {
	id := x.r.PathValue("id")
	return read(a, x, map[string]any{"op": op, "id": id}, func(v statecore.View) (claim.Record, error) { return v.Claims().Get(x.ns, id) })
}

func (a *api) claim(x *exchange) error {
	record, err := a.record(x, "claim")
	return x.reply(record.Claim, err)
}

func (a *api) proof(x *exchange) error {
	record, err := a.record(x, "proof")
	return x.reply(record.Proof, asProofError(err))
}

func asProofError(err error) error {
	if errors.Is(err, statecore.ErrNotFound) {
		return httpx.Errorf(http.StatusNotFound, "proof not found")
	}
	return err
}

func (a *api) challenge(x *exchange) error {
	var objection claim.Objection
	if err := decode(x.body, &objection, "reason"); err != nil {
		return err
	}
	challenge, err := a.store.Challenge(x.ctx, x.ns, x.r.PathValue("id"), objection)
	return x.reply(challenge, asProofError(err))
}

func (a *api) challenges(x *exchange) error {
	id := x.r.PathValue("id")
	return x.reply(read(a, x, map[string]any{"op": "challenges", "id": id}, func(v statecore.View) ([]claim.Challenge, error) {
		return v.Claims().Challenges(x.ns, id)
	}))
}

func (a *api) domains(x *exchange) error {
	return x.reply(statecore.Read(x.ctx, a.store, func(v statecore.View) ([]claim.Summary, error) { return v.Claims().Packs() }))
}

func (a *api) registerDomain(x *exchange) error { return x.reply(a.service.Register(x.ctx, x.body)) }

func (a *api) validateDomain(x *exchange) error {
	report, err := claim.Validate(x.body)
	switch {
	case err != nil:
		return httpx.Write(x.w, http.StatusBadRequest, report)
	case !report.Valid:
		return httpx.Write(x.w, http.StatusUnprocessableEntity, report)
	}
	return x.answer(report)
}
