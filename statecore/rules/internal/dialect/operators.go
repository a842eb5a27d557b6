package dialect

import (
	"cmp"
	"math"
	"slices"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

func relation(test func(s *scope, a, b ref.Val) ref.Val) *function {
	call := func(s *scope, args []ref.Val) ref.Val { return test(s, args[0], args[1]) }
	return &function{call: call, types: global(boolean, dyn, dyn)}
}

// ordering holds if a comparison gives one of these results.
func ordering(accepted ...int) *function {
	return relation(func(s *scope, a, b ref.Val) ref.Val {
		if order, ok := s.compare(a, b); ok {
			return types.Bool(slices.Contains(accepted, cmp.Compare(order, 0)))
		}
		return nil
	})
}

func (s *scope) equal(a, b ref.Val) bool {
	s.spend(1)
	if order, ok := compareNumbers(a, b); ok {
		return order == 0
	}
	if _, ok := b.(noError); ok {
		a, b = b, a
	}
	switch a := a.(type) {
	case types.String:
		b, ok := b.(types.String)
		if ok && len(a) == len(b) {
			s.spend(len(a) / bytesPerUnit)
		}
		return ok && a == b
	case noError:
		return kindOf(b) == "null" || b.Type() == opaqueType || b.Equal(types.String("")) == types.True
	case step:
		b, ok := b.(step)
		return ok && a.event == b.event
	case *object:
		b, ok := b.(*object)
		return ok && len(a.fields) == len(b.fields) && !slices.ContainsFunc(s.keys(a), func(key string) bool {
			other, found := b.fields[key]
			return !found || !s.equal(s.wrap(a.fields[key]), s.wrap(other))
		})
	case traits.Lister:
		b, ok := b.(traits.Lister)
		return ok && length(a) == length(b) && slices.EqualFunc(s.elements(a), s.elements(b), s.equal)
	case *types.Optional:
		b, ok := b.(*types.Optional)
		return ok && a.HasValue() == b.HasValue() && (!a.HasValue() || s.equal(a.GetValue(), b.GetValue()))
	}
	return types.Equal(a, b) == types.True
}

func (s *scope) compare(a, b ref.Val) (order int, ok bool) {
	if order, ok := compareNumbers(a, b); ok {
		return order, true
	}
	s.spend(min(byteLen(a), byteLen(b)) / bytesPerUnit)
	if a, ok := a.(traits.Comparer); ok {
		order, ok := a.Compare(b).(types.Int)
		return int(order), ok
	}
	return 0, false
}

func isMember(s *scope, item, in ref.Val) ref.Val {
	switch in := in.(type) {
	case *object:
		return in.Contains(item)
	case traits.Lister:
		return types.Bool(slices.ContainsFunc(s.elements(in), func(v ref.Val) bool { return s.equal(item, v) }))
	}
	return nil
}

func calculate(op string) implementation {
	// Strings, times and durations keep CEL's own arithmetic.
	others := standard(op)
	return func(s *scope, args []ref.Val) ref.Val {
		a, b := args[0], args[1]
		if kindOf(a) == "number" && kindOf(b) == "number" {
			return arithmetic(op, a, b)
		}
		if op == operators.Multiply {
			return scaleDuration(a, b)
		}
		if first, ok := a.(traits.Lister); ok {
			if second, ok := b.(traits.Lister); ok && op == operators.Add {
				return listOf(append(s.elements(first), s.elements(second)...)...)
			}
			return nil
		}
		s.allocate(byteLen(a) + byteLen(b))
		return others.call(s, args)
	}
}

func negate(_ *scope, args []ref.Val) ref.Val {
	if d, ok := args[0].(types.Duration); ok {
		return d.Negate()
	}
	return arithmetic(operators.Subtract, types.IntZero, args[0])
}

func absolute(s *scope, args []ref.Val) ref.Val {
	negated := negate(s, args)
	if negated == nil || types.IsError(negated) {
		return negated
	}
	return extreme(+1)(s, []ref.Val{args[0], negated})
}

func extreme(sign int) implementation {
	return func(s *scope, args []ref.Val) ref.Val {
		order, ok := s.compare(args[0], args[1])
		switch {
		case !ok:
			return nil
		case order*sign < 0:
			return args[1]
		}
		return args[0]
	}
}

func typeOf(_ *scope, args []ref.Val) ref.Val {
	if t, ok := args[0].Type().(*types.Type); ok {
		return t
	}
	return nil
}

func kind(_ *scope, args []ref.Val) ref.Val { return types.String(kindOf(args[0])) }

func toDouble(s *scope, args []ref.Val) ref.Val {
	if text, ok := args[0].(types.String); ok {
		s.spend(len(text) / bytesPerUnit)
		args[0] = text.ConvertToType(types.DoubleType)
		if types.IsError(args[0]) {
			return args[0]
		}
	}
	if f, ok := floatOf(args[0]); ok {
		return finite(f)
	}
	return nil
}

func toString(_ *scope, args []ref.Val) ref.Val {
	switch v := args[0].(type) {
	case longInt:
		return types.String(v.digits)
	case types.Double:
		if f := float64(v); f == math.Trunc(f) && math.Abs(f) < 1e21 {
			return types.String(integerDigits(v))
		}
	case types.Null, *object, traits.Lister, step:
		return nil
	}
	return args[0].ConvertToType(types.StringType)
}
