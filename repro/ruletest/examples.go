package ruletest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

// An Example is a scenario that shows what a rule is for.
type Example struct {
	Rule string `json:"-"` // empty if the file names none
	Name string `json:"name"`
	Line int    `json:"-"`
	// Failing means that the rule must object to the last event. Otherwise it
	// must leave every event alone.
	Failing bool          `json:"failing"`
	Events  []event.Event `json:"events"`
	// Report is the address of the public report that it retells, if any.
	Report string `json:"report,omitempty"`
	// Command is set if it was written as a shell command. Events then has that as the first of the hosts sends it.
	Command string `json:"command,omitempty"`
}

// hosts are the ways in which coding agents send a command.
var hosts = []struct {
	name, tool string
	args       func(command string) map[string]any
}{
	{"Claude Code", "Bash", func(command string) map[string]any { return map[string]any{"command": command} }},
	{"Codex", "exec_command", func(command string) map[string]any { return map[string]any{"cmd": command} }},
	{"Codex as argv", "shell", func(command string) map[string]any { return map[string]any{"command": []any{"bash", "-lc", command}} }},
	{"Gemini CLI", "run_shell_command", func(command string) map[string]any { return map[string]any{"command": command} }},
}

// commandPlace is where a command without events is taken to be run.
var commandPlace = event.Context{Cwd: "/home/ada/shop", Home: "/home/ada"}

// OnEachHost returns the example itself or, for a command, one for each host.
func (x Example) OnEachHost() (all []Example) {
	if x.Command == "" {
		return []Example{x}
	}
	for _, host := range hosts {
		sent := x
		sent.Name, sent.Command = x.Name+", on "+host.name, ""
		sent.Events = []event.Event{{Op: event.Call, Tool: host.tool, Args: host.args(x.Command), Context: commandPlace}}
		all = append(all, sent)
	}
	return all
}

// ParseExamples reads YAML or JSON documents with the keys rule, failing and
// healthy. Its errors read "name:line: cause".
func ParseExamples(name string, data []byte) ([]Example, error) {
	roots, err := yamlv.Documents(data)
	var r exampleReader
	for _, root := range roots {
		if err == nil {
			err = r.document(root)
		}
	}
	if err == nil && len(r.examples) == 0 {
		err = errors.New("there are no examples in this file")
	}
	if err != nil {
		return nil, yamlv.InFile(name, err)
	}
	return r.examples, nil
}

type exampleReader struct {
	values   yamlv.Converter
	examples []Example
}

func (r *exampleReader) document(root *yaml.Node) error {
	if err := r.values.Inline(root); err != nil {
		return err
	}
	for _, side := range sides {
		if list := yamlv.Member(root, side); list == root || list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
			return yamlv.Errorf(list, "%q must list at least one example; a rule needs both sides", side)
		}
	}
	return r.read(root)
}

var sides = []string{"failing", "healthy"}

// ReadExamples reads those that a mapping has, on either side. Its aliases must have been inlined.
func ReadExamples(root *yaml.Node) ([]Example, error) {
	var r exampleReader
	err := r.read(root)
	return r.examples, err
}

func (r *exampleReader) read(root *yaml.Node) error {
	var rule string
	if n := yamlv.Member(root, "rule"); n != root {
		rule = n.Value
	}
	for _, side := range sides {
		list := yamlv.Member(root, side)
		if list == root || len(list.Content) == 0 {
			continue
		}
		items := list.Content
		if first := items[0]; list.Kind != yaml.SequenceNode || yamlv.Member(first, "op") != first {
			items = []*yaml.Node{list} // one example, written by itself
		}
		for i, item := range items {
			example := Example{Rule: rule, Name: fmt.Sprint(side, " ", i+1), Line: item.Line, Failing: side == "failing"}
			if err := r.fill(&example, item); err != nil {
				return err
			}
			r.examples = append(r.examples, example)
		}
	}
	return nil
}

// fill reads one example: a command, a list of events, or a mapping that has those.
func (r *exampleReader) fill(x *Example, item *yaml.Node) (err error) {
	if item.Kind == yaml.ScalarNode && item.Tag == "!!str" && item.Value != "" {
		x.Name, x.Command = item.Value, item.Value
		x.Events = x.OnEachHost()[0].Events
		return nil
	}
	if n := yamlv.Member(item, "name"); n != item {
		x.Name = n.Value
	}
	if n := yamlv.Member(item, "report"); n != item {
		x.Report = n.Value
	}
	x.Events, err = r.events(yamlv.Member(item, "events"))
	return err
}

func (r *exampleReader) events(list *yaml.Node) (events []event.Event, _ error) {
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return nil, yamlv.Errorf(list, `an example is a command or a list of events, or has one under "events"`)
	}
	for _, n := range list.Content {
		v, err := r.values.Value(n)
		if err != nil {
			return nil, err
		}
		e, err := event.FromValue(v)
		if err != nil {
			return nil, &yamlv.Error{Line: n.Line, Err: err}
		}
		events = append(events, e)
	}
	return events, nil
}

// Check returns nil if p treats the example as it should, and otherwise says how it does not.
func (x Example) Check(p *rules.Program) error {
	if p.Property != nil {
		return x.checkTrace(p)
	}
	for i, sent := range x.OnEachHost() {
		err := sent.checkEvents(p)
		if err != nil && i > 0 {
			return fmt.Errorf("on %s, %w", hosts[i].name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (x Example) checkEvents(p *rules.Program) error {
	steps := repro.Play(rules.NewSet(nil, p), x.Events)
	for _, step := range steps {
		switch hit := step.Decision.Hits[0]; {
		case hit.Err != nil:
			return fmt.Errorf("event %d could not be evaluated: %w", step.Index, hit.Err)
		case !x.Failing:
			return fmt.Errorf("event %d was flagged (%s)", step.Index, hit.Action)
		case hit.Action != p.Action:
			return fmt.Errorf("event %d still matched after its patch", step.Index)
		}
	}
	if !x.Failing || slices.ContainsFunc(steps, func(s repro.Step) bool { return s.Index == len(x.Events)-1 }) {
		return nil
	}
	switch why := repro.Explain(p, x.Events); {
	case !why.InScope:
		return errors.New("the last event is outside the rule's match")
	case why.Absent:
		return errors.New("the last event was let through, because a field that the rule reads is absent")
	}
	return errors.New("the last event was let through")
}

// checkTrace is Check for a temporal property, whose examples are whole traces.
func (x Example) checkTrace(p *rules.Program) error {
	played, err := monitor.Play(context.Background(), rules.NewSet(nil, p).Properties()[0], event.Run{Events: x.Events})
	for _, v := range played.Violations {
		if v.Err != nil || !x.Failing {
			return fmt.Errorf("at event %d, %s", v.At.Seq-1, v.Reason())
		}
	}
	switch {
	case played.Steps == 0:
		return errors.New("no event is in the property's scope")
	case x.Failing && len(played.Violations) == 0:
		return errors.New("the property holds")
	}
	return err
}

// Document writes a rule's examples as one document of an examples file. That
// takes both sides, so it is empty if one is missing.
func Document(rule string, examples []Example) string {
	type entry struct {
		Name   string        `json:"name"`
		Events []event.Event `json:"events"`
	}
	document := struct {
		Rule    string  `json:"rule"`
		Failing []entry `json:"failing"`
		Healthy []entry `json:"healthy"`
	}{Rule: rule}
	for _, x := range examples {
		if x.Failing {
			document.Failing = append(document.Failing, entry{x.Name, x.Events})
		} else {
			document.Healthy = append(document.Healthy, entry{x.Name, x.Events})
		}
	}
	if document.Failing == nil || document.Healthy == nil {
		return ""
	}
	return "---\n" + yamlv.Encode(document, term.Safe)
}
