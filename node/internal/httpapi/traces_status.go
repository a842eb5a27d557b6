package httpapi

import (
	"cmp"
	"net/http"
	"path"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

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

// rpcCodes has the gRPC code for each HTTP status that an export can be refused with.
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
