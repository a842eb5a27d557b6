package httpapi

import (
	"reflect"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func TestObjectsAreWrittenAsTheirTagsSay(t *testing.T) {
	full := statecore.Object{
		ID: `"<é>`, Namespace: "n", Type: "t", Body: testkit.Must(jsonv.Decode([]byte(`{"b":[1.0,null],"a":"\n"}`))),
		Tags: map[string]string{"z": "1", "a": ""},
		TTL:  new(uint64(7)), Parents: []string{"p", "q"}, Commit: "c", PrevCommit: "d",
		Time: time.Unix(1, 50).UTC(), Seq: 9, Cause: &ledger.Cause{Note: "<"},
	}
	for field, value := range reflect.ValueOf(full).Fields() {
		if value.IsZero() {
			t.Errorf("%s is left out of this test", field.Name)
		}
	}
	for _, o := range []statecore.Object{full, {Tags: map[string]string{}, Parents: []string{}}} {
		testkit.Equal(t, "JSON", string(appendObject(nil, &o)), string(testkit.Must(jsonv.Marshal(o))))
	}
}

func FuzzDecodePut(f *testing.F) {
	for _, seed := range []string{
		`{"type":"t","id":"i","body":{"a":1},"tags":{"k":"v"}}`, `{"type":"t","body":1,"tags":{"a":1,"b":"c"}}`, `{"type":"t","body":null}`,
		`{"type":"t","body":1,"tags":null}`, `{"type":"t","body":1,"tags":{}}`,
		`{"type":"t","body":1,"ID":"x"}`, `{"type":"t","body":1,"id":2}`, `{"body":1}`, `[`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if v, err := jsonv.Decode(data); err == nil {
			data = jsonv.Encode(v) // encoding/json would merge the objects under a repeated key
		}
		var want writeRequest
		wantErr := decode(data, &want, required[event.Put]...)
		if got, err := decodePut(data); !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("got %+v, %v; want %+v, %v", got, err, want, wantErr)
		}
	})
}
