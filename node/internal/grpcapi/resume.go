package grpcapi

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"

	"connectrpc.com/grpchealth"
	"google.golang.org/protobuf/proto"

	pb "github.com/thymus-network/thymus/proto/agentstate/v1"
	thymusv1 "github.com/thymus-network/thymus/proto/thymus/v1"
)

// These tell a process that passes calls on what it needs to know of them, by their paths.

func IsHealthCheck(path string) bool { return path == "/"+grpchealth.HealthV1ServiceName+"/Check" }

// IsDialogue reports whether the client may send more after an answer.
func IsDialogue(path string) bool { return strings.HasPrefix(path, "/grpc.reflection.") }

// IsStream reports whether the call can be taken up again, by giving a message's cursor as the header Last-Event-ID.
func IsStream(path string) bool {
	return path == pb.AgentStateWatchProcedure || path == thymusv1.AlertsSubscribeProcedure
}

// CursorOf returns that of one of a stream's messages, or 0.
func CursorOf(path string, message []byte, zipped bool) int64 {
	if zipped {
		unzipped, err := gzip.NewReader(bytes.NewReader(message))
		if err != nil {
			return 0
		}
		message, _ = io.ReadAll(unzipped) // a part has no cursor
	}
	if path == thymusv1.AlertsSubscribeProcedure {
		var alert thymusv1.Alert
		_ = proto.Unmarshal(message, &alert) // as above
		return alert.Seq
	}
	var e pb.WatchEvent
	_ = proto.Unmarshal(message, &e) // as above
	return int64(e.Commit)
}
