package dialect

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/thymus-network/thymus/internal/base/jsonv"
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
	case *record:
		b, ok := b.(*record)
		return ok && a.of == b.of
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
	case types.Null, *object, traits.Lister, step, *record:
		return nil
	}
	return args[0].ConvertToType(types.StringType)
}

// A longInt is an integer beyond 64 bits, such as a trace id or a sum in wei.
type longInt struct {
	opaque
	digits json.Number
}

func (longInt) Type() ref.Type { return types.IntType }

func numberOf(n json.Number) ref.Val {
	if !jsonv.IsInteger(n) {
		f, _ := n.Float64()
		return types.Double(max(-math.MaxFloat64, min(f, math.MaxFloat64)))
	}
	if i, err := n.Int64(); err == nil {
		return types.Int(i)
	}
	return longInt{digits: n}
}

func floatOf(v ref.Val) (float64, bool) {
	switch v := v.(type) {
	case types.Int:
		return float64(v), true
	case types.Uint:
		return float64(v), true
	case types.Double:
		return float64(v), true
	case longInt:
		f, _ := v.digits.Float64()
		return f, true
	}
	return 0, false
}

// wholeNumber accepts 2 and 2.0 alike.
func wholeNumber(v ref.Val) (types.Int, bool) {
	if i, ok := v.(types.Int); ok {
		return i, true
	}
	f, ok := floatOf(v)
	return types.Int(f), ok && f == math.Trunc(f) && math.Abs(f) <= 1<<53
}

func compareNumbers(a, b ref.Val) (order int, ok bool) {
	x, aOK := floatOf(a)
	y, bOK := floatOf(b)
	if !aOK || !bOK || x != y || math.Abs(x) < 1<<53 {
		return cmp.Compare(x, y), aOK && bOK
	}
	// Integers this large can differ and round to the same float.
	p, q := integerDigits(a), integerDigits(b)
	order = cmp.Or(cmp.Compare(len(p), len(q)), cmp.Compare(p, q))
	if x < 0 {
		order = -order
	}
	return order, true
}

func integerDigits(v ref.Val) string {
	switch v := v.(type) {
	case types.Int:
		return strconv.FormatInt(int64(v), 10)
	case types.Uint:
		return strconv.FormatUint(uint64(v), 10)
	case longInt:
		return string(v.digits)
	}
	return strconv.FormatFloat(float64(v.(types.Double)), 'f', 0, 64)
}

// arithmetic works on values, not spellings: it is exact while the operands and
// the answer are whole, and 7 / 2 is 3.5 just as 7.0 / 2 is.
func arithmetic(op string, a, b ref.Val) ref.Val {
	x, aOK := floatOf(a)
	y, bOK := floatOf(b)
	switch {
	case !aOK || !bOK:
		return nil
	case y == 0 && (op == operators.Divide || op == operators.Modulo):
		return types.NewErr("division by zero")
	case max(byteLen(a), byteLen(b)) > maxDigits:
		return types.NewErr("arithmetic takes integers of at most %d digits", maxDigits)
	}
	var answer float64
	switch op {
	case operators.Add:
		answer = x + y
	case operators.Subtract:
		answer = x - y
	case operators.Multiply:
		answer = x * y
	case operators.Divide:
		answer = x / y
	case operators.Modulo:
		answer = math.Mod(x, y)
	}
	i, j := exactInteger(a), exactInteger(b)
	if i != nil && j != nil {
		if exact, ok := exactly(op, i, j); ok {
			return exact
		}
	}
	return finite(answer)
}

// maxDigits bounds the integers that arithmetic takes, and so its cost.
const maxDigits = 100

// exactInteger returns nil for a number with a fraction, or a float too large to be exact.
func exactInteger(v ref.Val) *big.Int {
	switch v := v.(type) {
	case types.Uint:
		return new(big.Int).SetUint64(uint64(v))
	case longInt:
		n, _ := new(big.Int).SetString(string(v.digits), 10)
		return n
	}
	if n, ok := wholeNumber(v); ok {
		return big.NewInt(int64(n))
	}
	return nil
}

// exactly reports false for a division that leaves a remainder.
func exactly(op string, i, j *big.Int) (ref.Val, bool) {
	var answer, rest big.Int
	switch op {
	case operators.Add:
		answer.Add(i, j)
	case operators.Subtract:
		answer.Sub(i, j)
	case operators.Multiply:
		answer.Mul(i, j)
	case operators.Divide:
		answer.QuoRem(i, j, &rest)
	case operators.Modulo:
		answer.Rem(i, j)
	}
	if answer.IsInt64() {
		return types.Int(answer.Int64()), rest.Sign() == 0
	}
	return longInt{digits: json.Number(answer.String())}, rest.Sign() == 0
}

func finite(f float64) ref.Val {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return types.NewErr("the number is out of range")
	}
	return types.Double(f)
}
