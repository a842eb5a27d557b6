package rules

import (
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// A Probe looks into an event as a rule does, and gives a value in place of a decision.
type Probe struct {
	expression *dialect.Condition
	params     map[string]any
	// Hindsight lets it see the event's own result, which no rule can.
	Hindsight bool
}

// Probed is what a probe has found.
type Probed = dialect.Probed

// Probe compiles an expression, which may use r's named parts and parameters.
// An empty one stands for r's own condition.
func (r Rule) Probe(expression string) (*Probe, error) {
	source := r.source()
	if expression != "" {
		source.When = expression
	}
	compiled, err := dialect.CompileProbe(source)
	if err != nil {
		return nil, err
	}
	return &Probe{expression: compiled, params: r.values()}, nil
}

// Read evaluates a probe on e, under the set's aliases.
func (s *Set) Read(p *Probe, e event.Event, t *Trail, w World) Probed {
	seen := newPast(e, t, w, s.aliases)
	if p.Hindsight {
		seen.now = e
	}
	return p.expression.Read(seen.input(p.params))
}
