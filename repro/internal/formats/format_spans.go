package formats

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// spans reads OpenTelemetry's GenAI tool spans: in OTLP's JSON, and as SDKs and
// frameworks print them. Each is a call that has run. Other spans are left out.
type spans struct{ sessions }

// The attributes of a resource that its spans fall back on.
const conversation, serviceName = "gen_ai.conversation.id", "service.name"

func newSpans() reader { return new(spans) }

// DecodeOTLP returns the calls in one trace export of OpenTelemetry's, written
// as JSON, and counts the tool spans that make no call.
func DecodeOTLP(request []byte) (calls []event.Event, unusable int, _ error) {
	v, err := jsonv.Decode(request)
	if err != nil {
		return nil, 0, err
	}
	// OTLP has a receiver ignore the fields that it does not know, even if there are no others.
	r := objectOf(v)
	if r == nil || r["resourcespans"] != nil && r.list("resourcespans") == nil {
		return nil, 0, errors.New(`an OTLP request is an object with a list of "resourceSpans"`)
	}
	var s spans
	unusable = s.addRequest(r)
	for _, run := range s.finish() {
		calls = append(calls, run.Events...)
	}
	return calls, unusable, nil
}

func (s *spans) add(rec record) ([]event.Run, error) {
	r, err := rec.object()
	var unusable int
	switch {
	case err != nil:
		return nil, err
	case r["resourcespans"] != nil:
		unusable = s.addRequest(r)
	case r["spans"] != nil:
		unusable = s.addAll(r.list("spans"), nil)
	case r["attributes"] != nil || r["name"] != nil:
		unusable = s.addAll([]any{map[string]any(r)}, nil)
	default:
		unusable = 1
	}
	return nil, unknownRecords(unusable).orNil()
}

func (s *spans) addRequest(r object) (unusable int) {
	for _, item := range r.list("resourcespans") {
		group := objectOf(item)
		given := attributes(objectOf(group["resource"])["attributes"])
		resource := object{conversation: shared(given[conversation]), serviceName: shared(given[serviceName])}
		for _, scope := range group.list("scopespans") {
			unusable += s.addAll(objectOf(scope).list("spans"), resource)
		}
	}
	return unusable
}

func (s *spans) addAll(all []any, resource object) (unusable int) {
	for _, item := range all {
		span := objectOf(item)
		attrs := attributes(span["attributes"])
		operation := keyword(attrs.text("gen_ai.operation.name"))
		if operation != "execute_tool" && (operation != "" || attrs["gen_ai.tool.name"] == nil) {
			continue
		}
		call := toolCall(span, attrs, resource)
		if normal, err := call.Abridged().Normalize(); err != nil {
			unusable++
		} else {
			t := s.named(call.Run)
			t.events = append(t.events, normal)
		}
	}
	return unusable
}

// finish sorts the calls, because a span is exported when it ends.
func (s *spans) finish() []event.Run {
	for _, t := range s.order {
		slices.SortStableFunc(t.events, func(a, b event.Event) int { return a.Time.Compare(b.Time) })
	}
	return s.sessions.finish()
}

func toolCall(span, attrs, resource object) event.Event {
	ids := objectOf(span["context"])
	_, named, _ := strings.Cut(span.text("name"), "execute_tool")
	trace := cmp.Or(hexID(span.first("traceid", "trace_id"), 16), hexID(ids["trace_id"], 16))
	e := event.Event{
		Op: event.Call, Tool: cmp.Or(attrs.text("gen_ai.tool.name"), strings.TrimSpace(named)),
		Run:    cmp.Or(attrs.text(conversation), resource.text(conversation), trace),
		CallID: cmp.Or(attrs.text("gen_ai.tool.call.id"), hexID(span.first("spanid", "span_id"), 8), hexID(ids["span_id"], 8)),
		Agent:  cmp.Or(attrs.text("gen_ai.agent.name"), resource.text(serviceName)),
		Time:   moment(span.first("starttimeunixnano", "start_time")),
		Args:   unwrapArgs(attrs.first("gen_ai.tool.call.arguments", "gen_ai.tool.args")),
	}
	status := objectOf(span["status"])
	code := keyword(status.text("code", "status_code"))
	if code == "2" || strings.HasSuffix(code, "error") || attrs["error.type"] != nil {
		e.Error = cmp.Or(join(": ", attrs.text("error.type"), status.text("message", "description")), "error")
	} else {
		e.Result, e.Returned = attrs.first("gen_ai.tool.call.result", "gen_ai.output"), true
	}
	return e
}

// hexID spells an id of so many bytes as OTLP's JSON does, whether it came as
// that, after 0x, as an integer, or in protobuf's base64.
func hexID(v any, size int) string {
	if number, ok := v.(json.Number); ok && len(number) <= 3*size {
		if n, ok := new(big.Int).SetString(string(number), 10); ok {
			return fmt.Sprintf("%0*x", 2*size, n)
		}
	}
	if raw, err := base64.StdEncoding.DecodeString(text(v)); err == nil && len(raw) == size {
		return hex.EncodeToString(raw)
	}
	return strings.TrimPrefix(keyword(text(v)), "0x")
}

// attributes reads a plain object, or OTLP's list of keys and typed values.
func attributes(v any) object {
	if pairs, ok := v.([]any); ok {
		v = keyValues(pairs)
	}
	return objectOf(v)
}

func keyValues(pairs []any) map[string]any {
	members := make(map[string]any, len(pairs))
	for _, item := range pairs {
		pair := objectOf(item)
		members[pair.text("key")] = anyValue(pair["value"])
	}
	return members
}

func anyValue(v any) any {
	switch typed := objectOf(v); {
	case typed["kvlistvalue"] != nil:
		return keyValues(objectOf(typed["kvlistvalue"]).list("values"))
	case typed["arrayvalue"] != nil:
		items := []any{}
		for _, item := range objectOf(typed["arrayvalue"]).list("values") {
			items = append(items, anyValue(item))
		}
		return items
	case jsonv.IsNumber(typed.text("intvalue")): // written as text, to keep its digits
		return json.Number(typed.text("intvalue"))
	default:
		return typed.first("stringvalue", "boolvalue", "doublevalue", "bytesvalue")
	}
}
