// Package rules says which events must not happen. It is the one evaluator
// behind the live gate, replay and retests, so they cannot disagree.
//
// [Load] or [Compile] gives programs, [NewSet] indexes them, and [Set.Judge]
// decides on an event in the light of its run's [Trail].
package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// Dialect is the version of the rule language that this release speaks.
const Dialect = dialect.Version

// Limits on a rule, in characters.
const (
	maxName    = 80
	maxMessage = 2000
	maxPattern = 256
)

// A Rule is data: what to look at, when it is wrong, and what to do then.
type Rule struct {
	Name   string            `json:"name"`
	Match  Match             `json:"match"`
	Params map[string]any    `json:"params,omitempty"`
	Let    map[string]string `json:"let,omitempty"`
	When   string            `json:"when,omitempty"` // empty means always
	// Invariant is a second spelling of the condition, in place of the three above.
	Invariant *Invariant `json:"invariant,omitempty"`
	// Property is a third, about whole traces and not single events.
	Property *Property `json:"property,omitempty"`
	Action   Action    `json:"action"`
	Patch    []Mend    `json:"patch,omitempty"`
	Message  string    `json:"message,omitempty"`
	// Snapshot has one taken before the event goes ahead, and Critical puts its agent
	// in fail-safe. The gate heeds them in the operator's own rules alone.
	Snapshot bool `json:"snapshot,omitempty"`
	Critical bool `json:"critical,omitempty"`
}

// An Action is what a rule does to an event that it matches.
type Action string

// The actions, and Allow for a decision that no rule stood against.
const (
	Deny  Action = "deny"
	Ask   Action = "ask"
	Patch Action = "patch"
	Watch Action = "watch"
	Allow Action = "allow"
)

// Stops reports whether the event does not happen.
func (a Action) Stops() bool { return a == Deny || a == Ask }

// A Match selects the events that a rule looks at. Tool narrows calls, Type
// narrows puts and deletes, and Role narrows messages. Does narrows calls to those
// with an effect: run, read, write, delete, request or sql.
type Match struct {
	Op   Globs `json:"op,omitempty"`
	Tool Globs `json:"tool,omitempty"`
	Type Globs `json:"type,omitempty"`
	Role Globs `json:"role,omitempty"`
	Does Globs `json:"does,omitempty"`
}

// Globs are names in which * and ? are wildcards. In JSON, one stands alone.
type Globs []string

// MarshalJSON writes a single name without a list.
func (g Globs) MarshalJSON() ([]byte, error) {
	if len(g) == 1 {
		return json.Marshal(g[0])
	}
	return json.Marshal([]string(g))
}

// UnmarshalJSON reads a name or a list of names.
func (g *Globs) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		*g = Globs{""}
		return json.Unmarshal(data, &(*g)[0])
	}
	return json.Unmarshal(data, (*[]string)(g))
}

var judgedOps = []event.Op{event.Call, event.Put, event.Delete, event.Message}

// subjects returns the names that m selects among events of one op, or nil.
func (m Match) subjects(op event.Op) Globs {
	names := map[event.Op]Globs{event.Call: m.Tool, event.Put: m.Type, event.Delete: m.Type, event.Message: m.Role}[op]
	switch {
	case len(m.Does) > 0 && op != event.Call:
		return nil
	case len(m.Does) > 0 && len(names) == 0:
		return Globs{"*"}
	case len(m.Op) == 0 && op != event.Delete:
		return names
	case !alias.MatchAny(m.Op, string(op)):
		return nil
	case len(names) == 0:
		return Globs{"*"}
	}
	return names
}

func (m Match) covers(aliases *alias.Table, e *event.Event) bool {
	return m.names(aliases, e) && m.isDoneBy(aliases, e)
}

// names is covers without Does, which a rule's condition tests for itself.
func (m Match) names(aliases *alias.Table, e *event.Event) bool {
	if e.Op == event.Call {
		return aliases.MatchTool(m.subjects(e.Op), e.Tool)
	}
	return slices.Contains(judgedOps, e.Op) && alias.MatchAny(m.subjects(e.Op), e.Subject())
}

// isDoneBy errs towards true for a call that is too large to read.
func (m Match) isDoneBy(aliases *alias.Table, call *event.Event) bool {
	if len(m.Does) == 0 {
		return true
	}
	did, err := effect.Of(call, aliases)
	return err != nil || slices.ContainsFunc(m.Does, did.Has)
}

func (m Match) validate() error {
	for _, op := range m.Op {
		if !slices.ContainsFunc(judgedOps, func(known event.Op) bool { return alias.MatchAny([]string{op}, string(known)) }) {
			return fmt.Errorf("op %.40q is not call, put, delete or message", op)
		}
	}
	for _, kind := range m.Does {
		if !slices.Contains(effect.Kinds, kind) {
			return fmt.Errorf("does %.40q is not one of %s", kind, strings.Join(effect.Kinds, ", "))
		}
	}
	all := slices.Concat(m.Op, m.Tool, m.Type, m.Role, m.Does)
	switch {
	case len(m.Does) > 0 && len(m.Op) > 0 && !slices.Equal(m.Op, Globs{string(event.Call)}):
		return errors.New("does goes with op call alone")
	case len(all) == 0:
		return errors.New("say what to look at, such as {op: call, tool: refund}")
	case len(all) > maxPattern || slices.ContainsFunc(all, func(name string) bool { return name == "" || len(name) > maxPattern }):
		return fmt.Errorf("there may be %d names, each of 1 to %d bytes", maxPattern, maxPattern)
	case len(m.Tool) > 0 && m.subjects(event.Call) == nil:
		return errors.New("tool goes with op call")
	case len(m.Type) > 0 && m.subjects(event.Put) == nil && m.subjects(event.Delete) == nil:
		return errors.New("type goes with op put or delete")
	case len(m.Role) > 0 && m.subjects(event.Message) == nil:
		return errors.New("role goes with op message")
	}
	return nil
}

type fieldError struct {
	key string
	err error
}

func (e *fieldError) Error() string { return e.key + ": " + e.err.Error() }

func (e *fieldError) Unwrap() error { return e.err }

func fieldErrorf(key, format string, args ...any) error {
	return &fieldError{key, fmt.Errorf(format, args...)}
}

// validate checks all but the condition.
func (r *Rule) validate() error {
	switch {
	case strings.TrimSpace(r.Name) == "":
		return fieldErrorf("name", "every rule needs one")
	case utf8.RuneCountInString(r.Name) > maxName || strings.ContainsFunc(r.Name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fieldErrorf("name", "must be one line of at most %d characters", maxName)
	case !slices.Contains([]Action{Deny, Ask, Patch, Watch}, r.Action):
		return fieldErrorf("action", "%.40q is not deny, ask, patch or watch", r.Action)
	case (r.Action == Patch) != (len(r.Patch) > 0):
		return fieldErrorf("patch", "action patch and a list of operations under patch go together")
	case len(r.Patch) > maxMends:
		return fieldErrorf("patch", "has more than %d operations", maxMends)
	case utf8.RuneCountInString(r.Message) > maxMessage:
		return fieldErrorf("message", "is longer than %d characters", maxMessage)
	case r.Property != nil && (r.Snapshot || r.Critical):
		return fieldErrorf("property", "is judged behind the gate, so it cannot have snapshot or critical")
	case !jsonv.Valid(r.Params):
		return fieldErrorf("params", "must be JSON values, with numbers as json.Number")
	}
	if r.Invariant != nil {
		if len(r.Match.Does) > 0 {
			return fieldErrorf("invariant", "cannot go with does")
		}
		if r.When != "" || len(r.Let)+len(r.Params) > 0 {
			return fieldErrorf("invariant", "stands in place of when, let and params")
		}
		if err := r.Invariant.validate(); err != nil {
			return &fieldError{"invariant", err}
		}
	}
	if err := r.Match.validate(); err != nil {
		return &fieldError{"match", err}
	}
	for _, mend := range r.Patch {
		if err := mend.validate(r.Params); err != nil {
			return &fieldError{"patch", err}
		}
	}
	return nil
}

// Equal reports whether two rules are written alike.
func (r Rule) Equal(other Rule) bool {
	own, ownErr := jsonv.Marshal(r)
	others, othersErr := jsonv.Marshal(other)
	return ownErr == nil && othersErr == nil && bytes.Equal(own, others)
}

// With returns r with another action.
func (r Rule) With(action Action) Rule {
	r.Action = action
	if action != Patch {
		r.Patch = nil
	}
	return r
}

// Tuned returns r with some of its parameters set to other values of the same type.
func (r Rule) Tuned(values map[string]any) (Rule, error) {
	for _, name := range jsonv.Keys(values) {
		current, ok := r.Params[name]
		if !ok {
			return r, fmt.Errorf("rule %q has no parameter %q; it has %v", r.Name, name, jsonv.Keys(r.Params))
		}
		want, got := jsonv.Kind(current), jsonv.Kind(values[name])
		if want != got {
			return r, fmt.Errorf("parameter %q of rule %q takes a %s, not a %s", name, r.Name, want, got)
		}
		r.Params = jsonv.Set(r.Params, jsonv.Path{name}, values[name]).(map[string]any)
	}
	return r, nil
}

// Reference describes the rule language briefly, for a model that is to write in it.
func Reference() string { return keysReference + "\n" + dialect.Reference() }

const keysReference = `A rule says which events must not happen. It is judged before the event takes effect. Its keys are:
- name: a few lower-case words with hyphens.
- description: one sentence on what it catches.
- match: which events it looks at, as {tool: NAME}, {op: put, type: NAME}, {op: delete, type: NAME} or {role: NAME}. ` +
	`A NAME may be a list, and * in it is any text.
  For commands, files, HTTP and SQL, use {does: KIND}, with run, read, write, delete, request or sql, and ask commands(), reads(), ` +
	`writes(), deletes(), requests() or queries(). Such a rule holds for every host and tool.
- params: optional named limits and lists, which each team can tune. Read them as params.NAME.
- let: optional named parts of the condition, each an expression. They may use each other.
- when: the condition, in CEL. Write it and each named part as a YAML block, after "when: |".
- action: deny, or ask, which holds the event for a person. Use ask where a person could well mean it.
- message: what the stopped agent should do instead, in at most 280 characters.

If a missing field decides the answer, the rule does not match: neither args.x == 1 nor args.x != 1 holds without x.
has(args.x) tests for a field, and args.?x.orValue(0) gives a default. In filter, count, sum, latest, since and streak,
an element that lacks a field fails the test. Any other fault, such as "a" > 1, is an evaluation error.
Numbers go by value, and 7 / 2 is 3.5. A call that a rule stops leaves the history.
`
