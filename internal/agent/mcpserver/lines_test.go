package mcpserver

import (
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestEveryLineIsAnsweredWhateverCameBefore(t *testing.T) {
	s := Server{Link: control.NewLink(datadir.Dir(t.TempDir())), Namespace: "default"}
	unreadable := []string{
		"junk", `{"jsonrpc":"2.0","id":`, "7", "{}", "[]", `[{"jsonrpc":"2.0","id":5,"method":"ping"}]`, strings.Repeat("x", maxLine+1<<16),
	}
	in := "\ufeff" + `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}` +
		"\r\n\n" +
		`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + strings.Join(unreadable, "\n") + "\n" +
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"check_call","arguments":{"tool":"a"}}}`
	var out strings.Builder
	testkit.OK(s.Serve(t.Context(), strings.NewReader(in), &out))
	for part, want := range map[string]int{
		"could not read": len(unreadable), "limit of 16 MiB": 1, `"serverInfo"`: 1, `\"decision\":\"allow\"`: 1,
	} {
		testkit.Equal(t, part, strings.Count(out.String(), part), want)
	}
}
