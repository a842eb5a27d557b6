package relay

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"net/http"
	"strconv"

	"github.com/thymus-network/thymus/node/internal/grpcapi"
)

const (
	// resumeHeader tells any of the streams where to go on from, and startHeader is where one says that it has started.
	resumeHeader = "Last-Event-ID"
	startHeader  = "Thymus-Cursor"

	grpcStatus      = "Grpc-Status"
	grpcUnavailable = "14"
)

// A stream is a watch or a subscription to alerts, as server-sent events or over gRPC.
// Its client gets whole messages only, so that another writer can send the next.
type stream struct {
	path    string
	isGRPC  bool
	partial []byte
	// cursor is that of the last message, or of the start.
	cursor  string
	refused bool
}

func newStream(path string, header http.Header) *stream {
	return &stream{path: path, isGRPC: grpcapi.IsStream(path), cursor: header.Get(startHeader)}
}

// wholeMessages takes the next bytes, and returns the messages that they complete.
func (s *stream) wholeMessages(data []byte) []byte {
	all := append(s.partial, data...)
	next := s.nextEvent
	if s.isGRPC {
		next = s.nextFrame
	}
	whole := 0
	for size := next(all); size > 0; size = next(all[whole:]) {
		whole += size
	}
	s.partial = all[whole:]
	if len(s.partial) == 0 {
		s.partial = nil
	}
	return all[:whole]
}

// nextEvent returns the size of the first one, or 0 if it is not all there, and notes its cursor.
func (s *stream) nextEvent(data []byte) int {
	event, _, complete := bytes.Cut(data, []byte("\n\n"))
	if !complete {
		return 0
	}
	for line := range bytes.SplitSeq(event, []byte("\n")) {
		if id, found := bytes.CutPrefix(line, []byte("id: ")); found {
			s.cursor = string(id)
		}
	}
	return len(event) + len("\n\n")
}

// nextFrame is the same for gRPC, whose messages follow a flag for gzip and their length.
func (s *stream) nextFrame(data []byte) int {
	const prefix = 5
	if len(data) < prefix {
		return 0
	}
	size := prefix + int(binary.BigEndian.Uint32(data[1:]))
	if len(data) < size {
		return 0
	}
	if cursor := grpcapi.CursorOf(s.path, data[prefix:size], data[0] == 1); cursor > 0 {
		s.cursor = strconv.FormatInt(cursor, 10)
	}
	return size
}

// goesOn reports whether a stream that its writer has ended is to be taken up again.
func (s *stream) goesOn(header http.Header) bool {
	if s.isGRPC {
		return cmp.Or(header.Get(grpcStatus), header.Get(http.TrailerPrefix+grpcStatus), grpcUnavailable) == grpcUnavailable
	}
	return !s.refused
}

// rewind readies the request for the next writer.
func (s *stream) rewind(request http.Header) {
	s.partial = nil
	if s.cursor != "" {
		request.Set(resumeHeader, s.cursor)
	}
}

// end says why, where there is a way to.
func (s *stream) end(header http.Header) {
	if s.isGRPC {
		header.Set(http.TrailerPrefix+grpcStatus, grpcUnavailable)
	}
}
