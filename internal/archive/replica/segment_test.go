package replica

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/chain"
)

func entries(segment []byte) (h header, all []entry, err error) {
	h, err = unpack(segment, func(e *chain.Entry) bool {
		all = append(all, entry(*e))
		return len(all) < 1000
	})
	return h, all, err
}

func FuzzSegment(f *testing.F) {
	lines := []byte(`{"format":1,"prev":"ab"}` + "\n" +
		`{"ns":"a","seq":1,"prev":"AA==","kind":"put","time":5,"salt":null,"payload":"e30=","hash":""}` + "\n")
	f.Add(lines)
	f.Add(testkit.Must(pack(lines)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, segment := range [][]byte{data, testkit.Must(pack(data))} {
			h, all, err := entries(segment)
			if err != nil {
				continue
			}
			lines := testkit.Must(json.Marshal(h))
			for _, e := range all {
				lines = fmt.Appendf(lines, "\n%s", testkit.Must(json.Marshal(e)))
			}
			if hAgain, again, err := entries(testkit.Must(pack(lines))); err != nil ||
				hAgain != h || h.Format > format || !reflect.DeepEqual(again, all) {
				t.Fatalf("%+v %+v reads back as %+v %+v, %v", h, all, hAgain, again, err)
			}
		}
	})
}
