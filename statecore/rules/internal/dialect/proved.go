package dialect

import (
	"errors"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// fnProved has its arguments wrapped in try(). Elsewhere an absent field means no
// match, which here would let a call through for leaving an argument out.
const fnProved = "proved"

func checkFact(fact ast.Expr) error {
	text, _ := fact.AsLiteral().(types.String)
	if parts := strings.SplitN(string(text), "/", 3); len(parts) < 3 || slices.Contains(parts, "") {
		return errors.New(`proved needs its pack and predicate written out, such as "healthcare/v1/safe_to_prescribe"`)
	}
	return nil
}

func proved(s *scope, args []ref.Val) ref.Val {
	if slices.Contains(args, ref.Val(types.NullValue)) {
		return types.False
	}
	wanted := each(args, s.plain)
	claims, _ := s.plain(s.object(event.ClaimPrefix+jsonv.Name(wanted[0]), jsonv.Name(wanted[1]))).([]any)
	return types.Bool(slices.ContainsFunc(claims, func(c any) bool {
		object, _ := jsonv.Get(c, "object")
		params, _ := jsonv.Get(c, "params")
		return (len(wanted) < 3 || object != nil && jsonv.Name(object) == jsonv.Name(wanted[2])) && (len(wanted) < 4 || includes(params, wanted[3]))
	}))
}

// includes reports whether v has each member of an object, or equals any other value.
func includes(v, part any) bool {
	members, isObject := part.(map[string]any)
	for key, want := range members {
		if got, found := jsonv.Get(v, key); !found || !jsonv.Equal(got, want) {
			return false
		}
	}
	return isObject || jsonv.Equal(v, part)
}
