package relay

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/node/internal/grpcapi"
)

// maxKept is the largest body that is kept, to be sent again. A larger one is passed on as it comes.
const maxKept = 256 << 10

// A request may be tried several times.
type request struct {
	*http.Request

	// start is what has been read of the body, and whole says that it is all.
	start       []byte
	read, whole bool
	// spent is set once a writer has read what is not kept.
	spent atomic.Bool
}

func (r *request) asksHealth() bool {
	return r.URL.Path == "/health" || grpcapi.IsHealthCheck(r.URL.Path)
}

func (r *request) isStream() bool {
	path := r.URL.Path
	isWatch := strings.HasSuffix(path, "/watch") && strings.Count(r.URL.EscapedPath(), "/") == 3
	return r.Method == http.MethodGet && (isWatch || control.IsAlertStream(path)) || grpcapi.IsStream(path)
}

// isRepeatable reports whether it only reads.
func (r *request) isRepeatable() bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead || r.isStream()
}

// fresh returns the request with its body from the beginning.
func (r *request) fresh() *http.Request {
	again := r.Clone(r.Context())
	if r.ContentLength == 0 {
		return again
	}
	// In reflection the client waits for an answer before it goes on.
	if !r.read && r.ContentLength <= maxKept && !grpcapi.IsDialogue(r.URL.Path) {
		var err error
		r.start, err = io.ReadAll(io.LimitReader(r.Body, maxKept+1))
		r.read, r.whole = true, err == nil && len(r.start) <= maxKept
	}
	body := io.Reader(bytes.NewReader(r.start))
	if !r.whole {
		body = io.MultiReader(body, rest{r})
	}
	again.Body = io.NopCloser(body)
	return again
}

type rest struct{ of *request }

func (r rest) Read(p []byte) (int, error) {
	r.of.spent.Store(true)
	return r.of.Body.Read(p)
}
