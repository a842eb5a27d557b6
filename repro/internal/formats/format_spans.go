package formats

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// spans reads traces: in OTLP's JSON, as SDKs and frameworks print them, and as Phoenix and Langfuse export them.
type spans struct{ all []*span }

func newSpans() reader { return new(spans) }

func (s *spans) add(rec record) ([]event.Run, error) {
	r, err := rec.object()
	if err != nil {
		return nil, err
	}
	return nil, s.addRecord(r)
}

func (s *spans) addRecord(r object) error {
	switch {
	case r["resourcespans"] != nil:
		return s.addRequest(r)
	case r["spans"] != nil:
		return s.addAll(r.list("spans"), nil)
	case r["observations"] != nil:
		return s.addLangfuse(r)
	case r.list("data") != nil:
		return each(r.list("data"), s.addRecord)
	case isObservation(r):
		return s.addObservation(r, nil)
	case r["attributes"] != nil || r["name"] != nil:
		return s.addSpan(r, nil)
	}
	return errUnknownRecord
}

func (s *spans) addRequest(r object) error {
	return each(r.list("resourcespans"), func(group object) error {
		given := attributes(objectOf(group["resource"])["attributes"])
		resource := object{conversation: shared(given.first(conversationKeys...)), serviceName: shared(given[serviceName])}
		return each(group.list("scopespans"), func(scope object) error { return s.addAll(scope.list("spans"), resource) })
	})
}

func (s *spans) addAll(all []any, resource object) error {
	return each(all, func(o object) error { return s.addSpan(o, resource) })
}

func (s *spans) addSpan(o, resource object) error {
	attrs := attributes(o["attributes"])
	for key, v := range o { // a table has a column for each
		if name, isAttribute := strings.CutPrefix(key, "attributes."); isAttribute && v != nil {
			attrs[name] = v
		}
	}
	if attrs[inferenceKind] == nil {
		attrs[inferenceKind] = o["span_kind"]
	}
	ids, status := objectOf(o["context"]), objectOf(o["status"])
	read := &span{
		name:   o.text("name"),
		trace:  cmp.Or(hexID(o.first("traceid", "trace_id", "context.trace_id"), 16), hexID(ids["trace_id"], 16)),
		id:     cmp.Or(hexID(o.first("spanid", "span_id", "context.span_id"), 8), hexID(ids["span_id"], 8)),
		parent: hexID(o.first("parentspanid", "parent_span_id", "parent_id"), 8),
		start:  moment(o.first("starttimeunixnano", "start_time")),
	}
	if parent := objectOf(o["parent"]); parent != nil {
		read.parent = hexID(parent["span_id"], 8)
	}
	kind := keyword(o.text("kind"))
	read.served = kind == "2" || strings.HasSuffix(kind, "server")
	code := keyword(cmp.Or(status.text("code", "status_code"), o.text("status_code")))
	if code == "2" || strings.HasSuffix(code, "error") || attrs["error.type"] != nil {
		reason := cmp.Or(status.text("message", "description"), o.text("status_message"))
		read.failure = cmp.Or(join(": ", attrs.text("error.type"), reason), "error")
	}
	s.all = append(s.all, read)
	return read.interpret(attrs, resource)
}

func (s *spans) finish() []event.Run { return runsOf(s.all) }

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

// attributes reads OTLP's list of keys and typed values, or an object, in which names may be nested at their dots.
func attributes(v any) object {
	if pairs, ok := v.([]any); ok {
		return objectOf(keyValues(pairs))
	}
	flat := object{}
	flatten(flat, "", v)
	return flat
}

// longestName is longer than that of any attribute which is read.
const longestName = 100

func flatten(into object, prefix string, v any) {
	members := objectOf(v)
	if items, isList := v.([]any); isList && strings.HasPrefix(prefix, "llm.output_messages.") {
		members = object{}
		for i, item := range items {
			members[strconv.Itoa(i)] = item
		}
	}
	for key, member := range members {
		if len(prefix)+len(key) <= longestName {
			into[prefix+key] = member
			flatten(into, prefix+key+".", member)
		}
	}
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
