package control

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestPlainAnswersHaveNoNullListAndNoLocalTime(t *testing.T) {
	type item struct {
		Names []string  `json:"names"`
		Time  time.Time `json:"time,omitzero"`
	}
	type answer struct {
		item
		Items    []*item         `json:"items"`
		ByName   map[string]item `json:"by_name"`
		Counts   map[string]int  `json:"counts"`
		Optional []string        `json:"optional,omitzero"`
		Sent     any             `json:"sent"`
		Raw      json.RawMessage `json:"raw"`
	}
	noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.FixedZone("", 3600))
	original := answer{Items: []*item{{Time: noon}}, ByName: map[string]item{"a": {}}, Sent: map[string]any{"x": nil}}
	text := func(v any) string { return string(testkit.Must(jsonv.Marshal(v))) }
	before := text(original)

	const want = `{"names":[],"items":[{"names":[],"time":"2026-03-02T11:00:00Z"}],` +
		`"by_name":{"a":{"names":[]}},"counts":{},"sent":{"x":null},"raw":null}`
	testkit.Equal(t, "by its type", text(Plain(original)), want)
	testkit.Equal(t, "as any", text(Plain[any](&original)), want)
	testkit.Equal(t, "no items", text(Plain([]item(nil))), "[]")
	testkit.Equal(t, "the original", text(original), before)
}
