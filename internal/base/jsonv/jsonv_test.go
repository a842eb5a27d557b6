package jsonv_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit/property"
)

func values(depth int) *rapid.Generator[any] {
	number := rapid.Map(rapid.StringMatching(`-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,3})?`), func(s string) json.Number { return json.Number(s) })
	kinds := []*rapid.Generator[any]{rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(), number.AsAny()}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), rapid.MapOfN(rapid.String(), values(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestEncodeReadsBackExactly(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		v := values(3).Draw(t, "value")
		if back, err := jsonv.Decode(jsonv.Encode(v)); err != nil || !reflect.DeepEqual(back, v) {
			t.Fatalf("%s read back as %#v, error %v", jsonv.Encode(v), back, err)
		}
	})
}

func TestEditsLeaveTheOriginalAlone(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		v := values(3).Draw(t, "value")
		before := string(jsonv.Encode(v))
		for path := range jsonv.Walk(v) {
			path = slices.Clone(path)
			if got, _ := jsonv.Get(jsonv.Set(v, path, "new"), path...); got != "new" {
				t.Fatalf("after setting %v, it holds %v", path, got)
			}
			if len(path) > 0 && jsonv.Equal(jsonv.Delete(v, path), v) {
				t.Fatalf("deleting %v changed nothing", path)
			}
		}
		if after := string(jsonv.Encode(v)); after != before {
			t.Fatalf("%s became %s", before, after)
		}
	})
}

func TestNumbersAreEqualByValue(t *testing.T) {
	for pair, want := range map[[2]json.Number]bool{
		{"1", "1.0"}: true, {"100", "1e2"}: true, {"0", "-0.0"}: true, {"0.1", "0.10"}: true, {"1", "1.0000001"}: false,
		{"340282366920938463463374607431768211455", "340282366920938463463374607431768211454"}: false,
	} {
		equal, sameKey := jsonv.Equal(pair[0], pair[1]), jsonv.Key(pair[0]) == jsonv.Key(pair[1])
		if equal != want || sameKey != want {
			t.Errorf("%v: equal is %v and sharing a key %v, want %v", pair, equal, sameKey, want)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	nested := func(n int) []byte { return []byte(strings.Repeat("[", n) + `"[[\"["` + strings.Repeat("]", n)) }
	if v, err := jsonv.Decode(nested(jsonv.MaxDepth)); err != nil || jsonv.Depth(v) != jsonv.MaxDepth {
		t.Errorf("at the limit: depth %d, error %v", jsonv.Depth(v), err)
	}
	if _, err := jsonv.Decode(nested(jsonv.MaxDepth + 1)); !errors.Is(err, jsonv.ErrTooDeep) {
		t.Errorf("past the limit: %v", err)
	}
}
