package main

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
)

// A shape is what JSON makes of a Go type.
type shape struct {
	kind               string // "any" for what an agent sent, and for a type that encodes itself
	keys               map[string]shape
	member             *shape // of a list or a map
	optional, nullable bool
}

func shapeOf(t reflect.Type, within ...reflect.Type) shape {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return shape{kind: "time"}
	case kind == reflect.Interface, t.Implements(reflect.TypeFor[json.Marshaler]()), slices.Contains(within, t):
		return shape{kind: "any"}
	case kind == reflect.Pointer:
		s := shapeOf(t.Elem(), within...)
		s.nullable = len(within) > 0 || t.Elem().Kind() == reflect.Pointer // an answer itself is never nil
		return s
	case t == reflect.TypeFor[json.Number]():
	case kind == reflect.String,
		t.Implements(reflect.TypeFor[encoding.TextMarshaler]()),
		kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return shape{kind: "string"}
	case kind == reflect.Bool:
		return shape{kind: "bool"}
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		member := shapeOf(t.Elem(), within...)
		member.nullable = false
		return shape{kind: cli.Either(kind == reflect.Map, "map", "list"), member: &member}
	case kind == reflect.Struct:
		return shape{kind: "object", keys: keysOf(t, append(within, t))}
	}
	return shape{kind: "number"}
}

func keysOf(t reflect.Type, within []reflect.Type) map[string]shape {
	keys := map[string]shape{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() && !field.Anonymous {
			continue
		}
		s := shapeOf(field.Type, within...)
		s.optional = strings.Contains(options, "omit")
		if s.optional {
			s.nullable = false
		}
		if name != "" || !field.Anonymous {
			keys[cli.Either(name != "", name, field.Name)] = s
			continue
		}
		for key, promoted := range s.keys {
			if _, hidden := keys[key]; !hidden {
				keys[key] = promoted
			}
		}
	}
	return keys
}

func (s shape) String() string {
	name := s.kind
	if s.member != nil {
		name += "<" + s.member.String() + ">"
	}
	return name + cli.Either(s.nullable, "|null", "") + cli.Either(s.optional, "?", "")
}

// write gives a line to each object in s, or to s itself if it holds none.
func (s shape) write(b *strings.Builder, path string) {
	before := b.Len()
	s.writeObjects(b, path)
	if b.Len() == before {
		line(b, path, s.String())
	}
}

func (s shape) writeObjects(b *strings.Builder, path string) {
	if s.member != nil {
		s.member.writeObjects(b, path+cli.Either(s.kind == "map", ".*", "[]"))
	} else if s.kind == "object" {
		var words []string
		for _, key := range jsonv.Keys(s.keys) {
			words = append(words, fmt.Sprint(key, ":", s.keys[key]))
		}
		fmt.Fprintln(b, strings.TrimRight("  "+path+"  "+strings.Join(words, " "), " "))
	}
	for _, key := range jsonv.Keys(s.keys) {
		s.keys[key].writeObjects(b, path+"."+key)
	}
}

// misfit says where a decoded value is not of this shape, if anywhere.
func (s shape) misfit(v any, path string) (where string) {
	var fits bool
	switch v := v.(type) {
	case nil:
		fits = s.nullable
	case bool:
		fits = s.kind == "bool"
	case float64:
		fits = s.kind == "number"
	case string:
		fits = s.kind == "string" || s.kind == "time" && strings.HasSuffix(v, "Z")
	case []any:
		fits = s.kind == "list"
		for i := 0; fits && i < len(v); i++ {
			where += s.member.misfit(v[i], path+"[]")
		}
	case map[string]any:
		fits = s.kind == "object" || s.kind == "map"
		for key, member := range v {
			if s.kind == "map" {
				where += s.member.misfit(member, path+"."+key)
			} else if fits {
				where += s.keys[key].misfit(member, path+"."+key)
			}
		}
		for key, member := range s.keys {
			if _, found := v[key]; !found && !member.optional {
				where += fmt.Sprintf("%s.%s is missing\n", path, key)
			}
		}
	}
	if !fits && s.kind != "any" {
		return fmt.Sprintf("%s is %.40v, which is no %s\n", path, v, cli.Either(s.kind == "", "known key", s.String()))
	}
	return where
}

func TestShapesRefuseWhatDoesNotFit(t *testing.T) {
	s := shapeOf(reflect.TypeFor[struct {
		Names []string  `json:"names"`
		Time  time.Time `json:"time,omitzero"`
	}]())
	for text, want := range map[string]string{
		`{"names":["a"],"time":"2026-03-02T09:00:00Z"}`: "",
		`{"names":null}`: "$.names is <nil>, which is no list<string>\n",
		`{"names":[],"time":"2026-03-02T10:00:00+01:00"}`: "$.time is 2026-03-02T10:00:00+01:00, which is no time?\n",
		`{"names":[],"more":true}`:                        "$.more is true, which is no known key\n",
		`{}`:                                              "$.names is missing\n",
	} {
		var v any
		testkit.OK(json.Unmarshal([]byte(text), &v))
		testkit.Equal(t, text, s.misfit(v, "$"), want)
	}
}
