package rulebook

import (
	"cmp"
	"context"
	"strings"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Unseen returns what rules name and the node's history lacks, under its aliases.
func Unseen(ctx context.Context, v statecore.View, programs ...*rules.Program) ([]rules.Unseen, error) {
	aliases, err := v.Aliases()
	if err != nil {
		return nil, err
	}
	return harness.Unseen(ctx, rules.NewSet(aliases, programs...), v)
}

// AliasWarning says why an alias has had nothing to apply to so far. It is empty if it has.
func AliasWarning(ctx context.Context, v statecore.View, a rules.Alias) (string, error) {
	aliases, err := v.Aliases()
	if err != nil {
		return "", err
	}
	if a.Kind == rules.ToolAlias {
		return lookFor(ctx, v, aliases, a.Local, "")
	}
	// Under a name that no call has, the field can be found by this alias alone.
	a.Name += "#alias"
	tool := cmp.Or(a.Tool, "*")
	unreached, err := lookFor(ctx, v, append(aliases, a), tool, a.Name)
	if unreached == "" || err != nil {
		return "", err
	}
	absent, err := lookFor(ctx, v, aliases, tool, a.Local)
	return cmp.Or(absent, a.Local+" lies in a list, which the name in rules must go through too; give that as a path"), err
}

// lookFor says that a tool has never occurred or, unless path is empty, that a field
// has been in neither its arguments nor its results. Otherwise it returns nothing.
func lookFor(ctx context.Context, v statecore.View, aliases []rules.Alias, tool, path string) (string, error) {
	r := rules.Rule{Name: "alias", Match: rules.Match{Tool: rules.Globs{tool}}, Action: rules.Watch}
	if path != "" {
		var steps []string
		for step := range strings.SplitSeq(path, ".") {
			steps = append(steps, "["+string(jsonv.Encode(step))+"]")
		}
		field := strings.Join(steps, "")
		r.When = "args" + field + " == event.result" + field
	}
	p, err := rules.Compile(r)
	if err != nil {
		return "", err
	}
	unseen, err := harness.Unseen(ctx, rules.NewSet(aliases, p), v)
	switch {
	case err != nil || len(unseen) == 0:
		return "", err
	case unseen[0].Kind != "field":
		return unseen[0].String(), nil
	case len(unseen) == 1: // it is on the other side
		return "", nil
	case unseen[0].Near == "" && unseen[1].Near != "":
		return unseen[1].String(), nil
	}
	return unseen[0].String(), nil
}
