package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
)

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
