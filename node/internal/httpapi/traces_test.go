package httpapi

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"slices"
	"strings"
	"testing"

	commonv1 "go.opentelemetry.io/proto/otlp/common/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

func toolSpan(id byte, tool, args string) *tracev1.Span {
	span := &tracev1.Span{
		TraceId: bytes.Repeat([]byte{0xab}, 16), SpanId: bytes.Repeat([]byte{id}, 8), StartTimeUnixNano: 1772442000e9 + uint64(id),
	}
	for key, value := range map[string]string{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.call.arguments": args,
	} {
		span.Attributes = append(span.Attributes, &commonv1.KeyValue{
			Key: key, Value: &commonv1.AnyValue{Value: &commonv1.AnyValue_StringValue{StringValue: value}},
		})
	}
	return span
}

func export(marshal func(proto.Message) ([]byte, error), spans ...*tracev1.Span) string {
	return string(testkit.Must(marshal(&tracev1.TracesData{
		ResourceSpans: []*tracev1.ResourceSpans{{ScopeSpans: []*tracev1.ScopeSpans{{Spans: spans}}}},
	})))
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	testkit.Must(w.Write([]byte(text)))
	testkit.OK(w.Close())
	return b.String()
}

func TestSpansAreRecordedOnceAndNeverStopped(t *testing.T) {
	s := serve(t)
	s.addRule(testkit.RefundOnce)
	first, second := toolSpan(1, "refund", `{"id":"A"}`), toolSpan(2, "refund", `{"id":"A","password":"correcthorse"}`)
	second.Status = &tracev1.Status{Code: tracev1.Status_STATUS_CODE_ERROR, Message: "refused"}

	r := s.expect("POST /v1/traces", export(proto.Marshal, first), http.StatusOK, "", "Content-Type", protobufType)
	testkit.Equal(t, "answer", []string{r.body, r.header.Get("Content-Type")}, []string{"", protobufType})
	s.expect("POST /v1/traces", gzipped(export(proto.Marshal, first, second)), http.StatusOK,
		"", "Content-Type", protobufType, "Content-Encoding", "gzip")
	s.expect("POST /v1/default/traces", export(protojson.Marshal, second), http.StatusOK,
		"{}", "Content-Type", "application/json; charset=utf-8")

	run := testkit.Must(statecore.Read(t.Context(), s.store, func(v statecore.View) (event.Run, error) {
		return v.Run("default", strings.Repeat("ab", 16))
	}))
	testkit.Equal(t, "events", len(run.Events), 2)
	last := run.Events[1]
	testkit.Equal(t, "the second", []any{last.CallID, last.Error, last.Gate.Stopped}, "[0202020202020202 refused false]")
	if password := last.Args.(map[string]any)["password"].(string); !strings.HasPrefix(password, "mask~") {
		t.Errorf("the password is stored as %s", password)
	}
}

// spanWith has attributes from pairs of a key and a value.
func spanWith(id, parent byte, pairs ...string) *tracev1.Span {
	span := toolSpan(id, "", "")
	span.ParentSpanId, span.Attributes = bytes.Repeat([]byte{parent}, 8), nil
	for pair := range slices.Chunk(pairs, 2) {
		span.Attributes = append(span.Attributes, &commonv1.KeyValue{
			Key: pair[0], Value: &commonv1.AnyValue{Value: &commonv1.AnyValue_StringValue{StringValue: pair[1]}},
		})
	}
	return span
}

func TestACallsSpansCountOnceInAnyOrder(t *testing.T) {
	model := spanWith(1, 9, "openinference.span.kind", "LLM", "session.id", "chat")
	client := spanWith(2, 9, "openinference.span.kind", "TOOL", "tool.name", "shop_refund", "input.value", `{'id': 'A'}`)
	server := spanWith(3, 2, "mcp.method.name", "tools/call", "gen_ai.tool.name", "refund", "gen_ai.tool.call.arguments", `{"id":"A"}`)
	server.Kind = tracev1.Span_SPAN_KIND_SERVER
	again := spanWith(4, 9, "openinference.span.kind", "TOOL", "tool.name", "shop_refund", "input.value", `{'id': 'A'}`)
	for name, exports := range map[string][][]*tracev1.Span{
		"together":     {{server, client, again, model}},
		"server first": {{model}, {server}, {client}, {again}, {server, client}},
		"client first": {{model}, {client, again}, {server}, {client}},
	} {
		s := serve(t)
		for _, spans := range exports {
			s.expect("POST /v1/traces", export(proto.Marshal, spans...), http.StatusOK, "", "Content-Type", protobufType)
		}
		run := testkit.Must(statecore.Read(t.Context(), s.store, func(v statecore.View) (event.Run, error) {
			return v.Run("default", "chat")
		}))
		testkit.Equal(t, name, []any{len(run.Events), run.Events[0].Args}, "[2 map[id:A]]")
	}
}

func TestBadExports(t *testing.T) {
	const route = "POST /v1/n/traces"
	s := serve(t)
	nameless := toolSpan(1, "", "")
	s.expect(route, `{}`, http.StatusOK, "{}")
	s.expect(route, export(protojson.Marshal, nameless), http.StatusOK, `"rejectedSpans":"1"`)
	s.expect(route, export(proto.Marshal, nameless), http.StatusOK, "\x08\x01\x12", "Content-Type", protobufType)
	s.expect(route, export(proto.Marshal, nameless), http.StatusBadRequest, "for protobuf, send")
	s.expect(route, `{"resourceSpans":{}}`, http.StatusBadRequest, "resourceSpans")
	s.expect(route, "\x0a\x7f", http.StatusBadRequest, "not an OTLP", "Content-Type", protobufType)
	s.expect(route, `{}`, http.StatusBadRequest, "not gzip", "Content-Encoding", "gzip")
	s.expect(route, `{}`, http.StatusUnsupportedMediaType, "br", "Content-Encoding", "br")
	s.expect(route, strings.Repeat(" ", event.MaxSize)+"{}", http.StatusOK, "{}")
	s.expect(route, gzipped(strings.Repeat(" ", maxTraces+1)), http.StatusRequestEntityTooLarge, "32 MiB", "Content-Encoding", "gzip")

	guarded := serve(t, func(a *api) { a.guard = captoken.NewGuard(captoken.Keys{}, "agent", operatorToken) })
	guarded.expect("POST /v1/traces", `{}`, http.StatusUnauthorized, "missing token")
	guarded.expect("POST /v1/traces", `{}`, http.StatusOK, "", "Authorization", "Bearer agent")
}

func TestARefusalIsAStatusInTheRequestsEncoding(t *testing.T) {
	s := serve(t, func(a *api) { a.guard = captoken.NewGuard(captoken.Keys{}, "agent", operatorToken) })
	decoders := map[string]func([]byte, proto.Message) error{protobufType: proto.Unmarshal, "application/json": protojson.Unmarshal}
	for _, c := range []struct {
		route, body, token, encoding string
		status                       int
		code                         code.Code
	}{
		{"POST /v1/traces", "\x0a\x7f", "agent", "identity", http.StatusBadRequest, code.Code_INVALID_ARGUMENT},
		{"POST /v1/n/traces", "", "wrong", "identity", http.StatusUnauthorized, code.Code_UNAUTHENTICATED},
		{"POST /v1/n/traces", "", "agent", "br", http.StatusUnsupportedMediaType, code.Code_INVALID_ARGUMENT},
		{
			"POST /v1/traces", gzipped(strings.Repeat(" ", maxTraces+1)), "agent", "gzip",
			http.StatusRequestEntityTooLarge, code.Code_RESOURCE_EXHAUSTED,
		},
	} {
		for contentType, decode := range decoders {
			r := s.expect(c.route, c.body, c.status, "", "Content-Type", contentType,
				"Content-Encoding", c.encoding, "Authorization", "Bearer "+c.token)
			testkit.Equal(t, "the answer's type", r.header.Get("Content-Type"), contentType)
			var got status.Status
			err := decode([]byte(r.body), &got)
			if err != nil || got.GetCode() != int32(c.code) || got.GetMessage() == "" {
				t.Errorf("%d as %s: got %q, read with the error %v", c.status, contentType, r.body, err)
			}
		}
	}
}

func TestUnknownFieldsOfAnExportAreIgnored(t *testing.T) {
	s := serve(t)
	s.expect("POST /v1/traces", `{"later":1}`, http.StatusOK, "{}")
	s.expect("POST /v1/traces", `{"resourceSpans":null,"later":[]}`, http.StatusOK, "{}")

	everywhere := strings.ReplaceAll(export(protojson.Marshal, toolSpan(1, "refund", "7")), "{", `{"later":{"a":[1]},`)
	s.expect("POST /v1/traces", everywhere, http.StatusOK, "{}")
	run := testkit.Must(statecore.Read(t.Context(), s.store, func(v statecore.View) (event.Run, error) {
		return v.Run("default", strings.Repeat("ab", 16))
	}))
	testkit.Equal(t, "the tool", run.Events[0].Tool, "refund")
}
