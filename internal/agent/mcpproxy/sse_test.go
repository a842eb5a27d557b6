package mcpproxy

import (
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

func TestEventsAreFoundHoweverTheStreamIsCut(t *testing.T) {
	const stream = ": alive\n\nid: 1\nevent: message\ndata: a\ndata:b\n\ndata: c:d\n\ndata: unfinished\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for size := 1; size < 2*len(stream); size++ {
			var seen strings.Builder
			tap := &eventTap{see: func(name string, data []byte) error {
				seen.WriteString(name + "=" + string(data))
				return nil
			}}
			for piece := range slices.Chunk([]byte(strings.ReplaceAll(stream, "\n", end)), size) {
				testkit.Must(tap.Write(piece))
			}
			testkit.Equal(t, "events", seen.String(), "message=a\nb\n=c:d\n")
		}
	}
}
