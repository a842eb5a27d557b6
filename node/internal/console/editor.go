package console

import (
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

const exampleRule = `name: refund-once
match: {op: call, tool: refund}
when: calls("refund").exists(c, c.args.id == args.id)
action: deny
message: This order was already refunded. Tell the customer instead.
`

type editor struct {
	statecore.Installed
	Text, Stamp string
	Tunables    []tunable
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
	described := struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		rules.Rule
	}{written.Name, written.Description, written.Rule}
	e := editor{Installed: written, Text: yamlv.Encode(described, visible), Stamp: rulebook.StampOf(written)}
	e.Tunables, err = tunables(v, "", written.Rule)
	return e, err
}

func (r request) rules() ([]*rules.Program, error) {
	programs, err := rules.Parse("rule", []byte(r.Get("rules")))
	if err != nil {
		return nil, httpx.BadRequest(err)
	}
	return programs, nil
}

func (r request) edit() (rulebook.Edit, error) {
	written, err := r.rules()
	namespaces := strings.FieldsFunc(r.Get("namespaces"), func(c rune) bool { return c == ',' || c == ' ' })
	return rulebook.Edit{Name: r.Get("name"), Stamp: r.Get("stamp"), Rules: written, Namespaces: namespaces}, err
}

func (c *console) backtest(r request) (outcome, error) {
	edit, err := r.edit()
	if err != nil {
		return outcome{}, err
	}
	tried, err := edit.Backtest(r, c.Store)
	if err != nil {
		return outcome{}, err
	}
	return result("backtests", tried)
}

func (c *console) saveRules(r request) (outcome, error) {
	edit, err := r.edit()
	if err != nil {
		return outcome{}, err
	}
	added, err := edit.Save(r, c.Store)
	notice := "Saved " + count(len(added), "rule") + ", in force from now on."
	if edit.Successor() != edit.Name {
		notice += " The rule " + edit.Name + " has left the gate."
	}
	var warnings []string
	for _, each := range added {
		if healthy := each.Backtest.OK; healthy.Hit > 0 {
			runs := count(healthy.Runs, "healthy run")
			warnings = append(warnings, fmt.Sprintf("the rule %s hits %d of %s", each.Name, healthy.Hit, runs))
		}
		if len(each.Warnings) > 0 {
			warnings = append(warnings, "for "+each.Name+", "+each.Warnings[0])
		}
	}
	return outcome{Notice: withWarnings(notice, warnings), Go: pageLink("rules")}, err
}

func (c *console) removeRule(r request) (outcome, error) {
	_, err := control.RemoveRule.Call(r, c.operator, rulebook.RuleRef{Name: r.Get("name")})
	return outcome{Notice: "Removed " + r.Get("name") + ".", Go: pageLink("rules")}, err
}

// A tunable is a rule that has parameters.
type tunable struct {
	rulebook.RuleRef
	Params []param
	Tuned  bool
}

// A param has its values as JSON.
type param struct{ Name, Written, Value string }

func tunables(v statecore.View, capsule string, written ...rules.Rule) (all []tunable, _ error) {
	for _, r := range written {
		tuned, err := v.Tuned(capsule, r)
		if err != nil {
			return nil, err
		}
		t := tunable{RuleRef: rulebook.RuleRef{Name: r.Name, Capsule: capsule}, Tuned: !jsonv.Equal(tuned.Params, r.Params)}
		for _, name := range jsonv.Keys(r.Params) {
			t.Params = append(t.Params, param{name, string(jsonv.Encode(r.Params[name])), string(jsonv.Encode(tuned.Params[name]))})
		}
		if len(t.Params) > 0 {
			all = append(all, t)
		}
	}
	return all, nil
}

// tune sets one parameter or, if none is named, puts all back as they are written.
func (c *console) tune(r request) (outcome, error) {
	t := rulebook.Tuning{RuleRef: rulebook.RuleRef{Name: r.Get("name"), Capsule: r.Get("capsule")}}
	if r.Has("param") {
		t.Values = map[string]any{r.Get("param"): rulebook.ParseValue(r.typed("value"))}
	}
	t, err := control.Tune.Call(r, c.operator, t)
	notice := "Its parameters are as they are written."
	if r.Has("param") {
		notice = fmt.Sprintf("%s is now %.200s.", r.Get("param"), jsonv.Encode(t.Values[r.Get("param")]))
	}
	if e := t.Retested; e != nil {
		notice += fmt.Sprintf(" Retested: %s. It is %s.", e.Verdict, e.Status)
	}
	return outcome{Notice: notice}, err
}
