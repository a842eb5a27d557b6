package dialect

import (
	"math"
	"time"
	_ "time/tzdata" // a zone must mean something on a host that has no zone files

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/thymus-network/thymus/internal/base/timetext"
)

// zoneCost is the price of loading a time zone.
const zoneCost = 2000

// timePart is one of CEL's getters, such as getHours, which may be given a zone.
func timePart(name string) *function {
	part := priced(name, func(args []ref.Val) int { return zoneCost * (len(args) - 1) })
	return &function{call: func(s *scope, args []ref.Val) ref.Val {
		if zone, _ := args[len(args)-1].(types.String); zone == "Local" {
			return types.NewErr(`the zone "Local" differs between nodes; name one`)
		}
		return part.call(s, args)
	}}
}

func toTimestamp(_ *scope, args []ref.Val) ref.Val {
	var t time.Time
	var err error
	switch v := args[0].(type) {
	case types.Timestamp:
		return v
	case types.String:
		t, _, err = timetext.Parse(string(v))
	case types.Int, types.Double:
		t, err = timetext.Unix(string(v.ConvertToType(types.StringType).(types.String)))
	default:
		return nil
	}
	if err != nil {
		return types.WrapErr(err)
	}
	return types.Timestamp{Time: t}
}

func toDuration(_ *scope, args []ref.Val) ref.Val {
	switch v := args[0].(type) {
	case types.Duration:
		return v
	case types.String:
		if len(v) > 64 {
			return nil
		}
		d, err := timetext.Duration(string(v))
		if err != nil {
			return types.WrapErr(err)
		}
		return types.Duration{Duration: d}
	}
	return scaleDuration(types.Duration{Duration: time.Second}, args[0])
}

func scaleDuration(a, b ref.Val) ref.Val {
	if _, ok := a.(types.Duration); !ok {
		a, b = b, a
	}
	d, isDuration := a.(types.Duration)
	factor, isNumber := floatOf(b)
	if !isDuration || !isNumber {
		return nil
	}
	scaled := float64(d.Duration) * factor
	if !(math.Abs(scaled) < math.MaxInt64) {
		return types.NewErr("the duration is out of range")
	}
	return types.Duration{Duration: time.Duration(scaled)}
}

// windowStart returns the time a window's length before now. If there is none,
// it returns what the caller should answer instead.
func (s *scope) windowStart(window ref.Val) (start time.Time, instead ref.Val, ok bool) {
	converted := toDuration(s, []ref.Val{window})
	d, ok := converted.(types.Duration)
	switch {
	case !ok:
		return start, converted, false
	case s.now().IsZero():
		return start, types.WrapErr(errEventLacks), false
	}
	return s.now().Add(-d.Duration), nil, true
}

func within(s *scope, args []ref.Val) ref.Val {
	events, ok := args[0].(traits.Lister)
	if !ok {
		return nil
	}
	start, instead, ok := s.windowStart(args[1])
	if !ok {
		return instead
	}
	from := types.Int(length(events))
	for ; from > 0; from-- {
		s.spend(1)
		earlier, ok := events.Get(from - 1).(step)
		if !ok {
			return nil
		}
		if s.load(earlier.event).Time.Before(start) {
			break
		}
	}
	return slice(s, []ref.Val{events, from, events.Size()})
}
