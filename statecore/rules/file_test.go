package rules_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/rules"
)

func parse(t testing.TB, text string) []*rules.Program {
	t.Helper()
	programs, err := rules.Parse("r.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return programs
}

func aliasBomb() string {
	levels := []string{"a0: &a0 [x, x, x, x, x, x, x, x]"}
	for i := 1; i < 12; i++ {
		levels = append(levels, fmt.Sprintf("a%d: &a%d [%s]", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8)))
	}
	return "params: {" + strings.Join(levels, ", ") + "}"
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	const head = "name: a\nmatch: {tool: t}\n"
	for _, test := range []struct{ text, place, cause string }{
		{head + "message: [open\naction: ask", ":3:", "did not find expected"},
		{head + "\taction: ask", ":3:", "spaces, not tabs"},
		{"```yaml\n" + head, ":1:", "Markdown fence"},
		{"name:\u00a0a\nmatch: {tool: t}", ":2:", "no-break space"},
		{head + "unless: true", ":3:", "unless: is not one of"},
		{head + "when: !has(args.id)", ":3:", "put it in quotes"},
		{head + "when: args.a ? true : false", ":3:", `after "when: |"`},
		{head + "when: |\n  args.a\n  && args.b\n  && arg.c", ":6:", "undeclared reference to 'arg'"},
		{head + "let:\n  x: nope()\nwhen: x", ":4:", "let x: there is no function nope"},
		{head + "when:", ":3:", "is empty"},
		{head + "when: params.n > 1", ":3:", "no default"},
		{head + "action: block", ":3:", "not deny, ask, patch or watch"},
		{head + "action: patch", ":1:", "go together"},
		{head + "patch: {op: insert, path: args.a}", ":3:", "not parse, cast"},
		{head + "dialect: 99", ":3:", "upgrade thymus"},
		{head + "name: b", ":3:", "repeated"},
		{head + "---\n" + head, ":4:", `already a rule named "a"`},
		{head + aliasBomb(), ":3:", "aliases expand"},
		{"name: a\nmatch: {op: put, tool: t}", ":2:", "tool goes with op call"},
		{"name: a", ":1:", "say what to look at"},
		{"{\n\"name\": \"a\",\n\"match\": {\"tools\": \"t\"}\n}", ":3:", "tools: is not one of"},
		{"# nothing", ": ", "no rules"},
	} {
		_, err := rules.Parse("r.yaml", []byte(test.text))
		if err == nil || !strings.HasPrefix(err.Error(), "r.yaml"+test.place) || !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%.120q\n got %v\nwant r.yaml%s %s", test.text, err, test.place, test.cause)
		}
	}
}

const clean = `name: big
match: {op: call, tool: pay}
when: |
  args.n > 1 &&
  args.n < 9
action: ask
message: Grüße
`

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestSpellingsReadAlike(t *testing.T) {
	want := parse(t, clean)[0].Rule
	asJSON := string(jsonv.Encode(must(jsonv.From(want))))
	for title, text := range map[string]string{
		"byte order mark": "\uFEFF" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":        inUTF16(clean, binary.LittleEndian),
		"UTF-16BE":        inUTF16(clean, binary.BigEndian),
		"letter case":     strings.NewReplacer("name:", "Name:", "op: call", "OP: Call", "ask", "ASK").Replace(clean),
		"JSON":            asJSON,
		"JSON with tabs":  "[\n\t" + asJSON + "\n]",
		"under a key":     `{"rules": [` + asJSON + `]}`,
	} {
		path := filepath.Join(t.TempDir(), "rule.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := must(rules.Load(path))[0].Rule; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", title, got, want)
		}
	}
}

func TestFingerprint(t *testing.T) {
	const base = "{name: a, match: {tool: [p, q]}, params: {n: 1}, when: args.n > params.n}"
	for change, same := range map[[2]string]bool{
		{"name: a", "name: b, action: ask, message: Stop."}: true,
		{"[p, q]", "[q, p], op: call"}:                      true,
		{"n: 1", "n: 2"}:                                    true,
		{"args.n > params.n", `"args.n>params.n // why"`}:   true,
		{" > ", " >= "}:                                     false,
		{"[p, q]", "p"}:                                     false,
		{"tool", "type"}:                                    false,
	} {
		changed := strings.Replace(base, change[0], change[1], 1)
		if got := parse(t, changed)[0].Fingerprint() == parse(t, base)[0].Fingerprint(); got != same {
			t.Errorf("%s: same fingerprint is %v, want %v", changed, got, same)
		}
	}
}

// Whatever parses must survive the trip through a capsule's JSON.
func FuzzParse(f *testing.F) {
	const clamps = "- {name: a, match: {type: t*}, let: {x: '1'}, params: {n: 2}, patch: {op: clamp, path: body.n, max: params.n}}"
	for _, seed := range []string{clean, clamps, "when: !x"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		programs, err := rules.Parse("r.yaml", data)
		if err != nil && !strings.HasPrefix(err.Error(), "r.yaml:") {
			t.Fatalf("the error does not name the file: %v", err)
		}
		for _, p := range programs {
			if again := parse(t, string(jsonv.Encode(must(jsonv.From(p.Rule)))))[0]; again.Fingerprint() != p.Fingerprint() {
				t.Fatalf("%+v reads back as %+v", p.Rule, again.Rule)
			}
		}
	})
}
