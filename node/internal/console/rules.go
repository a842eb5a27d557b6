package console

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

type ruleList struct {
	Rules []ruleRow
	Pager pager
}

type ruleRow struct {
	statecore.Installed
	Fired firing
	// Editable is set for a local rule, unless it is part of an invariant spec.
	Editable bool
}

func (c *console) rules(r request, v statecore.View) (l ruleList, _ error) {
	firings, err := c.activity.firings(v)
	if err != nil {
		return l, err
	}
	installed, err := v.Rules()
	installed, l.Pager = slicePage(r, "rules", installed, 2*pageSize)
	for _, each := range installed {
		_, missing := v.RuleAsWritten("", each.Name)
		fired := firings[ruleID{each.Capsule, each.Name, each.Shadow}]
		l.Rules = append(l.Rules, ruleRow{each, fired, each.Capsule == "" && missing == nil})
	}
	return l, err
}

const exampleRule = `name: refund-once
match: {op: call, tool: refund}
when: calls("refund").exists(c, c.args.id == args.id)
action: deny
message: This order was already refunded. Tell the customer instead.
`

type editor struct {
	Name, Text string
	Namespaces []string
	// Tuned are the values that stand in for the parameters in Text.
	Tuned map[string]any
}

func (c *console) editor(r request, v statecore.View) (editor, error) {
	if r.Get("name") == "" {
		return editor{Text: exampleRule}, nil
	}
	// Tuned values may be private, and would be published if they were saved as the rule's own.
	written, err := v.RuleAsWritten("", r.Get("name"))
	if err != nil {
		return editor{}, err
	}
	tuned, err := v.Tuned("", written.Rule)
	e := editor{Name: written.Name, Text: ruleYAML(written.Rule), Namespaces: written.Namespaces}
	if !jsonv.Equal(tuned.Params, written.Params) {
		e.Tuned = tuned.Params
	}
	return e, err
}

func (r request) rules() (all []rules.Rule, _ error) {
	programs, err := rules.Parse("rule", []byte(r.Get("rules")))
	if err != nil {
		return nil, httpx.BadRequest(err)
	}
	for _, p := range programs {
		all = append(all, p.Rule)
	}
	return all, nil
}

func (c *console) backtest(r request) (outcome, error) {
	written, err := r.rules()
	if err != nil {
		return outcome{}, err
	}
	tried, err := rulebook.Backtest(r, c.System, written)
	if err != nil {
		return outcome{}, err
	}
	return result("backtests", tried)
}

func (c *console) saveRules(r request) (outcome, error) {
	written, err := r.rules()
	if err != nil {
		return outcome{}, err
	}
	in := rulebook.NewRules{Rules: written}
	// A rule that is edited stays narrowed as it was, and no other is replaced unseen.
	err = c.Store.View(r, func(v statecore.View) error {
		edited, _ := v.Rule("", r.Get("name")) // a new rule has no namespaces
		in.Namespaces = edited.Namespaces
		for _, each := range written {
			if _, missing := v.Rule("", each.Name); missing == nil && each.Name != edited.Name {
				return fmt.Errorf("%w: there is already a rule named %q; edit that one, or choose another name",
					statecore.ErrConflict, each.Name)
			}
		}
		return nil
	})
	if err != nil {
		return outcome{}, err
	}
	added, err := control.AddRules.Call(r, c.operator, in)
	notice := "Saved " + count(len(added), "rule") + ", in force from now on."
	if i := slices.IndexFunc(added, func(r rulebook.AddedRule) bool { return len(r.Warnings) > 0 }); i >= 0 {
		notice += " But for " + added[i].Name + ", " + added[i].Warnings[0]
	}
	return outcome{Notice: notice, Go: pageLink("rules")}, err
}

func (c *console) removeRule(r request) (outcome, error) {
	_, err := control.RemoveRule.Call(r, c.operator, rulebook.RuleRef{Name: r.Get("name")})
	return outcome{Notice: "Removed " + r.Get("name") + ".", Go: pageLink("rules")}, err
}

// ruleYAML writes a rule so that it reads back the same, also once [visible] has been over it.
func ruleYAML(r rules.Rule) string { return yamlv.Encode(r, visible) }

// A ruleLine is a line of a rule's YAML. It wraps under its own start, so that no long value can pose as another key.
type ruleLine struct {
	Depth     int
	Key, Rest string
}

var lineParts = regexp.MustCompile(`^( *)([\w-]+:(?: |$))?(.*)`)

func ruleLines(r rules.Rule) (lines []ruleLine) {
	const deepest = 3
	for line := range strings.Lines(ruleYAML(r)) {
		parts := lineParts.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
		lines = append(lines, ruleLine{min(len(parts[1])/2, deepest), parts[2], parts[3]})
	}
	return lines
}
