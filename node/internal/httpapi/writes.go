package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// runHeader puts a write in a run. Without one it stands alone.
const runHeader = "Thymus-Run"

type writeRequest struct {
	Type    string            `json:"type"`
	ID      string            `json:"id"`
	Body    any               `json:"body"`
	Tags    map[string]string `json:"tags"`
	TTL     *uint64           `json:"ttl_seconds"`
	Parents []string          `json:"parents"`
	Cause   *ledger.Cause     `json:"cause"`
	Assume  assumptions       `json:"assume"`
}

// required has the fields that each kind of write must give.
var required = map[event.Op][]string{event.Put: {"type", "body"}, event.Delete: {"id"}}

func (x *exchange) write(op event.Op, r writeRequest) statecore.Write {
	w := statecore.Write{Event: event.Event{Op: op, Run: x.r.Header.Get(runHeader), Type: r.Type, ID: r.ID}}
	if op == event.Put {
		w.Event.Body, w.Event.Tags = r.Body, r.Tags
		w.Meta = ledger.Meta{TTL: r.TTL, Parents: r.Parents, Cause: r.Cause}
	}
	return w
}

func (a *api) put(x *exchange) error {
	r, err := decodePut(x.body)
	if err != nil {
		return err
	}
	terms, err := x.terms(r.Assume)
	if err != nil {
		return err
	}
	ruling, err := a.commitOne(x, terms, x.write(event.Put, r))
	if err != nil {
		return x.refuse(err)
	}
	x.w.Header().Set("ETag", etag(ruling.Object.Commit))
	return x.answerObject(ruling.Object)
}

func (a *api) delete(x *exchange) error {
	var r writeRequest
	if len(bytes.TrimSpace(x.body)) > 0 {
		if err := decode(x.body, &r); err != nil {
			return err
		}
	}
	if _, err := a.commitOne(x, statecore.Terms{Assume: r.Assume}, x.write(event.Delete, writeRequest{ID: x.r.PathValue("id")})); err != nil {
		return x.refuse(err)
	}
	return x.done()
}

// commitOne commits a write under the request's conditional headers.
func (a *api) commitOne(x *exchange, terms statecore.Terms, w statecore.Write) (statecore.Decision, error) {
	assumed, err := a.conditions(x, w.Event.ID)
	if err != nil {
		return statecore.Decision{}, err
	}
	terms.Assume = append(terms.Assume, assumed...)
	rulings, err := a.store.Commit(x.ctx, x.ns, terms, w)
	if err != nil {
		return statecore.Decision{}, err
	}
	return rulings[0], nil
}

func (a *api) transact(x *exchange) error {
	var r struct {
		Assume assumptions       `json:"assume"`
		Writes []json.RawMessage `json:"writes"`
	}
	if err := decode(x.body, &r, "writes"); err != nil {
		return err
	} else if len(r.Writes) == 0 {
		return invalid("a transaction needs at least one write")
	} else if x.r.Header.Get("If-Match") != "" || x.r.Header.Get("If-None-Match") != "" {
		return invalid(`a transaction has no one ETag; put its conditions in "assume"`)
	}
	var writes []statecore.Write
	allowed := map[event.Op]bool{}
	for i, raw := range r.Writes {
		op, w, err := decodeWrite(raw)
		if err != nil {
			return fmt.Errorf("write %d: %w", i, err)
		}
		if !allowed[op] {
			if err := x.allow(verbFor(op)); err != nil {
				return err
			}
		}
		allowed[op], writes, r.Assume = true, append(writes, x.write(op, w)), append(r.Assume, w.Assume...)
	}
	terms, err := x.terms(r.Assume)
	if err != nil {
		return err
	}
	rulings, err := a.store.Commit(x.ctx, x.ns, terms, writes...)
	if err != nil {
		return x.refuse(err)
	}
	objects := make([]*statecore.Object, len(rulings))
	for i, ruling := range rulings {
		objects[i] = ruling.Object
	}
	return x.answer(map[string]any{"objects": objects})
}

func decodeWrite(raw []byte) (_ event.Op, r writeRequest, _ error) {
	var kind struct {
		Op event.Op `json:"op"`
	}
	if err := decode(raw, &kind, "op"); err != nil {
		return "", r, err
	} else if required[kind.Op] == nil {
		return "", r, misshapen(`"op" must be put or delete`)
	}
	err := decode(raw, &r, required[kind.Op]...)
	return kind.Op, r, err
}

// terms adds the request's fence and idempotency key to what it assumes.
func (x *exchange) terms(assumed assumptions) (statecore.Terms, error) {
	terms := statecore.Terms{Assume: assumed, IdempotencyKey: x.r.Header.Get("Idempotency-Key")}
	if keys := x.r.Header.Values("If-Resource"); len(keys) > 0 {
		token, err := strconv.ParseInt(x.r.Header.Get("If-Fence"), 10, 64)
		if err != nil {
			return terms, httpx.Errorf(http.StatusConflict, "missing fence")
		}
		terms.Fence = &statecore.Fence{Key: keys[0], Token: token}
	}
	return terms, nil
}

type refusalAnswer struct {
	Error      string             `json:"error"`
	Violations []string           `json:"violations,omitempty"`
	Changed    []statecore.Change `json:"changed,omitempty"`
	ID         string             `json:"id,omitempty"`
	Decision   rules.Action       `json:"decision,omitempty"`
	rules.Reason
}

// refuse answers err if it is the gate's refusal, and otherwise returns it.
func (x *exchange) refuse(err error) error {
	r, ok := errors.AsType[*statecore.Refusal](err)
	switch {
	case !ok:
		return err
	case len(r.Changed) > 0:
		return httpx.Write(x.w, http.StatusPreconditionFailed, refusalAnswer{Error: "stale_state", Changed: r.Changed})
	case len(r.Violations) > 0:
		return httpx.Write(x.w, http.StatusConflict, refusalAnswer{Error: "invariant_violation", Violations: r.Violations})
	}
	return httpx.Write(x.w, http.StatusConflict, refusalAnswer{
		Error: "rule_violation", ID: strconv.FormatInt(r.Seq, 10), Decision: r.Action, Reason: r.Reason,
	})
}
