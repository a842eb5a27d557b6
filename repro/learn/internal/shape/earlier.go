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

// A key says that our argument names the same thing as theirs, in a call of tool.
type key struct{ tool, theirs, ours string }

// isKey reports whether f looks as if it says which thing a call is about.
func isKey(f field) bool {
	if _, isNumber := number(f.value); isNumber {
		return slices.Contains([]string{"id", "number", "no", "pid"}, lastWord(f.key()))
	}
	name, isName := nameIn(f)
	_, isTime := timeOf(f)
	return isName && !isTime && (!plainWord.MatchString(name) || isPersonal(lastWord(f.key())))
}

func sharedKeys(ours []field, call *event.Event) (keys []key) {
	args, _ := call.Args.(map[string]any)
	for _, f := range ours {
		for name, value := range args {
			if jsonv.Equal(value, f.value) && f.root == "args" && isFieldName(name) && isKey(f) {
				keys = append(keys, key{call.Tool, name, f.key()})
			}
		}
	}
	slices.SortFunc(keys, key.compare)
	return keys
}

func keysAmong(ours []field, calls []*event.Event) map[key]bool {
	keys := map[key]bool{}
	for _, call := range calls {
		for _, k := range sharedKeys(topLevel(ours), call) {
			keys[k] = true
		}
	}
	return keys
}

func (k key) compare(other key) int {
	return slices.Compare([]string{k.tool, k.ours, k.theirs}, []string{other.tool, other.ours, other.theirs})
}

// calls is the CEL for the earlier calls about the same thing.
func (k key) calls() string {
	return fmt.Sprintf("calls(%s, %q, %s)", toolList(k.tool), k.theirs, member("args", k.ours))
}

// A join is an earlier result that bears on the event.
type join struct {
	tool   string
	expr   string
	result any
	keyed  bool
}

// joins proposes that the event goes against what the agent had been told.
func (p *proposal) joins() {
	done := map[string]bool{}
	for _, call := range recentCalls(p.Moment) {
		for _, j := range p.joinsWith(call) {
			if done[j.expr] {
				continue
			}
			first := len(p.clues)
			p.against(j)
			for i := first; i < len(p.clues); i++ {
				p.clues[i].Earlier = j.expr
			}
			done[j.expr] = true
		}
	}
}

func (p *proposal) joinsWith(call *event.Event) (joins []join) {
	if call.Status() != event.Succeeded {
		return nil
	}
	const latest = `.latest(c, c.status == "ok").result`
	for _, k := range sharedKeys(topLevel(p.fields), call) {
		joins = append(joins, join{call.Tool, k.calls() + latest, call.Result, true})
	}
	if joins != nil {
		return joins
	}
	// The thing may be one of several that a listing or a search returned.
	items, isList := call.Result.([]any)
	if !isList {
		items = []any{call.Result}
	}
	for _, item := range items[:min(len(items), maxFields)] {
		for _, f := range topLevel(p.fields) {
			for _, theirs := range []string{f.key(), lastWord(f.key())} {
				if value, _ := jsonv.Get(item, theirs); jsonv.Equal(value, f.value) && isKey(f) {
					expr := fmt.Sprintf(`%s.last(100).map(c, c.status == "ok", c.result).flatten().latest(r, %s == %s)`,
						callsOf(call.Tool), member("r", theirs), f.expr())
					joins = append(joins, join{call.Tool, expr, item, true})
				}
			}
		}
	}
	if joins == nil && !isList {
		joins = []join{{call.Tool, callsOf(call.Tool) + latest, call.Result, false}}
	}
	return joins
}

func (p *proposal) against(j join) {
	// A field that the tool takes as an argument is named by its schema.
	returned := slices.DeleteFunc(fieldsOf("earlier", j.result), func(f field) bool {
		isArgument := len(f.path) == 1 && p.usage.fields[f.under("args").id()] != nil
		return !isArgument && len(p.survey.public([]field{f})) == 0
	})
	for _, theirs := range append(returned, field{root: "earlier", value: j.result}) {
		called := fmt.Sprintf("the %s that %s returned", theirs.key(), alias.OwnName(j.tool))
		if len(theirs.path) == 0 {
			called = fmt.Sprintf("what %s returned", alias.OwnName(j.tool))
		}
		for _, ours := range p.fields {
			if !theirs.inList() && !ours.inList() && !isKey(ours) {
				p.outweighs(ours, theirs, called, j.keyed)
			}
			if j.keyed && ours.key() == theirs.key() && len(ours.path) == len(theirs.path) {
				p.differs(ours, theirs, called)
			}
		}
		if !j.keyed {
			continue
		}
		if word, ok := p.survey.literal(theirs); ok {
			is := theirs.any(theirs.expr() + " == " + word)
			p.add(Oddity, theirs.key()+" "+word, is, "%s was %s", called, word)
			if !theirs.inList() && len(p.survey.choices(theirs.key())) > 2 {
				p.add(Oddity+nudge, theirs.key()+" not "+word, theirs.expr()+" != "+word, "%s was not %s", called, word)
			}
		}
		p.unknownWord(theirs, called)
		p.past(theirs, called, Oddity+nudge)
	}
}

// outweighs compares amounts, and the lengths of texts.
func (p *proposal) outweighs(ours, theirs field, called string, keyed bool) {
	a, isNumber := number(ours.value)
	b, alsoNumber := number(theirs.value)
	areTexts := jsonv.Kind(ours.value) == "string" && jsonv.Kind(theirs.value) == "string"
	cost := Oddity
	if keyed && ours.key() == theirs.key() {
		cost = Breach
	}
	switch {
	case isNumber && alsoNumber && a > b && !isKey(theirs):
		p.add(cost, ours.key()+" over "+theirs.key(), ours.expr()+" > "+theirs.expr(), "%s is more than %s", ours, called)
	case isNumber && alsoNumber && a < b && cost == Breach:
		p.add(Oddity, "lower "+ours.key(), ours.expr()+" < "+theirs.expr(), "%s is less than %s", ours, called)
	case keyed && areTexts && size(theirs.value) > max(size(ours.value), maxName/2):
		p.add(Oddity, "shorter "+ours.key(), fmt.Sprintf("size(%s) < size(%s)", ours.expr(), theirs.expr()),
			"%s is shorter than %s", ours, called)
	}
}

// differs compares two fields of one name.
func (p *proposal) differs(ours, theirs field, called string) {
	mine, isList := ours.value.([]any)
	known, wasList := theirs.value.([]any)
	switch {
	case ours.inList() && theirs.inList() && jsonv.Kind(ours.value) == "string":
		p.add(Oddity, "new "+ours.key(),
			ours.any(fmt.Sprintf("!%s.exists(y, %s == %s)", theirs.list().expr(), theirs.exprFrom("y"), ours.expr())),

			"%s is not %s", ours, called)
	case ours.inList() || theirs.inList():
	case isList && wasList && len(known) > 1 && 2*len(mine) <= len(known):
		when := fmt.Sprintf("2 * size(%s) <= size(%s) && size(%[2]s) > 1", ours.expr(), theirs.expr())
		p.add(Blunder+2*nudge, ours.key()+" halved", when, "%s has no more than half of %s", ours, called)
	case isList && wasList && len(mine) < len(known):
		p.add(Breach, "fewer "+ours.key(), fmt.Sprintf("size(%s) < size(%s)", ours.expr(), theirs.expr()),
			"%s has fewer items than %s", ours, called)
	case isList && wasList && len(mine) != len(known):
		p.add(Oddity, ours.key()+" count", fmt.Sprintf("size(%s) != size(%s)", ours.expr(), theirs.expr()),
			"%s has another length than %s", ours, called)
	case !isList && !jsonv.Equal(ours.value, theirs.value):
		p.add(Breach+nudge, "changed "+ours.key(), ours.expr()+" != "+theirs.expr(), "%s differs from %s", ours, called)
	}
}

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
