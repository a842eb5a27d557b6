//go:build unix

package mcpproxy

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

func relayed(t *testing.T, in io.Reader, argv ...string) (string, error) {
	p, _ := newProxy(t)
	var out bytes.Buffer
	err := p.Stdio(t.Context(), in, &out, argv)
	return out.String(), err
}

// silentClient stays connected, so the server's time to end does not start.
func silentClient(t *testing.T) io.Reader {
	in, hangUp := io.Pipe()
	t.Cleanup(func() { hangUp.Close() })
	return in
}

func TestLines(t *testing.T) {
	t.Parallel()
	long := `{"method":"x","params":"` + strings.Repeat("y", 1<<20) + `"}`
	out, err := relayed(t, strings.NewReader("\ufeff\n"+long+"\r\n{\"a\":\r{}}\n{}"), "cat")
	testkit.Equal(t, "what came back", []any{out == long+"\n{\"a\": {}}\n{}\n", err}, "[true <nil>]")
}

func TestLinesPastTheLimit(t *testing.T) {
	t.Parallel()
	out, _ := relayed(t, strings.NewReader(strings.Repeat("x", maxMessage+1<<16)+"\n{}\n"), "cat")
	if !strings.Contains(out, "limit of 64 MiB") || !strings.HasSuffix(out, "}\n{}\n") {
		t.Errorf("from the client: %.300s", out)
	}
	out, _ = relayed(t, silentClient(t), "sh", "-c", "head -c 68000000 /dev/zero; echo; echo next")
	testkit.Equal(t, "bytes from the server", len(out), 68000000+len("\nnext\n"))
}

func TestServerThatFails(t *testing.T) {
	t.Parallel()
	out, err := relayed(t, silentClient(t), "sh", "-c", "echo last words; exit 3")
	testkit.WantError(t, err, "the server ended", "status 3")
	testkit.Equal(t, "its output", out, "last words\n")
	_, err = relayed(t, silentClient(t), "./no-such-server")
	testkit.WantError(t, err, "cannot start the server", "no-such-server")
}
