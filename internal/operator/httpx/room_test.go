package httpx

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
)

const testLimit = 4 << 20

// roomServer answers with a body's length, once work has returned.
func roomServer(t *testing.T, room *Room, work func(size int)) *httptest.Server {
	s := httptest.NewServer(Handler(func(w http.ResponseWriter, r *http.Request) error {
		return room.Serve(w, r, testLimit, func(w http.ResponseWriter) error {
			body, err := Body(w, r, testLimit)
			if err != nil {
				return err
			}
			work(len(body))
			return Write(w, http.StatusOK, len(body))
		})
	}))
	t.Cleanup(s.Close)
	return s
}

func post(s *httptest.Server, body io.Reader) string {
	answer, err := s.Client().Post(s.URL, "text/plain", body)
	if err != nil {
		return err.Error()
	}
	defer answer.Body.Close()
	return fmt.Sprint(answer.StatusCode, " ", strings.TrimSpace(string(testkit.Must(io.ReadAll(answer.Body)))))
}

func sized(n int) io.Reader { return strings.NewReader(strings.Repeat("x", n)) }

func (m *Room) freeBytes() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.free
}

func smallRoom(chunks int) *Room {
	room := NewRoom()
	room.free, room.grace, room.patience = chunks*chunkBytes, time.Hour, time.Hour
	return room
}

func TestBodiesOfAnySizeComeThroughARoomThatNoneFits(t *testing.T) {
	room := smallRoom(2)
	s := roomServer(t, room, func(int) {})
	var clients sync.WaitGroup
	for _, size := range []int{0, smallBody, smallBody + 1, smallBody + 1 + chunkBytes, 300_000, 300_001, testLimit} {
		for _, body := range []io.Reader{sized(size), io.MultiReader(sized(size))} { // the second has no declared length
			clients.Go(func() { testkit.Equal(t, "the answer", post(s, body), fmt.Sprint("200 ", size)) })
		}
	}
	clients.Wait()
	testkit.Equal(t, "one byte more", post(s, io.MultiReader(sized(testLimit+1)))[:3], "413")
	testkit.Eventually(t, "all room is given back", func() bool { return room.freeBytes() == 2*chunkBytes })
}

func TestLargeRequestsWaitAndSmallOnesPass(t *testing.T) {
	room, proceed := smallRoom(4), make(chan struct{})
	var working atomic.Int64
	s := roomServer(t, room, func(size int) {
		if size > smallBody {
			working.Add(1)
			<-proceed
		}
	})
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() { testkit.Equal(t, "a large one", post(s, sized(chunkBytes)), fmt.Sprint("200 ", chunkBytes)) })
	}
	testkit.Eventually(t, "the room is full", func() bool { return working.Load() >= 4 && room.isCrowded() })
	testkit.Equal(t, "a small one", post(s, sized(100)), "200 100")
	testkit.Equal(t, "large ones at work", working.Load(), 4)
	close(proceed)
	clients.Wait()
}

// stall declares the largest body, and sends only some of it.
func stall(t *testing.T, s *httptest.Server, sent int) net.Conn {
	conn := testkit.Must(net.Dial("tcp", s.Listener.Addr().String()))
	t.Cleanup(func() { conn.Close() })
	const request = "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
	testkit.Must(fmt.Fprintf(conn, request, testLimit, strings.Repeat("x", sent)))
	return conn
}

func TestASlowSenderHoldsOnlyWhatItHasSentAndOnlyWhileNobodyWaits(t *testing.T) {
	room := smallRoom(1)
	room.grace = 10 * time.Millisecond
	s := roomServer(t, room, func(int) {})
	stall(t, s, 100)
	holder := stall(t, s, smallBody+100)
	testkit.Eventually(t, "one holds the room", func() bool { return room.freeBytes() == 0 })
	testkit.Equal(t, "another", post(s, sized(300_000)), "200 300000")
	status := make([]byte, len("HTTP/1.1 408"))
	testkit.Must(io.ReadFull(holder, status))
	testkit.Equal(t, "the slow one", string(status), "HTTP/1.1 408")
}

func TestARequestThatFindsNoRoomInTimeIsToldToTryAgain(t *testing.T) {
	room := smallRoom(1)
	room.patience = time.Millisecond
	room.take(t.Context(), new(guest))
	request := httptest.NewRequest(http.MethodPost, "/", sized(chunkBytes))
	err := room.Serve(httptest.NewRecorder(), request, testLimit, func(http.ResponseWriter) error { return nil })
	testkit.Equal(t, "the status", StatusOf(err), http.StatusServiceUnavailable)
	testkit.Equal(t, "still waiting", room.isCrowded(), false)
}
