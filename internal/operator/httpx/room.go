package httpx

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// What agents' requests may have in flight, in bytes of their bodies.
const (
	// smallBody takes no room, and never waits. So does the start of any other.
	smallBody = 16 << 10
	// roomBytes may have been received, of which workBytes are worked on: decoding takes several times a body's size.
	roomBytes = 8 << 20
	workBytes = 2 << 20
	// No one request counts for more of the work, so that there is always some for others.
	mostWork = workBytes / 4
	// A body is given room as it arrives, so to declare a large one takes none.
	chunkBytes = 64 << 10
	// zipRatio is what a compressed body is taken to expand by.
	zipRatio = 32
)

// A Room bounds the memory that large requests take together. Those that do not fit wait, oldest first.
type Room struct {
	// patience is how long a request may wait for room, and how long for its sender.
	patience time.Duration
	// grace is how long a sender that holds room may take over a chunk, while others wait.
	grace time.Duration
	work  *semaphore.Weighted

	mu       sync.Mutex
	free     int
	arrivals int
	// moving counts those who hold room, and do not wait for more.
	moving  int
	waiting []*guest // oldest first
}

func NewRoom() *Room {
	return &Room{patience: 30 * time.Second, grace: 2 * time.Second, work: semaphore.NewWeighted(workBytes), free: roomBytes}
}

// A guest is one large request.
type guest struct {
	arrival, held int
	granted       chan struct{}
}

var errNoRoom = Errorf(http.StatusServiceUnavailable, "the node has too many large requests under way; try again")

// Serve calls handle once a request's body has arrived, and has its turn. The body is then in memory, up to a little
// past limit; it is for handle to refuse that, or a body that ends in an error. The room is freed when the answer begins.
func (m *Room) Serve(w http.ResponseWriter, r *http.Request, limit int64, handle func(http.ResponseWriter) error) error {
	zipped := cmp.Or(r.Header.Get("Content-Encoding"), r.Header.Get("Grpc-Encoding"), "identity") != "identity"
	if r.ContentLength > limit || r.ContentLength >= 0 && r.ContentLength <= smallBody && !zipped {
		return handle(w)
	}
	ctx, cancel := context.WithTimeout(r.Context(), m.patience)
	defer cancel()
	g := new(guest)
	defer m.leave(g)
	size, err := m.receive(ctx, g, w, r, limit)
	if err != nil {
		return err
	}
	if zipped {
		size *= zipRatio
	}
	if size <= smallBody {
		return handle(w)
	}
	share := min(size, mostWork)
	if m.work.Acquire(ctx, share) != nil {
		return errNoRoom
	}
	leave := sync.OnceFunc(func() {
		m.work.Release(share)
		m.leave(g)
	})
	defer leave()
	return handle(answer{w, leave})
}

// receive replaces r's body with one in memory. It fails only for want of room.
func (m *Room) receive(ctx context.Context, g *guest, w http.ResponseWriter, r *http.Request, limit int64) (size int64, _ error) {
	chunk, err := io.ReadAll(io.LimitReader(r.Body, smallBody+1))
	parts, size := []io.Reader{bytes.NewReader(chunk)}, int64(len(chunk))
	sender := http.NewResponseController(w)
	left := m.patience
	for more := size > smallBody; more && err == nil && size <= limit; more = len(chunk) == chunkBytes {
		// The wait is not the sender's fault. A server without deadlines only waits longer.
		_ = sender.SetReadDeadline(time.Time{})
		if !m.take(ctx, g) {
			_ = sender.SetReadDeadline(time.Now()) // or the server would wait for the rest
			return 0, errNoRoom
		}
		started := time.Now()
		_ = sender.SetReadDeadline(started.Add(left))
		chunk, err = m.readChunk(r.Body, sender)
		left -= time.Since(started)
		parts = append(parts, bytes.NewReader(chunk))
		size += int64(len(chunk))
	}
	switch {
	case err != nil:
		m.leave(g)
		parts, size = []io.Reader{broken{err}}, 0
	case size > limit:
		parts = append(parts, r.Body)
	case size > smallBody:
		_ = sender.SetReadDeadline(time.Time{})
	}
	r.Body = io.NopCloser(io.MultiReader(parts...))
	return size, nil
}

type broken struct{ err error }

func (b broken) Read([]byte) (int, error) { return 0, b.err }

// readChunk gives up on a sender that is slow while others wait for its room.
func (m *Room) readChunk(body io.Reader, sender *http.ResponseController) ([]byte, error) {
	read, cut := make(chan struct{}), make(chan bool)
	go func() {
		for {
			select {
			case <-read:
				cut <- false
				return
			case <-time.After(m.grace):
			}
			if m.isCrowded() {
				_ = sender.SetReadDeadline(time.Now())
				cut <- true
				return
			}
		}
	}()
	chunk, err := io.ReadAll(io.LimitReader(body, chunkBytes))
	close(read)
	if <-cut {
		return nil, os.ErrDeadlineExceeded
	}
	return chunk, err
}

func (m *Room) isCrowded() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.waiting) > 0
}

// take waits for room for one more chunk, and reports whether it has got it.
func (m *Room) take(ctx context.Context, g *guest) bool {
	m.mu.Lock()
	if g.arrival == 0 {
		m.arrivals++
		g.arrival, g.granted = m.arrivals, make(chan struct{}, 1)
	}
	if g.held > 0 {
		m.moving--
	}
	place, _ := slices.BinarySearchFunc(m.waiting, g.arrival, func(other *guest, arrival int) int { return other.arrival - arrival })
	m.waiting = slices.Insert(m.waiting, place, g)
	m.grant()
	m.mu.Unlock()
	select {
	case <-g.granted:
		return true
	case <-ctx.Done():
		return false
	}
}

// grant lets the oldest overdraw if all who hold room are waiting for more, since none of them could finish.
func (m *Room) grant() {
	for len(m.waiting) > 0 && (m.free >= chunkBytes || m.moving == 0) {
		g := m.waiting[0]
		m.waiting = slices.Delete(m.waiting, 0, 1)
		m.free -= chunkBytes
		m.moving++
		g.held += chunkBytes
		g.granted <- struct{}{}
	}
}

// leave may be called more than once.
func (m *Room) leave(g *guest) {
	if g.arrival == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if place := slices.Index(m.waiting, g); place >= 0 {
		m.waiting = slices.Delete(m.waiting, place, place+1)
	} else if g.held > 0 {
		m.moving--
	}
	m.free += g.held
	g.held = 0
	m.grant()
}

// An answer leaves the room before it is written, as its reader may be slow too.
type answer struct {
	http.ResponseWriter
	leave func()
}

func (a answer) Write(p []byte) (int, error) {
	a.leave()
	return a.ResponseWriter.Write(p)
}

func (a answer) Flush() {
	a.leave()
	_ = http.NewResponseController(a.ResponseWriter).Flush() // the next write fails too
}

func (a answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }
