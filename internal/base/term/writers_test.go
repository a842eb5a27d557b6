package term

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

const hostile = "a\x1b[2J\u009b\u202e\u2066\rz"

type named struct{ Name string }

func (n *named) String() string { return n.Name }

func TestArgumentsOfEveryTypeStayText(t *testing.T) {
	for _, arg := range []any{[]string{hostile}, map[string]int{hostile: 1}, named{hostile}, &named{hostile}, []any{errors.New(hostile)}} {
		var out strings.Builder
		(&Printer{W: &out}).Line("%v %*d", arg, 3, 7)
		if got := out.String(); !strings.Contains(got, Safe(hostile)) || !strings.HasSuffix(got, "   7\n") {
			t.Errorf("%T: got %q", arg, got)
		}
	}
}

func TestLogsStayText(t *testing.T) {
	for _, asJSON := range []bool{false, true} {
		var out strings.Builder
		(&Printer{W: &out}).Log(asJSON).Warn("banned", "why", hostile)
		line := strings.TrimSuffix(out.String(), "\n")
		var read struct{ Why string }
		if Safe(line) != line || asJSON && (json.Unmarshal([]byte(line), &read) != nil || read.Why != hostile) {
			t.Errorf("got %q", line)
		}
	}
}

func TestExactBytesAreEscapedHoweverTheyAreCut(t *testing.T) {
	var out strings.Builder
	e := &escaper{w: &out}
	for _, b := range []byte("é😀\u202e\x1b\n") {
		_, _ = e.Write([]byte{b})
	}
	if want := `é😀\u202e\u001b` + "\n"; out.String() != want {
		t.Errorf("got %q", &out)
	}
}
