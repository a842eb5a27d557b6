package learn

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro/learn/internal/shape"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Lengths that leave a rule fit for a capsule.
const (
	maxName    = 70
	maxMessage = 280
)

// A draft is a rule in the making: a clue to what is wrong, and perhaps a
// second that narrows it.
type draft []*clue

// drafts yields each clue that costs less than dearest, alone and narrowed by each other.
func (s *scope) drafts(dearest shape.Cost) iter.Seq[draft] {
	return func(yield func(draft) bool) {
		for i, first := range s.clues {
			if first.Cost >= dearest || !yield(draft{first}) {
				return
			}
			for _, second := range s.clues[i+1:] {
				if narrows(first, second) && !yield(draft{first, second}) {
					return
				}
			}
		}
	}
}

// narrows reports whether two clues fit in one rule, and each adds to the other.
func narrows(a, b *clue) bool {
	if a.Whole || b.Whole || a.Earlier != "" && b.Earlier != "" && a.Earlier != b.Earlier || a.Param != "" && a.Param == b.Param {
		return false
	}
	both := a.holds.common(b.holds)
	return both > 0 && both < a.holds.count() && (both < b.holds.count() || b.Cost >= shape.Circumstance)
}

func (d draft) scope() *scope { return d[0].scope }

// hits yields the places at which the rule would match.
func (d draft) hits() iter.Seq[place] {
	return func(yield func(place) bool) {
		for i := range d[0].holds.both(d[len(d)-1].holds) {
			if !yield(d.scope().places[i]) {
				return
			}
		}
	}
}

// includes reports whether other makes the same tests, of some of d's tools.
func (d draft) includes(other draft) bool {
	outside := func(name string) bool { return !slices.Contains(d.scope().names, name) }
	return !slices.ContainsFunc(other.scope().names, outside) &&
		slices.EqualFunc(d, other, func(a, b *clue) bool { return identityOf(a.Clue) == identityOf(b.Clue) })
}

// cost prefers short rules of likely shapes.
func (d draft) cost() (cost float64) {
	for i, c := range d {
		if i > 0 && c.Cost >= shape.Circumstance {
			cost += float64(shape.Oddity)
		} else {
			cost += float64(c.Cost)
		}
	}
	return cost
}

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

func (d draft) rule() rules.Rule {
	s := d.scope()
	r := rules.Rule{Match: matchOf(s.op, s.names...), Action: rules.Deny}
	r.Let, r.Params = maps.Clone(d[0].Let), maps.Clone(d[0].Params)
	var name, tests []string
	if d[0].Tools != nil {
		r.Match.Tool, name = d[0].Tools, []string{"write"}
	} else if len(s.names) == 1 {
		name = []string{term.Clip(alias.OwnName(s.names[0]), maxName/2)}
	}
	for _, c := range d {
		name = append(name, c.Name)
		tests = append(tests, c.When)
		if c.Earlier != "" {
			r.Let = map[string]string{"earlier": c.Earlier}
		}
		if c.Param != "" && r.Params == nil {
			r.Params = map[string]any{}
		}
		if c.Param != "" {
			r.Params[c.Param] = c.Limit
		}
	}
	r.Name = strings.Trim(notInName.ReplaceAllString(strings.ToLower(term.Clip(strings.Join(name, " "), maxName)), "-"), "-")
	r.When = strings.Join(tests, " && ")
	const advice = ". Do not repeat it as it is; correct it, or ask the user."
	r.Message = term.Clip("This was stopped because "+d.reason(), maxMessage-len(advice)) + advice
	return r
}

// names counts the rules of each name, as a file may have only one.
type names map[string]int

func (taken names) unique(name string) string {
	taken[name]++
	if taken[name] > 1 {
		return fmt.Sprint(name, "-", taken[name])
	}
	return name
}

func matchOf(op event.Op, subjects ...string) rules.Match {
	if op == event.Call {
		var tools []string
		for _, tool := range subjects {
			tools = append(tools, alias.Portable(tool)...)
		}
		return rules.Match{Op: rules.Globs{string(op)}, Tool: shrink.Distinct(tools)}
	}
	return rules.Match{Op: rules.Globs{string(op)}, Type: subjects}
}

func (d draft) reason() string {
	var says []string
	for _, c := range d {
		says = append(says, c.Says)
	}
	return strings.Join(says, ", and ")
}

// summary says in plain words what the rule does, given a verb such as Stop.
func (d draft) summary(verb string) string {
	what := map[event.Op]string{event.Put: "a write of ", event.Delete: "the deletion of "}[d.scope().op]
	var subjects []string
	for _, name := range d.scope().names {
		subjects = append(subjects, alias.OwnName(name))
	}
	if d[0].Tools != nil {
		subjects = []string{"a write or an edit"}
	}
	return verb + " " + what + strings.Join(shrink.Distinct(subjects), " or ") + " when " + d.reason() + "."
}

// File writes proposals as a rule file, with each summary as its description.
func File(proposals ...Proposal) ([]byte, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, p := range proposals {
		// JSON is YAML, and keeps the order of the keys and the digits of the numbers.
		encoded, err := jsonv.Marshal(p.Rule)
		if err != nil {
			return nil, err
		}
		var document yaml.Node
		if err := yaml.Unmarshal(encoded, &document); err != nil {
			return nil, err
		}
		rule := document.Content[0]
		key := &yaml.Node{Kind: yaml.ScalarNode, Value: "description"}
		value := &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(p.Summary + " " + p.Caution)}
		rule.Content = slices.Insert(rule.Content, 2, key, value)
		unquote(rule)
		rule.Style = 0
		list.Content = append(list.Content, rule)
		for pair := range slices.Chunk(rule.Content, 2) {
			if pair[0].Value == "let" {
				pair[1].Style = 0
			}
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(list), encoder.Close())
	return out.Bytes(), err
}

// unquote leaves it to the encoder to quote what needs it.
func unquote(n *yaml.Node) {
	n.Style &^= yaml.DoubleQuotedStyle
	for _, child := range n.Content {
		unquote(child)
	}
}
