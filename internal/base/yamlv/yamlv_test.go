package yamlv_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"[1_000, +1.5, .5, 010, 0x10, .inf, 2026-01-02]":     `[1000,1.5,0.5,"010","0x10",".inf","2026-01-02"]`,
		"[!!float nan, !!float inf, !!int x, !!bool yes]":    `["nan","inf","x","yes"]`,
		"[&a {x: 1}, &b {x: 2, y: 2}, {<<: [*a, *b], z: 3}]": `[{"x":1},{"x":2,"y":2},{"x":1,"y":2,"z":3}]`,
		"[&a {x: 1, y: 1}, {x: 2, <<: *a}, {<<: 1}]":         `[{"x":1,"y":1},{"x":2,"y":1},{"<<":1}]`,
	} {
		testkit.Equal(t, text, string(jsonv.Encode(testkit.Must(yamlv.Decode([]byte(text))))), want)
	}
}

func TestAnErrorInJSONNamesItsLine(t *testing.T) {
	_, err := yamlv.Decode([]byte("{\n\t\"a\": \"\\ud83d\\ude00\",\n\n\t\"a\": 2\n}"))
	testkit.WantError(t, err, "line 4", "repeated")
}

func TestAliasesAreCountedWithTheirText(t *testing.T) {
	long := strings.Repeat("x", 64<<10)
	for _, anchored := range []string{long, "{? " + long + " : 1}"} {
		repeated := func(n int) []byte { return []byte("[&a " + anchored + strings.Repeat(", *a", n) + "]") }
		testkit.Must(yamlv.Decode(repeated(90)))
		_, err := yamlv.Decode(repeated(100))
		testkit.WantError(t, err, "aliases expand")
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		"a: &x [1, 2.5e3, true, ~, '', !!str 1]\nb: {<<: &m {k: *x}, j: *m}\nc: |\n  text\n", "&a [*a]", "!!float 1_0", "!!float nan",
		`{"a": [1E5, 1e400, -0, "\/\ud83d\ude00"], "<<": {"b": null}}`, "[\"\u0085 \u2028 \x7f\"]", "{\"a\"\n:\t1}",
		`{"` + strings.Repeat("k", 1100) + `":1}`,
		strings.Repeat("[", jsonv.MaxDepth+1) + strings.Repeat("]", jsonv.MaxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := yamlv.Decode(data)
		if want, notJSON := jsonv.Decode(data); notJSON == nil && want != nil && json.Valid(data) {
			if err != nil && !strings.Contains(err.Error(), "repeated") || err == nil && !reflect.DeepEqual(got, want) {
				t.Fatalf("JSON reads as %#v, %v; want %#v", got, err, want)
			}
		}
		if err != nil {
			return
		}
		if text := jsonv.Encode(got); !jsonv.Valid(got) || !json.Valid(text) || len(text) > 32*len(data)+1024*yamlv.MaxAliased {
			t.Fatalf("%.200s is no JSON, or too much", text)
		}
	})
}
