package vault

import (
	"bytes"
	"testing"
)

func FuzzLeaf(f *testing.F) {
	f.Add([]byte(`1 {"salt":"AA==","id":"a","content":{"n":1}}`+"\n"+
		`2 {"salt":"AQ==","id":"b","stored":"x.chunk"}`+"\n3 "+digest(nil)+"\n"), int64(2))
	f.Fuzz(func(t *testing.T, data []byte, seq int64) {
		erased := func(n int64) bool { return n == seq }
		after, changed := redact(data, erased)
		if nameOf(leaf, after) != nameOf(leaf, data) || changed == bytes.Equal(after, data) {
			t.Fatalf("erasing %d gives %q, which has another name", seq, after)
		}
		if withheld(after, erased) != withheld(data, erased) || changed && !withheld(after, func(int64) bool { return false }) {
			t.Fatalf("%q is taken for erased when it is withheld, or the reverse", after)
		}
		before, err := records(data)
		if err != nil {
			return
		}
		left, err := records(after)
		if err != nil || len(left) != len(before) {
			t.Fatalf("%d records became %d, %v", len(before), len(left), err)
		}
		for i, r := range left {
			if r.Seq == seq && (!r.Erased() || r.ID != "" || r.Content != nil) ||
				r.Seq != seq && !bytes.Equal(r.Content, before[i].Content) {
				t.Fatalf("erasing %d turns %+v into %+v", seq, before[i], r)
			}
		}
	})
}
