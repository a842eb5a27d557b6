package hooks

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/testkit/property"
)

// However an object is spaced and commented, an edit changes one member and loses no comment.
func TestEditsKeepTheRest(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		gap := func() string {
			return rapid.SampledFrom([]string{"", " ", "\n\t", "\r\n  ", "/* @,\"} */", " // @ {,\n", "//@ \r\n  "}).Draw(t, "gap")
		}
		keys := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c//"}), 0, 3, rapid.ID).Draw(t, "keys")
		var members []string
		for _, key := range keys {
			members = append(members, fmt.Sprintf(`%s%q: ["/*\"%s"]%s`, gap(), key, key, gap()))
		}
		text := gap() + "{" + strings.Join(members, ",") + gap() + "}" + gap()
		o, err := parseObject([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		others := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == "b" })
		check := func(b string) {
			for _, key := range others {
				if string(o.Get(key)) != `["/*\"`+key+`"]` {
					t.Fatalf("%s changed in %q", key, o.Bytes())
				}
			}
			if string(o.Get("b")) != b || strings.Count(string(o.Bytes()), "@") != strings.Count(text, "@") {
				t.Fatalf("%q became %q", text, o.Bytes())
			}
		}
		o.Set("b", []byte("7"))
		check("7")
		o.Delete("b")
		check("")
	})
}
