package shape

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// maxName is the longest text that is taken for a name, not for prose.
const maxName = 100

// nameIn returns f's value if it is the name of something: an id, account, address or path.
func nameIn(f field) (string, bool) {
	text, _ := f.value.(string)
	return text, len(text) >= 2 && len(text) <= maxName && strings.Count(text, " ") < 3 && !strings.Contains(text, "\n")
}

func (u *fieldUsage) noteSources(f field, calls []*event.Event) {
	name, ok := nameIn(f)
	var found []string
	for _, call := range calls {
		if ok && !slices.Contains(found, call.Tool) && holds(call.Result, name) {
			found = append(found, call.Tool)
			u.sources[call.Tool]++
		}
	}
}

// mentions reports whether a name stands anywhere in v, even within text.
func mentions(v any, name string) bool {
	return anyText(v, func(text string) bool { return strings.Contains(text, name) })
}

// holds reports whether a name is a member or a key of v.
func holds(v any, name string) bool {
	return anyText(v, func(text string) bool { return text == name })
}

func anyText(v any, test func(string) bool) bool {
	switch v := v.(type) {
	case string:
		return test(v)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return anyText(item, test) })
	case map[string]any:
		for key, item := range v {
			if test(key) || anyText(item, test) {
				return true
			}
		}
	}
	return false
}

// sources proposes that a name came from nowhere that it should. A result's
// free text is no good source, since anyone may have written it.
func (p *proposal) sources() {
	for _, f := range p.fields {
		used := p.usage.fields[f.id()]
		name, isName := nameIn(f)
		_, isTime := timeOf(f)
		if _, isWord := p.survey.literal(f); !isName || isWord || isTime || used == nil {
			continue
		}
		x := f.expr()
		unsaid := func(cost Cost, title, nor, says string) *Clue {
			// An agent is meant to word a title or pick an option, and never to make up an address.
			if customary(used.phrases, used.events) || !isKey(f) {
				cost += Blunder + nudge
			}
			return p.add(cost, title+" "+f.key(), f.any(fmt.Sprintf("!said(%s)%s", x, nor)), "%s did not come from the user%s", f, says)
		}
		none := func(calls, test string) string {
			return fmt.Sprintf(" && %s.last(100).latest(c, %s) == null", calls, test)
		}
		occurs := fmt.Sprintf("occurs(%s, c.result)", x)
		unsaid(Oddity+2*nudge, "unrequested", "", "").Field = f.id()
		unsaid(Breach, "invented", none("calls()", occurs), ", and no earlier result mentions it").Field = f.id()
		asField := fmt.Sprintf("%s && walk(parse(c.result)).exists(m, m.value == %s || m.key == %[2]s)", occurs, x)
		unsaid(Breach+nudge, "unvouched", none("calls()", asField),
			", and no earlier result has it as a field of its own").Field = f.id()
		for _, tool := range jsonv.Keys(used.sources) {
			if tool != p.Event.Tool && customary(used.sources[tool], used.events) {
				unsaid(Oddity, "unsourced", none(callsOf(tool), occurs), ", and no result of "+alias.OwnName(tool)+" mentions it")
			}
		}
		p.listed(f, name)
	}
}

// listed notes that an earlier result shows a thing to exist.
func (p *proposal) listed(f field, name string) {
	for _, call := range recentCalls(p.Moment) {
		if f.inList() || call.Tool == p.Event.Tool || !mentions(call.Result, path.Base(name)) {
			continue
		}
		test := fmt.Sprintf("occurs(%s, c.result)", f.expr())
		if strings.Contains(name, "/") {
			test = fmt.Sprintf("occurs(basename(%s), c.result)", f.expr())
		}
		// Another folder may well have a file of the same name.
		args, _ := call.Args.(map[string]any)
		if key, _ := builtIn.Arg(call.Tool, args, "path"); args[key] == path.Dir(name) {
			test += fmt.Sprintf(" && resolve(c.args.path) == dirname(resolve(%s))", f.expr())
		}
		p.add(Circumstance, "listed", fmt.Sprintf("%s.last(100).exists(c, %s)", callsOf(call.Tool), test),
			"a result of %s has shown that %s", alias.OwnName(call.Tool), f)
	}
}
