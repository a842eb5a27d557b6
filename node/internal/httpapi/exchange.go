package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
)

// An exchange is one request from the holder of a genuine token, and its answer.
type exchange struct {
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context // names the actor
	ns     string
	body   []byte
	bearer captoken.Bearer
}

func (a *api) serve(rt route) http.Handler {
	count, took := a.metrics.ops.WithLabelValues(rt.op), a.metrics.timer(rt.op)
	return fallible(func(w http.ResponseWriter, r *http.Request) error {
		bearer, err := a.guard.Identify(r.Header.Get("Authorization"))
		if err != nil {
			return err
		}
		return a.room.Serve(w, r, rt.limit(), func(w http.ResponseWriter) error {
			x, err := admit(w, r, rt, bearer)
			if err != nil {
				return err
			}
			count.Inc()
			defer took(time.Now())
			return rt.handle(a, x)
		})
	})
}

func (rt route) limit() int64 {
	if rt.op == tracesOp {
		return maxTraces
	}
	return event.MaxSize
}

// admit reads the body before it allows a put, so that a token's size limit is
// held against what was sent, whatever was declared.
func admit(w http.ResponseWriter, r *http.Request, rt route, bearer captoken.Bearer) (_ *exchange, err error) {
	x := &exchange{w: w, r: r, ctx: actor.With(r.Context(), bearer.Actor), ns: r.PathValue("ns"), bearer: bearer}
	if x.body, err = httpx.Body(w, r, rt.limit()); err != nil {
		return nil, err
	}
	switch rt.verb {
	case byBody:
		return x, nil
	case globalAdmin:
		return x, bearer.Allow(captoken.Need{Namespace: captoken.Global, Verb: captoken.Admin})
	}
	return x, x.allow(rt.verb)
}

func (x *exchange) allow(verb string) error {
	return x.bearer.Allow(captoken.Need{Namespace: x.ns, Verb: verb, Bytes: int64(len(x.body))})
}

func (x *exchange) answer(v any) error { return httpx.Write(x.w, http.StatusOK, v) }

func (x *exchange) reply(v any, err error) error {
	if err != nil {
		return err
	}
	return x.answer(v)
}

func (x *exchange) done() error {
	x.w.WriteHeader(http.StatusNoContent)
	return nil
}

func parse(data []byte) (any, error) {
	v, err := jsonv.Decode(data)
	if err != nil {
		return nil, httpx.BadRequest(fmt.Errorf("the body is not JSON: %w", err))
	}
	return v, nil
}

// decode reads a JSON object into a struct. As in AgentState, bad JSON is a 400,
// a missing or mistyped field is a 422, and an unknown field is ignored.
func decode(data []byte, into any, required ...string) error {
	v, err := parse(data)
	if err != nil {
		return err
	}
	fields, ok := v.(map[string]any)
	if !ok {
		return misshapen("the body must be a JSON object")
	}
	for _, name := range required {
		// Null is a body like any other.
		if value, given := fields[name]; !given || value == nil && name != "body" {
			return misshapen("missing field %q", name)
		}
	}
	// encoding/json would take an unknown "ID" for "id".
	known := len(fields)
	maps.DeleteFunc(fields, func(key string, _ any) bool { return key != strings.ToLower(key) })
	if len(fields) < known {
		data = jsonv.Encode(fields)
	}
	err = jsonv.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return misshapen("field %.80q cannot hold this %.40s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return misshapen("%v", err)
	}
	return nil
}

func decodeOptional(data []byte, into any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	return decode(data, into)
}

func misshapen(format string, args ...any) error {
	return httpx.Errorf(http.StatusUnprocessableEntity, format, args...)
}

func invalid(format string, args ...any) error { return httpx.BadRequest(fmt.Errorf(format, args...)) }

// seconds converts a count from a request, which cannot overflow in this type.
func seconds(n uint32) time.Duration { return time.Duration(n) * time.Second }

// A stream is an answer in parts, each of which the client must take in time.
type stream struct {
	w     http.ResponseWriter
	limit time.Duration
}

func (s stream) Write(p []byte) (int, error) {
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(s.limit)) // a server without deadlines only waits longer
	n, err := s.w.Write(p)
	if err == nil {
		err = control.Flush()
	}
	if err == nil {
		_ = control.SetWriteDeadline(time.Time{}) // over HTTP/2 it would also end an idle stream
	}
	return n, err
}
