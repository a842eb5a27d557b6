package author

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/repro/ruletest"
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
