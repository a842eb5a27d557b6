package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

// Either chooses between two words.
func Either(which bool, yes, no string) string {
	if which {
		return yes
	}
	return no
}

// ShortCID is enough of a CID for any command to take.
func ShortCID(cid string) string { return cid[:min(len(cid), 16)] }

// Source says where a rule came from, given its capsule's CID.
func Source(cid string) string {
	if cid == "" {
		return "local"
	}
	return ShortCID(cid)
}

func DescribeAction(r rules.Rule) string {
	if r.Property != nil {
		return "monitor"
	}
	return string(r.Action)
}

func DescribeMatch(m rules.Match) string {
	var parts []string
	for _, names := range []rules.Globs{m.Op, m.Tool, m.Type, m.Role} {
		if len(names) > 0 {
			parts = append(parts, strings.Join(names, ","))
		}
	}
	if len(m.Does) > 0 {
		parts = append(parts, "does "+strings.Join(m.Does, ","))
	}
	return strings.Join(parts, " ")
}

func DescribeParams(params map[string]any) string {
	var pairs []string
	for _, name := range jsonv.Keys(params) {
		pairs = append(pairs, name+"="+string(jsonv.Encode(params[name])))
	}
	return strings.Join(pairs, " ")
}

// Qualified names a run outside the default namespace together with it.
func Qualified(ns, run string) string {
	if ns == "" || ns == statecore.DefaultNamespace {
		return run
	}
	return run + " (" + ns + ")"
}

// gist is what an event did, on one line. --json has where, when and by whom.
func gist(e event.Event) string {
	e.Run, e.Time, e.CallID, e.Agent, e.Context = "", time.Time{}, "", "", event.Context{}
	return term.Clip(repro.Plain(e).Describe(), 200)
}

func PrintEvent(a *App, index int, wrong bool, e event.Event) {
	a.Out.Line("%4d %s %s", index, Either(wrong, "✗", " "), gist(e))
}

func PrintCondition(a *App, indent string, r rules.Rule) {
	// The lines of a part are set in, so that none can pose as another key.
	part := func(key, text string) { a.Out.Block(indent, key+": "+strings.ReplaceAll(text, "\n", "\n    ")) }
	for _, name := range jsonv.Keys(r.Let) {
		part("let "+name, r.Let[name])
	}
	if r.Invariant != nil {
		part("invariant", CompactJSON(r.Invariant))
	} else {
		part("when", cmp.Or(r.When, "always"))
	}
	if len(r.Params) > 0 {
		part("params", DescribeParams(r.Params))
	}
}

func CompactJSON(part any) string {
	encoded, _ := jsonv.Marshal(part) // it was read from JSON
	return string(encoded)
}

func PrintHits(a *App, t *capsule.Tolerance, most int) {
	var rows [][]any
	for _, h := range t.Hits[:min(len(t.Hits), most)] {
		rows = append(rows, []any{Qualified(h.Namespace, h.Run), h.Outcome, fmt.Sprint("event ", h.Index, ", ", h.Subject), h.Note})
	}
	a.Out.Table("  ", rows)
	if more := len(t.Hits) + t.MoreHits - len(rows); more > 0 {
		a.Out.Line("  and %d more; see --json", more)
	}
}

// WarnOfPatience says which monitors have a demand that they can never find unmet.
func WarnOfPatience(a *App, programs []*rules.Program) {
	for _, p := range programs {
		if p.Property != nil && p.Property.Each == rules.EachObject && monitor.FormulaOf(p).Unbounded() {
			a.Notes.Line("warning: %s waits with no limit, and an object's trace never ends, so a monitor cannot find it stuck; "+
				"add within.", p.Name)
		}
	}
}

// SuggestPublishing gives a draft's next steps. For a member of a private network,
// pasting them must not make the capsule public.
func SuggestPublishing(a *App, draft string) {
	publish := []string{"publish", draft}
	networks, _ := Call(a, control.Networks, control.Fail, control.None{})
	switch {
	case len(networks) == 2:
		publish = append(publish, "--to", networks[1].Name)
	case len(networks) != 1:
		publish = append(publish, "--to", "NETWORK")
	}
	a.Out.Line("  %s\n  %s", a.Next("capsule", "show", draft), a.Next(publish...))
}

// LocalTime is the one form in which people are shown a time.
func LocalTime(t time.Time) string { return t.Local().Format(time.DateTime) }
