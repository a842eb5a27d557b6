package hooks

import (
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
)

func FuzzEdit(f *testing.F) {
	for _, seed := range []string{"{}", "{\r\n\t\"a\": [1],\r\n\t\"k\": {\"k\": 2}\r\n}\r\n", `{"k":1,"b":"}"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		want, notJSON := jsonv.Decode(text)
		o, err := parseObject(text)
		if err != nil || notJSON != nil {
			return
		}
		check := func(want any) {
			if got, err := jsonv.Decode(textfile.Decode(o.Bytes())); err != nil || !jsonv.Equal(got, want) {
				t.Fatalf("got %q, %v; want %v", o.Bytes(), err, want)
			}
		}
		o.Set("k", []byte("true"))
		check(jsonv.Set(want, jsonv.Path{"k"}, true))
		o.Delete("k")
		check(jsonv.Delete(want, jsonv.Path{"k"}))
	})
}
