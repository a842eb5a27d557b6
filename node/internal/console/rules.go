package console

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

type ruleList struct {
	Text, Source, Order string
	// Sources are those of all the installed rules.
	Sources []string
	Rules   []ruleRow
	Pager   pager
}

type ruleRow struct {
	statecore.Installed
	// Source is its pack, or else says who has written it.
	Source string
	Fired  firing
	// Editable is set for a local rule, unless it is on trial or part of an invariant spec.
	Editable, Tuned bool
}

func (c *console) rules(r request, v statecore.View) (ruleList, error) {
	l := ruleList{Text: r.typed("q"), Source: r.Get("source"), Order: r.Get("order")}
	firings, err := c.activity.firings(v)
	if err != nil {
		return l, err
	}
	installed, err := v.Rules()
	if err != nil {
		return l, err
	}
	for _, each := range installed {
		row := rowOf(each)
		row.Fired = firings[ruleID{each.Capsule, each.Name, each.Shadow}]
		if !slices.Contains(l.Sources, row.Source) {
			l.Sources = append(l.Sources, row.Source)
		}
		if l.wants(row) {
			l.Rules = append(l.Rules, row)
		}
	}
	slices.Sort(l.Sources)
	slices.SortStableFunc(l.Rules, l.compare)
	l.Rules, l.Pager = slicePage(r, "rules", l.Rules, 2*pageSize)
	for i := range l.Rules {
		if err := c.complete(r, v, &l.Rules[i]); err != nil {
			return l, err
		}
	}
	return l, nil
}

// The sources that are no pack.
const (
	fromOperator = "you"
	fromCapsule  = "a capsule"
)

func rowOf(r statecore.Installed) ruleRow {
	if r.Capsule != "" {
		return ruleRow{Installed: r, Source: fromCapsule}
	}
	builtIn, pack := starter.Find(r.Name)
	if builtIn == nil {
		return ruleRow{Installed: r, Source: fromOperator}
	}
	r.Description = cmp.Or(r.Description, builtIn.Labels.Description)
	return ruleRow{Installed: r, Source: "pack " + pack.Name}
}

func (l ruleList) wants(row ruleRow) bool {
	texts := []string{row.Name, row.Description, row.Message, row.When, row.Source, describeMatch(row.Match)}
	missing := func(word string) bool { return !hasPart(word, texts...) }
	return (l.Source == "" || l.Source == row.Source) && !slices.ContainsFunc(strings.Fields(l.Text), missing)
}

// compare by default puts the operator's own rules before the many of the packs.
func (l ruleList) compare(a, b ruleRow) int {
	switch l.Order {
	case "noise":
		return b.Fired.Count - a.Fired.Count
	case "name":
		return cmp.Compare(a.Name, b.Name)
	}
	rank := map[string]int{fromOperator: -2, fromCapsule: -1}
	return rank[a.Source] - rank[b.Source]
}

// complete adds what is worth reading only for the rows of one page.
func (c *console) complete(r request, v statecore.View, row *ruleRow) error {
	tuning, err := v.Tuning(row.Capsule, row.Name)
	if err != nil {
		return err
	}
	row.Tuned = len(tuning) > 0
	if row.Capsule == "" {
		standing, missing := v.Rule("", row.Name)
		row.Editable = missing == nil && standing.Shadow == row.Shadow && standing.Equal(row.Rule)
	} else if stored, unknown := c.Registry.Get(r, row.Capsule); unknown == nil {
		row.Description = stored.Title
	}
	return nil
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
