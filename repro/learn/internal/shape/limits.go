package shape

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Limits are round numbers. They carry over to other cases better than a value
// that was seen, and give none away.

// rungs is how many round numbers are tried on one side of a value.
const rungs = 4

// ladder is 0, 1, 2, 3, 5, 10, 20, 50 and so on.
var ladder = func() []float64 {
	steps := []float64{0, 1, 2, 3, 5}
	for scale := 10.0; scale <= 1e12; scale *= 10 {
		steps = append(steps, scale, 2*scale, 5*scale)
	}
	return steps
}()

// A limit is a threshold, and what it adds to a clue's cost.
type limit struct {
	value json.Number
	cost  Cost
}

// limitsBelow returns round numbers from least up that n exceeds. The nearest
// costs least, as it claims least; last comes one less round, for a close call.
func limitsBelow(n, least float64) (limits []limit) {
	for i := len(ladder) - 1; i >= 0 && len(limits) < rungs; i-- {
		if least <= ladder[i] && ladder[i] < n {
			limits = append(limits, limit{jsonv.Float(ladder[i]), Cost(len(limits)) * nudge / rungs})
		}
	}
	if n > 3 && n < ladder[len(ladder)-1] {
		unit := max(1, math.Pow(10, math.Floor(math.Log10(n))-1))
		if near := (math.Ceil(n/unit) - 1) * unit; near >= least && !slices.Contains(ladder, near) {
			limits = append(limits, limit{jsonv.Float(near), 3 * nudge})
		}
	}
	return limits
}

// limitsAbove returns round numbers that n falls short of, the nearest first. A
// number is only too small beside one of another order, such as euros among cents.
func limitsAbove(n, largest float64) (limits []limit) {
	for _, step := range ladder {
		if 10*n <= largest && n < step && step <= largest && len(limits) < rungs {
			limits = append(limits, limit{jsonv.Float(step), Cost(len(limits)) * nudge / rungs})
		}
	}
	return limits
}

// A measure is a number about an event that may be too high.
type measure struct {
	cost  Cost
	name  string
	value float64
	least float64 // the lowest limit that makes sense
	when  string  // has {limit} where the limit goes
	says  string  // likewise
}

var (
	notInParam = regexp.MustCompile(`[^a-z0-9]+`)
	fewTimes   = strings.NewReplacer(" more than 0 times in a row", "", "more than 0 times", "before",
		"more than 1 times", "more than once")
)

func paramName(side, name string) string {
	return side + "_" + strings.Trim(notInParam.ReplaceAllString(strings.ToLower(name), "_"), "_")
}

// exceeds proposes that a measure is over a limit, and returns those clues.
func (p *proposal) exceeds(m measure) []Clue {
	first := len(p.clues)
	param := paramName("max", m.name)
	for _, l := range limitsBelow(m.value, m.least) {
		c := p.add(m.cost+l.cost, m.name+" limit", strings.ReplaceAll(m.when, "{limit}", "params."+param),
			"%s", fewTimes.Replace(strings.ReplaceAll(m.says, "{limit}", string(l.value))))
		c.Param, c.Limit = param, l.value
	}
	return p.clues[first:]
}

func number(v any) (float64, bool) {
	n, ok := v.(json.Number)
	f, err := n.Float64()
	return f, ok && err == nil
}

// size is CEL's, near enough, or -1 for a value that has none.
func size(v any) int {
	switch v := v.(type) {
	case string:
		return len(v)
	case []any:
		return len(v)
	case map[string]any:
		return len(v)
	}
	return -1
}
