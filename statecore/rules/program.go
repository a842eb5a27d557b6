package rules

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// A Program is a compiled rule. It is safe for concurrent use.
type Program struct {
	Rule
	Origin
	Labels Labels

	condition *dialect.Condition
	params    map[string]any
	prepared  map[string]any // the same, for evaluations
	triggers  func() *dialect.Triggers
	breaches  func() []breach // of its invariant
	logic     *logic          // of its property
}

// An Origin names the capsule that a rule was adopted from. It is zero for the
// operator's own rules.
type Origin struct {
	Capsule string `json:"capsule,omitempty"`
	Signer  string `json:"signer,omitempty"`
}

// Compile checks a rule and prepares it for judging.
func Compile(r Rule) (*Program, error) { return prepare(r, dialect.Compile) }

// Reload gives the same program more cheaply, for a rule that has passed [Compile] before.
func Reload(r Rule) (*Program, error) { return prepare(r, dialect.Reload) }

func prepare(r Rule, compile func(dialect.Source) (*dialect.Condition, error)) (*Program, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	condition, err := compile(r.source())
	if err != nil {
		return nil, &fieldError{"when", err}
	}
	p := &Program{Rule: r, condition: condition, params: r.values()}
	p.prepared = dialect.Prepared(p.params)
	p.triggers = sync.OnceValue(func() *dialect.Triggers { return condition.Triggers(p.prepared) })
	if r.Invariant != nil {
		p.breaches = sync.OnceValue(r.Invariant.breaches)
	}
	if r.Property != nil {
		if p.logic, err = r.compileProperty(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (r *Rule) source() dialect.Source {
	if r.Property != nil {
		return dialect.Source{When: "false"} // no single event breaks it
	}
	if r.Invariant != nil {
		return r.Invariant.source(r.Invariant.predicates()...)
	}
	return dialect.Source{When: cmp.Or(r.When, "true"), Let: r.Let, Params: jsonv.Keys(r.Params), Does: r.Match.Does}
}

func (r *Rule) values() map[string]any {
	if r.Invariant != nil {
		return r.Invariant.params()
	}
	return r.Params
}

// From returns p as adopted from a capsule.
func (p Program) From(origin Origin) *Program {
	p.Origin = origin
	return &p
}

// As returns p with another action, other than patch.
func (p Program) As(action Action) *Program {
	p.Rule = p.With(action)
	return &p
}

// Calls reports whether p's condition calls a function.
func (p *Program) Calls(function string) bool { return p.condition.Vocabulary.Functions[function] }

// Dialect is the lowest version of the rule language that has all that p uses.
func (p *Program) Dialect() int {
	needsSecond := func(p *Program) bool { return p.condition.Vocabulary.Second || len(p.Match.Does) > 0 }
	if slices.ContainsFunc(p.withTests(), needsSecond) {
		return 2
	}
	return 1
}

// DialectOf is the highest that any of the programs needs.
func DialectOf(programs ...*Program) int {
	needed := 1
	for _, p := range programs {
		needed = max(needed, p.Dialect())
	}
	return needed
}

// Fingerprint identifies the failure that p looks for, whatever its name,
// layout, action, message and tuning.
func (p *Program) Fingerprint() string {
	scope := map[string]any{}
	for op, names := range p.Match.scope() {
		scope[string(op)] = strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "\n")
	}
	if does := p.Match.Does; len(does) > 0 {
		scope["does"] = strings.Join(slices.Compact(slices.Sorted(slices.Values(does))), "\n")
	}
	var condition any = p.source().Normal()
	if p.Invariant != nil {
		condition, _ = jsonv.From(p.Invariant) // it has been validated
	} else if p.Property != nil {
		condition, _ = jsonv.From(p.Property)
	}
	sum := make([]byte, 16)
	blake3.DeriveKey("thymus fingerprint v1", jsonv.Encode([]any{scope, condition}), sum)
	return hex.EncodeToString(sum)
}

// A Vocabulary is what is written in rules, and so all that a capsule may keep
// of the runs that it is made from.
type Vocabulary struct {
	Words    map[string]bool   // literals, field names and matched names
	Fields   []string          // the field names alone
	Numbers  []json.Number     // literals and parameters
	Patterns []string          // regular expressions
	Implied  map[string]string // a word that a function reads → that function
}

// VocabularyOf gathers what the programs spell out.
func VocabularyOf(programs ...*Program) Vocabulary {
	v := Vocabulary{Words: map[string]bool{}, Implied: map[string]string{}}
	if DialectOf(programs...) > 1 {
		for _, word := range effect.Words() {
			v.Implied[word] = "effects"
		}
	}
	var all []*Program
	for _, p := range programs {
		all = append(all, p.withTests()...)
		if p.Property != nil {
			v.addProperty(p)
		}
	}
	for _, p := range all {
		own := p.condition.Vocabulary
		for _, word := range slices.Concat(jsonv.Keys(own.Words), p.Match.Tool, p.Match.Type, p.Match.Role) {
			v.Words[word] = true
		}
		maps.Copy(v.Implied, own.Implied)
		v.Fields = append(v.Fields, own.Fields...)
		v.Numbers = append(v.Numbers, own.Numbers...)
		v.Patterns = append(v.Patterns, own.Patterns...)
		v.addParams(p.params, own.Functions["matches"] || own.Functions["find"])
		for _, mend := range p.Patch {
			v.addFields(mend.fields())
		}
	}
	return v
}

func (v *Vocabulary) addFields(fields []string) {
	for _, field := range fields {
		v.Words[field] = true
	}
	v.Fields = append(v.Fields, fields...)
}

func (v *Vocabulary) addParams(params map[string]any, mayBePatterns bool) {
	for path, value := range jsonv.Walk(params) {
		if len(path) > 1 && path.Key() != path[0] {
			v.Words[path.Key()] = true
		}
		switch value := value.(type) {
		case json.Number:
			v.Numbers = append(v.Numbers, value)
		case string:
			v.Words[value] = true
			if mayBePatterns {
				v.Patterns = append(v.Patterns, value)
			}
		}
	}
}

// Facts are the ways that the tests within a condition came out. Two runs with
// the same facts match, or fail to, for the same reasons.
type Facts map[Fact]bool

// A Fact is that the test with some number came out true, or false.
type Fact = dialect.Fact

func (f Facts) Within(other Facts) bool {
	for fact := range f {
		if !other[fact] {
			return false
		}
	}
	return true
}

// An Explanation says how one rule came to its result on one event.
type Explanation struct {
	InScope bool
	Match   bool
	Absent  bool // no match, because a field was missing
	Err     error
	Facts   Facts
}

// Explain evaluates p alone, under the built-in aliases, and says how it went.
func (p *Program) Explain(e event.Event, t *Trail, w World) Explanation {
	if _, retry := t.retried(&e); retry || !p.Match.names(nil, &e) {
		return Explanation{}
	}
	result := p.condition.Trace(newPast(e, t, w, nil).input(p.params))
	return Explanation{InScope: true, Match: result.Match, Absent: result.Absent, Err: result.Err, Facts: result.Facts}
}

// A Probe looks into an event as a rule does, and gives a value in place of a decision.
type Probe struct {
	expression *dialect.Condition
	params     map[string]any
	// Hindsight lets it see the event's own result, which no rule can.
	Hindsight bool
}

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
