package httpapi

import (
	"errors"
	"net/http"

	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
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
	if err := a.store.Update(x.ctx, func(tx *statecore.Tx) error { return tx.SetInvariants(x.ns, spec) }); err != nil {
		return err
	}
	return x.answer(spec)
}

func (a *api) invariants(x *exchange) error {
	spec, err := statecore.Read(x.ctx, a.store, func(v statecore.View) (any, error) {
		spec, found, err := v.Invariants(x.ns)
		if err == nil && !found {
			err = httpx.Errorf(http.StatusNotFound, "no invariant set for namespace")
		}
		return spec, err
	})
	if err != nil {
		return err
	}
	return x.answer(spec)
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
		if head, err := v.Ledger().Head(x.ns); err != nil {
			return err
		} else if report, err = v.Verify(x.ns); head == 0 && errors.Is(err, statecore.ErrNotFound) {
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
