package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
)

// cursorHeader carries a place in a query or a watch, so that bodies keep AgentState's shape.
const cursorHeader = "Thymus-Cursor"

// read is statecore.Read for what an agent asked to see. It is noted first, so nothing is seen unrecorded.
func read[T any](a *api, x *exchange, what any, look func(statecore.View) (T, error)) (answer T, _ error) {
	if err := a.store.NoteRead(x.ctx, x.ns, what); err != nil {
		return answer, err
	}
	return statecore.Read(x.ctx, a.store, look)
}

func (a *api) get(x *exchange) error {
	object, err := a.lookUp(x, x.r.PathValue("id"))
	if err != nil {
		return err
	}
	x.w.Header().Set("ETag", etag(object.Commit))
	if matches(x.etags("If-None-Match"), object.Commit) {
		x.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	return x.answerObject(&object)
}

func (a *api) lookUp(x *exchange, id string) (statecore.Object, error) {
	what := map[string]any{"op": "get", "id": id}
	// A "+" that was not escaped arrives as a space. As in AgentState, what is not a time is ignored.
	if at, err := time.Parse(time.RFC3339, strings.ReplaceAll(x.r.URL.Query().Get("at"), " ", "+")); err == nil {
		what["at"] = at.Format(time.RFC3339Nano)
		return read(a, x, what, func(v statecore.View) (statecore.Object, error) { return v.ObjectAt(x.ns, id, at) })
	}
	if err := a.store.NoteRead(x.ctx, x.ns, what); err != nil {
		return statecore.Object{}, err
	}
	return a.store.Object(x.ctx, x.ns, id)
}

func (a *api) state(x *exchange) error {
	// URL.Query would drop an id that it cannot read, and the hash would then not cover it.
	params, err := url.ParseQuery(x.r.URL.RawQuery)
	if err != nil {
		return invalid("the query string: %w", err)
	}
	state, err := read(a, x, map[string]any{"op": "state", "ids": params["id"]}, func(v statecore.View) (statecore.Assumption, error) {
		return v.State(x.ns, params["id"]...)
	})
	return x.reply(state, err)
}

type jsonPath struct {
	Equals map[string]any `json:"equals"`
}

type queryRequest struct {
	TagFilter map[string]string `json:"tag_filter,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
	JSONPath  jsonPath          `json:"jsonpath,omitzero"`
	Vector    *struct {
		Field     string    `json:"field"`
		TopK      int       `json:"top_k"`
		Embedding []float64 `json:"embedding"`
	} `json:"vector,omitempty"`
	Fields []string `json:"fields,omitempty"`
	Limit  *int     `json:"limit,omitempty"`
	Cursor string   `json:"cursor,omitempty"`
}

func (r queryRequest) query() statecore.Query {
	q := statecore.Query{Tags: map[string]string{}, Equals: r.JSONPath.Equals, Fields: r.Fields, Limit: r.Limit, After: r.Cursor}
	maps.Copy(q.Tags, r.TagFilter)
	for key, value := range r.Tags {
		if other, both := q.Tags[key]; both && other != value {
			return statecore.Query{Limit: new(0)} // all fields must hold, and these two cannot
		}
		q.Tags[key] = value
	}
	if r.Vector != nil {
		q.Vector = &statecore.Vector{Field: r.Vector.Field, TopK: r.Vector.TopK, Embedding: r.Vector.Embedding}
	}
	return q
}

func (a *api) query(x *exchange) error {
	r := queryRequest{Cursor: x.r.Header.Get(cursorHeader)}
	if err := decode(x.body, &r); err != nil {
		return err
	}
	var next string
	objects, err := read(a, x, map[string]any{"op": "query", "query": r}, func(v statecore.View) (objects []statecore.Object, err error) {
		defer a.metrics.timeQuery(time.Now(), r.Vector != nil)
		objects, next, err = v.Query(x.ns, r.query())
		return objects, err
	})
	if err != nil {
		return err
	}
	if next != "" {
		x.w.Header().Set(cursorHeader, next)
	}
	return x.answerObjects(objects)
}

type explainRequest struct {
	Namespace string `json:"ns"`
	Filter    struct {
		Tags     map[string]string `json:"tags"`
		JSONPath any               `json:"jsonpath"`
	} `json:"filter"`
	Vector *struct {
		Field string `json:"field"`
		K     int    `json:"k"`
	} `json:"top_k_vec"`
}

// explain runs a query's filters and reports what they took, in place of an estimate.
func (a *api) explain(x *exchange) error {
	var r explainRequest
	if err := decode(x.body, &r, "ns"); err != nil {
		return err
	}
	x.ns = r.Namespace
	if err := x.allow(captoken.Admin); err != nil {
		return err
	}
	return x.reply(read(a, x, map[string]any{"op": "explain", "query": r}, r.measure))
}

func (r explainRequest) measure(v statecore.View) (map[string]any, error) {
	plan, indexes, warnings := []map[string]any{}, []string{}, []string{}
	var q statecore.Query
	var left int
	var took time.Duration
	// narrow runs q as it stands, and returns the share of what was left that it keeps.
	narrow := func() (float64, error) {
		start, before := time.Now(), left
		objects, _, err := v.Query(r.Namespace, q)
		left, took = len(objects), time.Since(start)
		return float64(left) / float64(max(before, 1)), err
	}
	if _, err := narrow(); err != nil {
		return nil, err
	}
	q.Tags = r.Filter.Tags
	if len(q.Tags) > 0 {
		kept, err := narrow()
		if err != nil {
			return nil, err
		}
		plan = append(plan, map[string]any{"op": "filter", "on": "tags", "index": "tags", "selectivity": kept})
		indexes = append(indexes, "tags")
	}
	reads := left
	path, _ := r.Filter.JSONPath.(map[string]any)
	q.Equals, _ = path["equals"].(map[string]any)
	if len(q.Equals) > 0 {
		kept, err := narrow()
		if err != nil {
			return nil, err
		}
		plan = append(plan, map[string]any{"op": "filter", "on": "jsonpath", "index": "none", "selectivity": kept})
	} else if r.Filter.JSONPath != nil {
		warnings = append(warnings, `jsonpath has no "equals", so it filters nothing`)
	}
	if r.Vector != nil {
		plan = append(plan, map[string]any{"op": "ann", "field": r.Vector.Field, "algo": "exact", "candidates": left, "k": r.Vector.K})
	}
	if len(indexes) == 0 {
		warnings = append(warnings, "with no tags, every object in the namespace is read")
	}
	cost := map[string]any{"cpu_ms": took.Seconds() * 1000, "io_reads": reads}
	return map[string]any{"plan": plan, "estimated_cost": cost, "indexes_hit": indexes, "warnings": warnings}, nil
}

// watch sends a namespace's writes as server-sent events. It reads them from the
// ledger at the client's pace, so it holds no queue and cannot slow a writer.
func (a *api) watch(x *exchange) error {
	after, err := a.watchStart(x)
	if err != nil {
		return err
	}
	ctx, cancel := a.service.Node.UntilClosing(x.ctx)
	defer cancel()
	if expires := x.bearer.Expires(); !expires.IsZero() {
		defer time.AfterFunc(time.Until(expires), cancel).Stop()
	}
	a.metrics.watchers.Inc()
	defer a.metrics.watchers.Dec()
	httpx.BufferLittle(x.r)

	x.w.Header().Set("Content-Type", "text/event-stream")
	x.w.Header().Set("Cache-Control", "no-cache")
	x.w.Header().Set(cursorHeader, strconv.FormatInt(after, 10))
	// Twice the patience leaves time to tell a slow client where to resume.
	out := stream{x.w, 2 * a.patience}
	for _, err = out.Write(nil); err == nil && ctx.Err() == nil && x.r.Method != http.MethodHead; {
		after, err = a.sendNext(ctx, out, x.ns, after)
	}
	if errors.Is(err, errSlow) || errors.Is(err, os.ErrDeadlineExceeded) {
		a.metrics.drops.Inc()
		frame, _ := frameOf(after, map[string]any{"error": "overflow", "last_commit": after}) // it always encodes
		_, _ = out.Write(frame)                                                               // the last whole event says as much
	}
	return nil
}

// watchStart returns the sequence number that the client has seen up to.
func (a *api) watchStart(x *exchange) (int64, error) {
	cursor := cmp.Or(x.r.Header.Get("Last-Event-ID"), x.r.URL.Query().Get("from_commit"))
	head, err := read(a, x, map[string]any{"op": "watch", "from_commit": cursor}, func(v statecore.View) (int64, error) {
		// State refuses a namespace that cannot exist, while a status can still be sent.
		if _, err := v.State(x.ns); err != nil {
			return 0, err
		}
		return v.Ledger().Head(x.ns)
	})
	if err != nil || cursor == "" {
		return head, err
	}
	after, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil || after < 0 {
		return 0, invalid("the cursor must be a commit_seq")
	}
	a.metrics.resumes.Inc()
	// A cursor from another store must not hide what is written from now on.
	return min(after, head), nil
}

var errSlow = errors.New("the watcher is too slow")

// sendNext sends the next updates or a heartbeat, and returns the cursor after what was sent whole.
func (a *api) sendNext(ctx context.Context, out stream, ns string, after int64) (int64, error) {
	beat, cancel := context.WithTimeout(ctx, a.heartbeat)
	defer cancel()
	updates, err := a.store.Updates(beat, ns, after)
	if err != nil && beat.Err() != nil && ctx.Err() == nil {
		_, err = out.Write([]byte(": alive\n\n"))
	}
	// Each write wakes the client, so the events go out in few.
	frames := frameBuffers.Get().(*bytes.Buffer)
	defer frameBuffers.Put(frames)
	frames.Reset()
	for first, i := 0, 0; i < len(updates); i++ {
		u := updates[i]
		frame, err := statecore.Encoded(u, func() (eventFrame, error) { return frameOf(u.Seq, watchEventOf(ns, u)) })
		if err != nil {
			return after, err
		}
		frames.Write(frame)
		if frames.Len() < bytesInWrite && i+1 < len(updates) {
			continue
		}
		start := time.Now()
		if _, err := frames.WriteTo(out); err != nil {
			return after, err
		}
		a.metrics.countSent(updates[first : i+1])
		after, first = u.Seq, i+1
		if time.Since(start) > a.patience {
			return after, errSlow
		}
	}
	return after, err
}

const bytesInWrite = 32 << 10

var frameBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (m *metrics) countSent(updates []statecore.Update) {
	puts, now := 0, time.Now()
	for _, u := range updates {
		if u.Object != nil {
			puts++
			m.lag.Observe(now.Sub(u.Object.Time).Seconds())
		}
	}
	m.events.WithLabelValues("put").Add(float64(puts))
	m.events.WithLabelValues("delete").Add(float64(len(updates) - puts))
}

type watchEvent struct {
	Type      string            `json:"type"`
	Object    *statecore.Object `json:"obj,omitempty"`
	Namespace string            `json:"ns,omitempty"`
	ID        string            `json:"id,omitempty"`
	Seq       int64             `json:"commit_seq"`
}

func watchEventOf(ns string, u statecore.Update) watchEvent {
	if u.Object == nil {
		return watchEvent{Type: "delete", Namespace: ns, ID: u.ID, Seq: u.Seq}
	}
	return watchEvent{Type: "put", Object: u.Object, Seq: u.Seq}
}

// An eventFrame is one server-sent event.
type eventFrame []byte

// frameOf puts the data first, because AgentState's Python client drops an event that starts with its id.
func frameOf(id int64, v any) (eventFrame, error) {
	data, err := jsonv.Marshal(v)
	return fmt.Appendf(nil, "data: %s\nid: %d\n\n", data, id), err
}
