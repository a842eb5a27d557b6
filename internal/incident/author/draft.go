package author

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	maxDrafts = 16
	maxTests  = 40 // of one rule
)

// ErrNoRule reports an answer with nothing like a rule in it.
var ErrNoRule = errors.New("the answer holds no rule; give one in YAML or JSON, in a Markdown fence, with the keys name, match and when")

// A Draft is a rule as a model has written it. It compiles, and nothing more is known of it.
type Draft struct {
	*rules.Program
	Summary string
	Tests   []ruletest.Example
	// AlsoWrong are earlier events of the incident's run that the model takes for the same mistake.
	AlsoWrong []int
}

var (
	fence = regexp.MustCompile("(?ms)^( {0,3})(?:```+|~~~+)[^\n`]*\n(.*?)^ {0,3}(?:```+|~~~+) *$")
	// meantAsData tells a block that should have parsed from prose and shell.
	meantAsData = regexp.MustCompile(`(?m)(^\s*(- )?|[{,]\s*)"?(match|when|failing|healthy)"?\s*:`)
)

// Read returns the rules in an answer, which is YAML or JSON, bare or in Markdown fences.
// A rule's tests may stand among its keys, or after it as in an examples file.
func Read(answer string) ([]Draft, error) {
	if len(answer) > MaxAnswer {
		return nil, fmt.Errorf("the answer is longer than the limit of %d MiB", MaxAnswer>>20)
	}
	var r reader
	for _, block := range blocks(strings.ReplaceAll(string(textfile.Decode([]byte(answer))), "\r\n", "\n")) {
		if !meantAsData.MatchString(block) {
			continue
		}
		if err := r.block(block); err != nil {
			return nil, err
		}
	}
	if len(r.drafts) == 0 {
		return nil, ErrNoRule
	}
	return r.drafts, nil
}

func blocks(answer string) (found []string) {
	for _, fenced := range fence.FindAllStringSubmatch(answer, -1) {
		indent, block := fenced[1], "\n"+fenced[2]
		found = append(found, strings.ReplaceAll(block, "\n"+indent, "\n")[1:])
	}
	if found == nil {
		return []string{answer}
	}
	return found
}

type reader struct {
	values yamlv.Converter
	drafts []Draft
}

func (r *reader) block(text string) error {
	roots, err := yamlv.Documents([]byte(text))
	if err != nil {
		return fmt.Errorf("the answer is not valid YAML or JSON: %w", err)
	}
	for _, root := range roots {
		if err := r.values.Inline(root); err != nil {
			return err
		}
		if err := r.node(root); err != nil {
			return err
		}
	}
	return nil
}

// node reads a rule, a list of them, tests, or a rule under "rule" with its tests beside it.
func (r *reader) node(n *yaml.Node) error {
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			if err := r.node(item); err != nil {
				return err
			}
		}
		return nil
	}
	if listed := member(n, "rules"); listed != nil {
		return r.node(listed)
	}
	var err error
	switch inner := member(n, "rule"); {
	case inner != nil && inner.Kind == yaml.MappingNode:
		err = r.node(inner)
	case member(n, "match") != nil || member(n, "when") != nil:
		err = r.rule(n)
	}
	if err != nil {
		return err
	}
	return r.tests(n)
}

// besideRule are the keys that a rule file does not have.
var besideRule = []string{"failing", "healthy", "tests", "examples", "also_wrong"}

func (r *reader) rule(n *yaml.Node) error {
	v, err := r.values.Value(n)
	if err != nil {
		return err
	}
	for _, key := range besideRule {
		v = jsonv.Delete(v, jsonv.Path{key})
	}
	programs, err := rules.Parse("", jsonv.Encode(v))
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), ":1: ")) // the place is in no text that the author wrote
	}
	d := Draft{Program: programs[0]}
	if description := member(n, "description"); description != nil {
		d.Summary = strings.Join(strings.Fields(description.Value), " ")
	}
	// Of two rules with one name, the later is the author's second thought.
	r.drafts = slices.DeleteFunc(r.drafts, func(earlier Draft) bool { return earlier.Name == d.Name })
	r.drafts = append(r.drafts, d)
	if len(r.drafts) > maxDrafts {
		return fmt.Errorf("the answer has more than %d rules", maxDrafts)
	}
	return nil
}

// tests gives those in n to the rule that n names, or else to the latest.
func (r *reader) tests(n *yaml.Node) error {
	if len(r.drafts) == 0 {
		return nil
	}
	d := &r.drafts[len(r.drafts)-1]
	if named := member(n, "rule"); named != nil {
		if i := slices.IndexFunc(r.drafts, func(d Draft) bool { return d.Name == named.Value }); i >= 0 {
			d = &r.drafts[i]
		}
	}
	if indexes := member(n, "also_wrong"); indexes != nil && indexes.Decode(&d.AlsoWrong) != nil {
		return errors.New("also_wrong must be a list of events' indexes")
	}
	for _, holder := range []*yaml.Node{n, member(n, "tests"), member(n, "examples")} {
		if holder == nil {
			continue
		}
		examples, err := ruletest.ReadExamples(holder)
		if err != nil {
			return fmt.Errorf("the tests of %s: %w", d.Name, err)
		}
		d.Tests = append(d.Tests, examples...)
	}
	if len(d.Tests) > maxTests {
		return fmt.Errorf("the rule %s has more than %d tests", d.Name, maxTests)
	}
	return nil
}

// member returns the node under a key, or nil.
func member(n *yaml.Node, key string) *yaml.Node {
	if found := yamlv.Member(n, key); found != n {
		return found
	}
	return nil
}

var (
	// toolsArgument matches the start of a look-up, up to the name or the list of names that it is given.
	toolsArgument = regexp.MustCompile(`\b((?:calls|across)\(\s*)("[^"\\]*"|'[^'\\]*'|\[[^\[\]]*\])`)
	// commandText matches a test that takes a command for text, though some hosts send an argv array.
	commandText = regexp.MustCompile(`(^|[^\w.])args\.command\.(contains|matches|startsWith|endsWith|find|indexOf|lowerAscii|split|trim)\(`)
	quotedName  = regexp.MustCompile(`"[^"\\]*"|'[^'\\]*'`)
)

// Portable returns d with the MCP tools of some runs named so that the rule holds
// whatever a machine calls their server, and with commands read in either of their
// forms. A model tends to go by what it sees.
func (d Draft) Portable(runs ...event.Run) (Draft, error) {
	patterns := map[string][]string{} // by a tool's full name, and by its own
	for _, run := range runs {
		for _, e := range run.Events {
			if portable := alias.Portable(e.Tool); len(portable) > 1 {
				patterns[e.Tool], patterns[portable[0]] = portable, portable
			}
		}
	}
	r := d.Rule
	r.Match.Tool = widen(r.Match.Tool, patterns)
	portable := func(expression string) string {
		return commandText.ReplaceAllString(widenLookups(expression, patterns), "${1}text(args.command).${2}(")
	}
	r.When = portable(r.When)
	r.Let = maps.Clone(r.Let)
	for name, part := range r.Let {
		r.Let[name] = portable(part)
	}
	var err error
	d.Program, err = rules.Compile(r)
	return d, err
}

func widen(tools []string, patterns map[string][]string) (wider []string) {
	for _, tool := range tools {
		if patterns[tool] == nil {
			wider = append(wider, tool)
		}
		wider = append(wider, patterns[tool]...)
	}
	return shrink.Distinct(wider)
}

func widenLookups(expression string, patterns map[string][]string) string {
	return toolsArgument.ReplaceAllStringFunc(expression, func(lookup string) string {
		parts := toolsArgument.FindStringSubmatch(lookup)
		start, argument := parts[1], parts[2]
		if computed := strings.Trim(quotedName.ReplaceAllString(argument, ""), "[], \n"); computed != "" {
			return lookup
		}
		var tools, quoted []string
		for _, name := range quotedName.FindAllString(argument, -1) {
			tools = append(tools, name[1:len(name)-1])
		}
		wider := widen(tools, patterns)
		if slices.Equal(wider, tools) {
			return lookup
		}
		for _, tool := range wider {
			quoted = append(quoted, string(jsonv.Encode(tool)))
		}
		return start + "[" + strings.Join(quoted, ", ") + "]"
	})
}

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
			"Read it with commands() or text(args.command)."}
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
