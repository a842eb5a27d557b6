package dialect

import (
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Without this, a new function of ours would be listed as one of plain CEL's.
func TestTheReferenceExplainsAllThatIsOurs(t *testing.T) {
	plain := strings.Fields(`bool charAt contains double dyn endsWith filter getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear
		getHours getMilliseconds getMinutes getMonth getSeconds indexOf int join lastIndexOf lowerAscii map replace size split startsWith
		string substring trim type uint upperAscii`)
	ours := slices.DeleteFunc(Functions(), func(name string) bool { return meaningOf(name) == "" })
	for what, c := range map[string]struct{ have, explained []string }{
		"functions": {Functions(), append(ours, plain...)},
		"variables": {jsonv.Keys(variables), jsonv.Keys(variableMeanings)},
		"records":   {jsonv.Keys(recordFields), jsonv.Keys(recordMeanings)},
	} {
		slices.Sort(c.explained)
		if !slices.Equal(slices.Sorted(slices.Values(c.have)), c.explained) {
			t.Errorf("the language has the %s %v, and the reference %v", what, c.have, c.explained)
		}
	}
}
