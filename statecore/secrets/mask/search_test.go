package mask_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

func TestASearchFindsWhatEachValueAloneWould(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		// With two letters, values overlap and share their starts.
		texts := rapid.SliceOfN(rapid.StringMatching(`[ab]{0,300}`), 1, 4).Draw(t, "texts")
		count := rapid.SampledFrom([]int{1, 5, 200}).Draw(t, "count")
		originals := mask.Originals{}
		for i, value := range rapid.SliceOfN(rapid.StringMatching(`[ab]{12,14}`), count, count).Draw(t, "values") {
			originals[fmt.Sprint(i)] = value
		}
		search := mask.NewSearch(originals, new(mask.Memory))
		for _, text := range texts {
			search.In(&event.Event{Result: []any{text}})
		}
		for _, value := range originals {
			want := slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, value) })
			if search.Found(value) != want {
				t.Fatalf("%s is there: %v, but the search says otherwise", value, want)
			}
		}
	})
}
