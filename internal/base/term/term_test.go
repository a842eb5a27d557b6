package term_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/testkit/property"
)

func TestAnyTextStaysOnItsLineAndInert(t *testing.T) {
	type title string
	hostile := rapid.StringOf(rapid.RuneFrom([]rune("\x1b\r\n\t\x7f\u009b\u202e\u2028\U000e0041%s"), unicode.Latin))
	property.Check(t, func(t *rapid.T) {
		text := hostile.Draw(t, "text")
		var out strings.Builder
		p := &term.Printer{W: &out}
		p.JSON(text)
		p.Line("%s %s %v", text, title(text), errors.New(text))
		p.Table("", [][]any{{text, text}})
		lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
		if len(lines) != 3 || strings.ContainsFunc(strings.Join(lines, ""), func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("printed %q", out.String())
		}
		var back string
		if err := json.Unmarshal([]byte(lines[0]), &back); back != text {
			t.Fatalf("the JSON read back as %q, error %v", back, err)
		}
	})
}
