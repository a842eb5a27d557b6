package httpapi

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (a *api) gate(x *exchange) error {
	e, terms, err := x.proposal()
	if err != nil {
		return err
	}
	d, err := a.store.GateTry(x.ctx, x.ns, e, terms.Try, terms.Assume...)
	if errors.Is(err, statecore.ErrNotStored) {
		a.dir.CountUnchecked() // its sender may go ahead all the same
	}
	return x.decided(d, err)
}

func (a *api) permit(x *exchange) error {
	e, terms, err := x.proposal()
	if err != nil {
		return err
	}
	return x.decided(a.store.Permit(x.ctx, x.ns, e, seconds(terms.TTL), terms.Assume...))
}

func (a *api) redeem(x *exchange) error {
	e, terms, err := x.proposal()
	if err != nil {
		return err
	}
	if terms.Permit == "" {
		return invalid(`give the call with its "permit"`)
	}
	if len(terms.Assume) > 0 {
		return invalid(`a permit carries its own assumptions; give "assume" when asking for it`)
	}
	return x.decided(a.store.Redeem(x.ctx, x.ns, terms.Permit, e))
}

func (a *api) poll(x *exchange) error {
	seq, err := x.gateID()
	if err != nil {
		return err
	}
	d, err := read(a, x, map[string]any{"op": "poll", "id": seq}, func(v statecore.View) (statecore.Decision, error) {
		return v.Decision(x.ns, seq)
	})
	if err != nil {
		return err
	}
	if d, err = a.store.Unmask(x.ns, d, nil); err != nil {
		return err
	}
	// Ids are easy to guess, so a token that cannot read gets only what it needs to go ahead: a mended call.
	answer := bodyOf(d)
	if mended := d.Action == rules.Patch && d.Event.Op == event.Call; !mended && x.allow(captoken.Get) != nil {
		answer.Event = nil
		if d.Event.Op != event.Call {
			answer.Message = "" // an invariant's quotes the value
		}
	}
	return x.answer(answer)
}

func (a *api) result(x *exchange) error {
	seq, err := x.gateID()
	if err != nil {
		return err
	}
	var v any = map[string]any{}
	if len(bytes.TrimSpace(x.body)) > 0 {
		if v, err = parse(x.body); err != nil {
			return err
		}
	}
	if fields, ok := v.(map[string]any); ok {
		fields["op"] = string(event.Result)
	}
	e, err := event.FromValue(v)
	if err != nil {
		return httpx.BadRequest(err)
	}
	err = a.store.Report(x.ctx, x.ns, seq, e)
	return x.reply(map[string]string{"id": x.r.PathValue("id"), "status": string(e.Status())}, err)
}

// outcomes labels only runs that came through the gate, as an agent could have ended those any way it liked.
func (a *api) outcomes(x *exchange) error {
	var body struct {
		Outcomes []statecore.Label `json:"outcomes"`
	}
	if err := decode(x.body, &body, "outcomes"); err != nil {
		return err
	}
	return x.reply(a.service.Label(x.ctx, control.Labels{Namespace: x.ns, Labels: body.Outcomes, LiveOnly: true}))
}

func (x *exchange) gateID() (int64, error) {
	seq, err := strconv.ParseInt(x.r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, httpx.Errorf(http.StatusNotFound, "%.40q is not an id that the gate gave", x.r.PathValue("id"))
	}
	return seq, nil
}

// gateTerms are the fields that may stand beside an event's own.
type gateTerms struct {
	Assume assumptions `json:"assume"`
	TTL    uint32      `json:"ttl"`
	Permit string      `json:"permit"`
	statecore.Try
}

// proposal reads the body as an event that the token allows, and its terms.
func (x *exchange) proposal() (e event.Event, terms gateTerms, _ error) {
	v, err := parse(x.body)
	if err != nil {
		return e, terms, err
	}
	if e, err = event.FromValue(v); err != nil {
		return e, terms, httpx.BadRequest(err)
	}
	fields, _ := v.(map[string]any)
	// A condition that was passed over in silence would seem to have held.
	for _, header := range []string{"If-Match", "If-None-Match", "If-Resource", "Idempotency-Key"} {
		if x.r.Header.Get(header) != "" {
			return e, terms, invalid(`%s works on the object routes; here, use "assume" and "call_id"`, header)
		}
	}
	if e.Op == event.Put && fields["ttl_seconds"] != nil {
		return e, terms, invalid(`"ttl_seconds" works on the object routes`)
	}
	// Most events have no terms but an id, and are not worth decoding twice.
	terms.EventID, _ = fields["event_id"].(string)
	given := func(name string) bool { return fields[name] != nil }
	if slices.ContainsFunc([]string{"assume", "ttl", "permit", "hold_only", "resumes"}, given) || given("event_id") && terms.EventID == "" {
		if err := jsonv.Unmarshal(x.body, &terms); err != nil {
			return e, terms, httpx.BadRequest(err)
		}
	}
	return e, terms, x.allow(verbFor(e.Op))
}

func verbFor(op event.Op) string {
	if op == event.Delete {
		return captoken.Delete
	}
	return captoken.Put
}

type decisionBody struct {
	ID       string       `json:"id"`
	Decision rules.Action `json:"decision"`
	Rule     string       `json:"rule"`
	Message  string       `json:"message"`
	rules.Origin
	Event      *event.Event       `json:"event,omitempty"`
	Changed    []statecore.Change `json:"changed,omitempty"`
	Violations []string           `json:"violations,omitempty"`
	Permit     string             `json:"permit,omitempty"`
	Expires    string             `json:"expires_at,omitempty"`
}

// decided answers with a decision, which is a 200 whatever was decided.
func (x *exchange) decided(d statecore.Decision, err error) error {
	return x.reply(bodyOf(d), err)
}

func bodyOf(d statecore.Decision) decisionBody {
	answer := decisionBody{
		ID: strconv.FormatInt(d.Seq, 10), Decision: d.Action, Rule: d.Rule, Message: d.Message, Origin: d.Origin,
		Event: &d.Event, Changed: d.Changed, Violations: d.Violations,
	}
	if d.Permit != nil {
		answer.Permit, answer.Expires = d.Permit.Token, expiry(d.Permit.Expires)
	}
	return answer
}
