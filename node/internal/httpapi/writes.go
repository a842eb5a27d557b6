package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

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
	decision, err := a.commitOne(x, terms, x.write(event.Put, r))
	if err != nil {
		return x.refuse(err)
	}
	x.w.Header().Set("ETag", etag(decision.Object.Commit))
	return x.answerObject(decision.Object)
}

func (a *api) delete(x *exchange) error {
	var r writeRequest
	if err := decodeOptional(x.body, &r); err != nil {
		return err
	}
	write := x.write(event.Delete, writeRequest{ID: x.r.PathValue("id")})
	if _, err := a.commitOne(x, statecore.Terms{Assume: r.Assume}, write); err != nil {
		return x.refuse(err)
	}
	return x.done()
}

func (a *api) commitOne(x *exchange, terms statecore.Terms, w statecore.Write) (statecore.Decision, error) {
	assumed, err := a.conditions(x, w.Event.ID)
	if err != nil {
		return statecore.Decision{}, err
	}
	terms.Assume = append(terms.Assume, assumed...)
	decisions, err := a.store.Commit(x.ctx, x.ns, terms, w)
	if err != nil {
		return statecore.Decision{}, err
	}
	return decisions[0], nil
}

func (a *api) transact(x *exchange) error {
	var r struct {
		Assume assumptions       `json:"assume"`
		Writes []json.RawMessage `json:"writes"`
	}
	if err := decode(x.body, &r, "writes"); err != nil {
		return err
	}
	if len(r.Writes) == 0 {
		return invalid("a transaction needs at least one write")
	}
	if x.r.Header.Get("If-Match") != "" || x.r.Header.Get("If-None-Match") != "" {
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
		allowed[op] = true
		writes = append(writes, x.write(op, w))
		r.Assume = append(r.Assume, w.Assume...)
	}
	terms, err := x.terms(r.Assume)
	if err != nil {
		return err
	}
	decisions, err := a.store.Commit(x.ctx, x.ns, terms, writes...)
	if err != nil {
		return x.refuse(err)
	}
	objects := make([]*statecore.Object, len(decisions))
	for i, decision := range decisions {
		objects[i] = decision.Object
	}
	return x.answer(map[string]any{"objects": objects})
}

func decodeWrite(raw []byte) (_ event.Op, r writeRequest, _ error) {
	var kind struct {
		Op event.Op `json:"op"`
	}
	if err := decode(raw, &kind, "op"); err != nil {
		return "", r, err
	}
	if required[kind.Op] == nil {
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

// assumptions is an "assume" field: one answer of the state route, or a list of them.
type assumptions []statecore.Assumption

func (a *assumptions) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	// A misspelt condition must not pass for none, or for another.
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	err := strict.Decode((*[]statecore.Assumption)(a))
	if err != nil || slices.ContainsFunc(*a, func(s statecore.Assumption) bool { return s.Hash == "" }) {
		return errors.New(`"assume" must be {"ids": […], "hash": "…"}, or a list of those`)
	}
	return nil
}

func etag(hash string) string { return `"` + hash + `"` }

// etags returns the hashes in a conditional header. Quotes are optional, and a
// weak tag counts, because a proxy that compresses may have weakened ours.
func (x *exchange) etags(header string) (hashes []string) {
	for _, line := range x.r.Header.Values(header) {
		for tag := range strings.SplitSeq(line, ",") {
			hashes = append(hashes, strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`))
		}
	}
	return hashes
}

// conditions turns If-Match and If-None-Match on a write of id into assumptions.
func (a *api) conditions(x *exchange, id string) (assumed assumptions, _ error) {
	match, noneMatch := x.etags("If-Match"), x.etags("If-None-Match")
	if len(noneMatch) > 0 && !slices.Equal(noneMatch, []string{"*"}) {
		return nil, invalid("on a write, If-None-Match can only be *")
	}
	if len(noneMatch) > 0 && id != "" {
		assumed = append(assumed, statecore.Assumption{IDs: []string{id}, Hash: statecore.Absent})
	}
	switch {
	case len(match) == 0:
		return assumed, nil
	case id == "" || slices.Contains(match, ""):
		return nil, invalid(`If-Match needs an ETag, and the object's "id"`)
	case len(match) == 1 && match[0] != "*":
		return append(assumed, statecore.Assumption{IDs: []string{id}, Hash: match[0]}), nil
	}
	// Of several versions that would do, only the present one can still be there at the commit.
	now, err := statecore.Read(x.ctx, a.store, func(v statecore.View) (statecore.Assumption, error) { return v.State(x.ns, id) })
	if err == nil && !matches(match, now.Hash) {
		// The commit will refuse this, unless it is a repeat that has its answer already.
		now.Hash = "none of those given"
	}
	return append(assumed, now), err
}

func matches(etags []string, hash string) bool {
	return slices.Contains(etags, hash) || slices.Contains(etags, "*") && hash != statecore.Absent
}

type leaseRequest struct {
	Key   string `json:"key"`
	Owner string `json:"owner"`
	Token int64  `json:"token"`
	TTL   uint32 `json:"ttl"`
}

func (a *api) acquire(x *exchange) error {
	var r leaseRequest
	if err := decode(x.body, &r, "key", "owner", "ttl"); err != nil {
		return err
	}
	return x.grant(a.store.Acquire(x.ctx, x.ns, r.Key, r.Owner, seconds(r.TTL)))
}

func (a *api) renew(x *exchange) error {
	var r leaseRequest
	if err := decode(x.body, &r, "key", "owner", "token", "ttl"); err != nil {
		return err
	}
	return x.grant(a.store.Renew(x.ctx, x.ns, r.Key, r.Owner, r.Token, seconds(r.TTL)))
}

func (a *api) release(x *exchange) error {
	var r leaseRequest
	if err := decode(x.body, &r, "key", "owner", "token"); err != nil {
		return err
	}
	if err := a.store.Release(x.ctx, x.ns, r.Key, r.Owner, r.Token); err != nil {
		return leaseError(err)
	}
	return x.done()
}

func (x *exchange) grant(lease statecore.Lease, err error) error {
	return x.reply(map[string]any{"token": lease.Token, "expires_at": expiry(lease.Expires)}, leaseError(err))
}

// leaseError makes an unknown lease a conflict, as it is in AgentState.
func leaseError(err error) error {
	if errors.Is(err, statecore.ErrNotFound) {
		return httpx.Errorf(http.StatusConflict, "object not found")
	}
	return err
}

// expiry writes UTC as +00:00, and to the microsecond, which older Pythons can also parse.
func expiry(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }
