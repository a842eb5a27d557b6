package httpapi

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

type watcher struct {
	io.Closer
	lines *bufio.Reader
}

func (s *server) watch(params string, headers ...string) watcher {
	resp := s.send("GET /v1/n/watch"+params, nil, headers...) //nolint:bodyclose // closed with the test, if not before
	s.t.Cleanup(func() { resp.Body.Close() })
	testkit.Equal(s.t, "the content type", resp.Header.Get("Content-Type"), "text/event-stream")
	return watcher{resp.Body, bufio.NewReader(resp.Body)}
}

// next returns the next whole frame, or "" at the end.
func (w watcher) next() (frame string) {
	for !strings.HasSuffix(frame, "\n\n") {
		line, err := w.lines.ReadString('\n')
		if err != nil {
			return ""
		}
		frame += line
	}
	return strings.TrimSpace(frame)
}

func idOf(frame string) string {
	_, id, _ := strings.Cut(frame, "\nid: ")
	return id
}

func (s *server) awaitMetric(line string) {
	testkit.Eventually(s.t, line, func() bool { return strings.Contains(s.do("GET /metrics", "").body+"\n", line+"\n") })
}

// fill writes n objects faster than requests could.
func (s *server) fill(n int, body string) {
	for done := 0; done < n; {
		var batch []statecore.Write
		for ; done < n && len(batch) < 50; done++ {
			batch = append(batch, statecore.Write{Event: event.Event{Op: event.Put, Type: "t", ID: fmt.Sprint(done), Body: body}})
		}
		testkit.Must(s.store.Commit(s.t.Context(), "n", statecore.Terms{}, batch...))
	}
}

func TestAWatchStartsNowResumesAndIsReleased(t *testing.T) {
	s := serve(t)
	s.put("before", "0")
	live := s.watch("")
	written := s.put("a", "1")
	s.expect("DELETE "+objects+"/a", "", 204, "")
	const deleted = `data: {"type":"delete","ns":"n","id":"a","commit_seq":3}` + "\nid: 3"
	testkit.Equal(t, "a put", live.next(), `data: {"type":"put","obj":`+written.body+`,"commit_seq":2}`+"\nid: 2")
	testkit.Equal(t, "a delete", live.next(), deleted)

	resumed, replayed := s.watch("?from_commit=0", "Last-Event-ID", "2"), s.watch("?from_commit=0")
	testkit.Equal(t, "after the last event id", resumed.next(), deleted)
	testkit.Equal(t, "from the start", idOf(replayed.next()), 1)
	s.awaitMetric(`watch_clients{proto="sse"} 3`)
	live.Close()
	resumed.Close()
	s.awaitMetric(`watch_clients{proto="sse"} 1`)
}

func TestAWatcherThatKeepsUpNeverOverflows(t *testing.T) {
	t.Parallel()
	s := serve(t)
	w := s.watch("")
	const n = 10_050
	s.fill(n, "")
	for seq := 1; seq <= n; seq++ {
		if frame := w.next(); idOf(frame) != fmt.Sprint(seq) || strings.Contains(frame, "overflow") {
			t.Fatalf("event %d is %q", seq, frame)
		}
	}
}

func TestAnIdleWatchGetsHeartbeats(t *testing.T) {
	w := serve(t, func(a *api) { a.heartbeat = time.Millisecond }).watch("")
	testkit.Equal(t, "two frames", w.next()+w.next(), ": alive: alive")
}

func TestAStalledWatcherIsDroppedAndResumesWithoutAGap(t *testing.T) {
	t.Parallel()
	s := serve(t, func(a *api) { a.patience = 100 * time.Millisecond })
	stalled := s.watch("")
	const n = 200
	s.fill(n, strings.Repeat("x", 64<<10)) // more than the sockets hold
	s.awaitMetric(`watch_drops_total{reason="overflow"} 1`)
	cursor := "0"
	for frame := stalled.next(); frame != ""; frame = stalled.next() {
		cursor = idOf(frame)
	}
	var seen int
	testkit.Must(fmt.Sscan(cursor, &seen))
	testkit.Equal(t, "the event after the cursor", idOf(s.watch("", "Last-Event-ID", cursor).next()), seen+1)
}

func TestASlowWatcherIsToldWhereToResume(t *testing.T) {
	s := serve(t)
	s.fill(3, strings.Repeat("x", bytesInWrite))
	// A recorder has no deadlines, so with no patience every write is slow and none fails.
	hasty, answer := newAPI(s.service, s.guard, s.dir), httptest.NewRecorder()
	hasty.patience = -1
	hasty.handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, s.url+"/v1/n/watch?from_commit=1", nil))
	_, last, _ := strings.Cut(answer.Body.String(), "\n\n")
	testkit.Equal(t, "the last frame", last, `data: {"error":"overflow","last_commit":2}`+"\nid: 2\n\n")
}
