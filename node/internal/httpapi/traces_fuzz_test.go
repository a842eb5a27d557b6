package httpapi

import (
	"testing"

	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

func FuzzOTLP(f *testing.F) {
	var seed tracev1.TracesData
	testkit.OK(protojson.Unmarshal([]byte(`{"resourceSpans":[{"resource":{"attributes":[
		{"key":"service.name","value":{"stringValue":"a"}}]},
		"scopeSpans":[{"spans":[{"traceId":"AAAAAAAAAAAAAAAAAAAAAQ==","startTimeUnixNano":"1700000000000000000",
		"status":{"code":2},"attributes":[
		{"key":"gen_ai.tool.name","value":{"stringValue":"t"}},
		{"key":"gen_ai.tool.call.arguments","value":{"kvlistValue":{"values":[
		{"key":"n","value":{"arrayValue":{"values":[{"intValue":"1"},{"doubleValue":1.5}]}}}]}}}]}]}]}]}`), &seed))
	f.Add(testkit.Must(proto.Marshal(&seed)))
	f.Fuzz(func(t *testing.T, request []byte) {
		text, err := otlpAsJSON(request)
		if err != nil {
			return
		}
		parsed, _ := repro.ParseExport(text)
		var calls []event.Event
		testkit.OK(repro.NewReceiver().Receive("", parsed, func(fresh []event.Event) error {
			calls = fresh
			return nil
		}))
		rejected := parsed.Unusable
		fields := countFields(request, seed.ProtoReflect().Descriptor(), jsonv.MaxDepth)
		if fields < len(calls)+rejected || 2*fields > len(request) {
			t.Errorf("counted %d fields in %d bytes, which hold %d calls", fields, len(request), len(calls)+rejected)
		}
		for _, call := range calls {
			testkit.Must(call.Normalize())
		}
	})
}
