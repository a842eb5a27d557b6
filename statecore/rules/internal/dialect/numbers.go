package dialect

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"strconv"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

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
