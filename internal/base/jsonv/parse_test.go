package jsonv

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// The parser takes exactly what encoding/json takes, within the depth, and reads the same values.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		` {"a": [1, -0.5e+3, true, false, null, {}, []], "a\n\u00e9\ud83d\ude00\ud800": "\"\\\/\b\f\r\té"} `, `{"a":1,"a":2}`,
		``, `-`, `01`, `1.`, `1e`, `.5`, `+1`, `[1,]`, `[,1]`, `{,}`, `{"a"}`, `{"a":1,}`, `{"a":1 "b":2}`, `[1 2]`, `"\x"`, `"\`,
		"\"\n\"", "1\x00", `nul`, `truex`, `[`, `{`,
		strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth), strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1),
		`"` + strings.Repeat("x", sharedText) + `"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !utf8.Valid(data) {
			return
		}
		var want any
		valid := json.Valid(data) && nesting(data) <= MaxDepth && Unmarshal(data, &want) == nil
		got, ok := parse(data)
		if ok != valid || ok && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, %v; want %#v, %v", got, ok, want, valid)
		}
		if ok {
			values, text := 0, Encode(want)
			for range Walk(want) {
				values++
			}
			// A repeated key has its value counted each time.
			if CountValues(text) != values || CountValues(data) < values {
				t.Fatalf("counted %d of %d values", CountValues(text), values)
			}
		}
		if again, _ := parse(Encode(want)); !reflect.DeepEqual(again, want) {
			t.Fatalf("%#v reads back as %#v", want, again)
		}
	})
}
