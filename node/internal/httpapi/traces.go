package httpapi

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"

	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

const (
	tracesOp = "traces"
	// maxTraces bounds an export, before and after it is unzipped. Spans that
	// carry whole prompts come in batches of hundreds.
	maxTraces = 32 << 20
	// maxFields bounds one in protobuf, where two bytes make a span that takes hundreds.
	maxFields = 2_000_000

	protobufType = "application/x-protobuf"
	whyRejected  = "a tool span needs gen_ai.tool.name or tool.name, and must fit the limits of an event"
)

// traces is an OTLP/HTTP receiver. A span is a call that has run, so it is recorded and not judged.
func (a *api) traces(x *exchange) error {
	x.ns = cmp.Or(x.ns, statecore.DefaultNamespace)
	if err := x.allow(captoken.Put); err != nil {
		return err
	}
	binary := isProtobuf(x.r)
	request, err := unzipped(x.body, x.r.Header.Get("Content-Encoding"))
	if err == nil && binary {
		request, err = otlpAsJSON(request)
	}
	if err != nil {
		return err
	}
	export, err := repro.ParseExport(textfile.Decode(request))
	if err != nil {
		return invalid("the body is not OTLP's JSON (for protobuf, send Content-Type: %s): %w", protobufType, err)
	}
	err = a.spans.Receive(x.ns, export, func(calls []event.Event) error { return a.store.Witness(x.ctx, x.ns, calls...) })
	if err != nil {
		return err
	}
	rejected := export.Unusable
	switch {
	case binary:
		x.w.Header().Set("Content-Type", protobufType)
		_, _ = x.w.Write(exportResponse(rejected)) // if the client has gone, there is nobody to tell
		return nil
	case rejected > 0:
		partial := map[string]string{"rejectedSpans": strconv.Itoa(rejected), "errorMessage": whyRejected}
		return x.answer(map[string]any{"partialSuccess": partial})
	}
	return x.answer(struct{}{})
}

// isProtobuf reports whether an export says that it is. All else is tried as JSON.
func isProtobuf(r *http.Request) bool {
	contentType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return contentType == protobufType || contentType == "application/protobuf"
}

func unzipped(body []byte, encoding string) ([]byte, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return body, nil
	case "gzip":
	default:
		return nil, httpx.Errorf(http.StatusUnsupportedMediaType, "the encoding %.40q is not gzip", encoding)
	}
	r, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(r, maxTraces+1))
	}
	if err != nil {
		return nil, invalid("the body is not gzip: %w", err)
	}
	if len(body) > maxTraces {
		return nil, httpx.Errorf(http.StatusRequestEntityTooLarge,
			"unzipped, the request is larger than the limit of %d MiB", maxTraces>>20)
	}
	return body, nil
}

// otlpAsJSON lets one reader serve both encodings. TracesData has the bytes of
// an export request, whose own package would link a gRPC gateway.
func otlpAsJSON(request []byte) ([]byte, error) {
	var traces tracev1.TracesData
	if countFields(request, traces.ProtoReflect().Descriptor(), jsonv.MaxDepth) > maxFields {
		return nil, httpx.Errorf(http.StatusRequestEntityTooLarge, "the request holds more than the limit of %d fields", maxFields)
	}
	if err := (proto.UnmarshalOptions{RecursionLimit: jsonv.MaxDepth}).Unmarshal(request, &traces); err != nil {
		return nil, invalid("the body is not an OTLP trace export: %w", err)
	}
	return protojson.Marshal(&traces)
}

// countFields counts those of a message at every level, as far as it can be read.
func countFields(message []byte, of protoreflect.MessageDescriptor, room int) (fields int) {
	for ; room > 0 && fields <= maxFields; fields++ {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if field := of.Fields().ByNumber(number); kind == protowire.BytesType && field != nil && field.Message() != nil {
			_, _, tag := protowire.ConsumeTag(message)
			inner, _ := protowire.ConsumeBytes(message[tag:])
			fields += countFields(inner, field.Message(), room-1)
		}
		message = message[size:]
	}
	return fields
}

func exportResponse(rejected int) []byte {
	if rejected == 0 {
		return nil
	}
	partial := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), uint64(rejected))
	partial = protowire.AppendString(protowire.AppendTag(partial, 2, protowire.BytesType), whyRejected)
	return protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), partial)
}

// A fallible handler answers, or returns the error to answer with. An OTLP exporter
// gets that in the form which it can read, and any other client in the node's own.
type fallible httpx.Handler

func (h fallible) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !isExport(r) {
		httpx.Handler(h).ServeHTTP(w, r)
		return
	}
	if err := h(w, r); err != nil {
		refuseExport(w, r, err)
	}
}

// isExport goes by the path, since a request can be refused before it is routed.
func isExport(r *http.Request) bool {
	namespaced, _ := path.Match("/v1/*/traces", r.URL.EscapedPath()) // the pattern is sound
	return r.Method == http.MethodPost && (namespaced || r.URL.Path == "/v1/traces")
}

var rpcCodes = map[int]code.Code{
	http.StatusBadRequest:            code.Code_INVALID_ARGUMENT,
	http.StatusUnauthorized:          code.Code_UNAUTHENTICATED,
	http.StatusForbidden:             code.Code_PERMISSION_DENIED,
	http.StatusRequestTimeout:        code.Code_DEADLINE_EXCEEDED,
	http.StatusRequestEntityTooLarge: code.Code_RESOURCE_EXHAUSTED,
	http.StatusUnsupportedMediaType:  code.Code_INVALID_ARGUMENT,
	http.StatusTooManyRequests:       code.Code_RESOURCE_EXHAUSTED,
	http.StatusInternalServerError:   code.Code_INTERNAL,
	http.StatusServiceUnavailable:    code.Code_UNAVAILABLE,
}

// refuseExport answers with a google.rpc.Status in the request's encoding, as OTLP/HTTP requires.
func refuseExport(w http.ResponseWriter, r *http.Request, why error) {
	httpStatus := httpx.StatusOf(why)
	if httpStatus == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	rpcCode := int32(cmp.Or(rpcCodes[httpStatus], code.Code_UNKNOWN))
	message := strings.ToValidUTF8(disk.Advise(why).Error(), "\uFFFD")
	if !isProtobuf(r) {
		_ = httpx.Write(w, httpStatus, map[string]any{"code": rpcCode, "message": message}) // it always encodes
		return
	}
	body, _ := proto.Marshal(&status.Status{Code: rpcCode, Message: message}) // fails only for invalid UTF-8
	w.Header().Set("Content-Type", protobufType)
	w.WriteHeader(httpStatus)
	_, _ = w.Write(body) // if the client has gone, there is nobody to tell
}
