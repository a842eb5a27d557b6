package author

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// serverPrefix matches the start of an MCP tool's name with one particular server in it.
var serverPrefix = regexp.MustCompile(`mcp__[\w-]+__`)

func (d Draft) Proposal() learn.Proposal {
	const longest = 300
	return learn.Proposal{Rule: d.Rule, Summary: term.Clip(cmp.Or(d.Summary, d.Message, d.Name), longest), By: learn.ByAuthor}
}

// Unfit says why a draft is no kind of rule that a model may propose. It is empty if it is one.
func (d Draft) Unfit() string {
	switch {
	case d.Property != nil || d.Action == rules.Watch:
		return "It would stop nothing. Give it a condition under when, and the action deny or ask."
	case strings.Trim(d.Name, "+-0123456789") == "":
		return "Its name could be taken for another candidate's number. Name it in words."
	case d.Snapshot || d.Critical:
		return "Only the operator may set snapshot or critical. Leave them out."
	case slices.ContainsFunc(jsonv.Keys(rules.VocabularyOf(d.Program).Words), serverPrefix.MatchString):
		return `It names an MCP server as this machine calls it. Name the tool as ["TOOL", "mcp_*_TOOL"], or test event.tool with endsWith.`
	}
	return ""
}

func (d Draft) TestFaults() (faults []string) {
	for _, test := range d.Tests {
		if err := test.Check(d.Program); err != nil {
			faults = append(faults, d.failed(test, err))
		}
	}
	return faults
}

// failed describes a test that did not pass, with what the rule saw in the event at fault.
func (d Draft) failed(test ruletest.Example, err error) string {
	side, index := "failing", len(test.Events)-1
	steps := repro.Play(rules.NewSet(nil, d.Program), test.Events)
	if !test.Failing && len(steps) > 0 {
		side, index = "healthy", steps[0].Index
	}
	return fmt.Sprintf("Its %s test %q does not pass: %v. %s", side, test.Name, err, d.Saw(nil, nil, event.Run{Events: test.Events}, index))
}

// Saw says what the rule made of one event of a masked run.
func (d Draft) Saw(aliases []rules.Alias, objects repro.Objects, run event.Run, index int) string {
	explanation, err := inquiry.Explain(d.Program, aliases, objects, run, index)
	if err != nil {
		return ""
	}
	encoded, _ := jsonv.Marshal(explanation) // it holds only JSON values
	return "There the rule saw: " + string(encoded)
}

// EverydayFaults has none for a rule that spares everyday work.
func EverydayFaults(e *capsule.Everyday) []string {
	switch {
	case e.Hit > 0:
		calls, examples := term.Count(e.EventsHit, "call"), strings.Join(e.Examples, "; ")
		return []string{fmt.Sprintf("It stops everyday work that is no mistake, %s in all, such as: %s", calls, examples)}
	case e.Unread > 0:
		return []string{"It cannot be evaluated on a command that comes as an argv array. " +
			"Read it with shell(args.command) or text(args.command)."}
	}
	return nil
}

// PrivacyFaults has none for a rule that holds no private value.
func PrivacyFaults(r learn.Recorded) []string {
	if len(r.Private) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("It holds private values from the recorded runs: %s. The rule is published as it is written, "+
		"and another team has other values. Take them out of its name, condition and message.", term.Quoted(r.Private))}
}
