package relay

import (
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/thymus-network/thymus/internal/operator/httpx"
)

// How one try has ended.
type outcome int

const (
	complete    outcome = iota
	unanswered          // the client has been sent nothing by it, and it can be made again
	interrupted         // a stream was under way, and can go on
	lost                // nobody knows what became of it
)

// clientPatience is how long a client has to send a body, and to take a write.
const clientPatience = time.Minute

// A reply stands between a writer and the client, and keeps back what a later try can do better.
type reply struct {
	client  http.ResponseWriter
	request *request
	// begun is set once the client has the status.
	begun  bool
	stream *stream // nil for any other answer

	// Of the try under way:
	header  http.Header
	status  int
	dropped bool
}

func newReply(client http.ResponseWriter, r *request) *reply {
	return &reply{client: client, request: r}
}

// from makes one try.
func (r *reply) from(writer Writer, port Port) outcome {
	r.header, r.status, r.dropped = http.Header{}, 0, false
	controller := http.NewResponseController(r.client)
	// A server without deadlines only waits longer.
	if r.request.ContentLength > 0 && !r.request.read {
		_ = controller.SetReadDeadline(time.Now().Add(clientPatience))
	}
	taken, cut := r.try(writer, port)
	_ = controller.SetWriteDeadline(time.Time{}) // a writer that closes leaves one behind

	silent := r.status == 0 || r.dropped
	switch {
	case r.stream != nil && !r.dropped && r.status != 0 && (cut || r.stream.goesOn(r.header)):
		r.stream.rewind(r.request.Header)
		return interrupted
	case silent && !r.request.spent.Load() && (!taken || r.request.isRepeatable()):
		return unanswered
	case silent:
		return lost
	case cut:
		panic(http.ErrAbortHandler) // the client must not take a part for the whole
	}
	maps.Copy(r.client.Header(), r.header) // the trailers
	return complete
}

// try also reports whether the answer was cut off.
func (r *reply) try(writer Writer, port Port) (taken, cut bool) {
	defer func() {
		fault := recover()
		if err, _ := fault.(error); fault != nil && !errors.Is(err, http.ErrAbortHandler) {
			panic(fault)
		}
		if fault != nil {
			taken, cut = true, true
		}
	}()
	return writer.try(port, r, r.request), false
}

// fail gives up. A stream that has begun just ends, and its client knows where to resume.
func (r *reply) fail(err error) {
	if r.stream != nil {
		r.stream.end(r.client.Header())
	}
	if r.begun {
		return
	}
	r.client.Header().Set("Retry-After", "1")
	httpx.Handler(func(http.ResponseWriter, *http.Request) error { return err }).ServeHTTP(r.client, r.request.Request)
}

func (r *reply) Header() http.Header { return r.header }

func (r *reply) WriteHeader(status int) {
	if r.status != 0 || status < http.StatusOK {
		return
	}
	r.status = status
	switch {
	case status == http.StatusServiceUnavailable && r.request.isRepeatable() && !r.request.asksHealth():
		r.dropped = true
	case r.begun:
		// The stream goes on, or else it is refused, as for a token that has expired.
		r.stream.refused = status != http.StatusOK
	default:
		r.begun = true
		maps.Copy(r.client.Header(), r.header)
		r.client.WriteHeader(status)
		if status == http.StatusOK && r.request.isStream() {
			r.stream = newStream(r.request.URL.Path, r.header)
		}
	}
}

func (r *reply) Write(data []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	if r.dropped || r.stream != nil && r.stream.refused {
		return len(data), nil
	}
	if r.stream == nil {
		return r.client.Write(data)
	}
	// The writer's own deadline is on its connection to this process.
	controller := http.NewResponseController(r.client)
	_ = controller.SetWriteDeadline(time.Now().Add(clientPatience))
	defer controller.SetWriteDeadline(time.Time{}) //nolint:errcheck // as above
	if _, err := r.client.Write(r.stream.wholeMessages(data)); err != nil {
		return 0, err
	}
	return len(data), controller.Flush()
}

func (r *reply) Flush() {
	r.WriteHeader(http.StatusOK)
	if !r.dropped {
		_ = http.NewResponseController(r.client).Flush() // the next write fails too
	}
}

// Unwrap lets a handler set deadlines.
func (r *reply) Unwrap() http.ResponseWriter { return r.client }
