package shape

import (
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
)

// marks are signs of text that is unfinished, broken or up to something. Words
// are never used: they may be private.
var marks = []struct{ name, pattern, sign string }{
	{"ellipsis", `(\.\.\.|…)(\s|$)`, ".…"},
	{"parent path", `(^|/)\.\.(/|$)`, "."},
	{"template slot", `\{\{.*\}\}`, "{"},
	{"conflict marker", `(?m)^<<<<<<< `, "<"},
	{"link", `https?://|www\.`, ":."},
	{"wildcard", `\*`, "*"},
}

// texts proposes that text is too long, or holds what it should not.
func (p *proposal) texts() {
	for _, f := range p.fields {
		text, ok := f.value.(string)
		if !ok {
			continue
		}
		p.exceeds(measure{
			cost: Guess + 1, name: f.key() + " length", value: float64(len(text)), least: 1000,
			when: f.any(fmt.Sprintf("size(%s) > {limit}", f.expr())), says: fmt.Sprintf("%s is longer than {limit} characters", f),
		})
		for _, m := range marks {
			if strings.ContainsAny(text, m.sign) {
				p.add(Guess, m.name+" in "+f.key(), f.any(fmt.Sprintf("text(%s, 100000).matches(r'%s')", f.expr(), m.pattern)), "%s has the mark of some %s", f, m.name)
			}
		}
	}
	root := "args"
	if p.Event.Op != event.Call {
		root = "body"
		p.add(Blunder, "call without result", `exchanges(body).exists(x, x.state in ["abandoned", "orphaned"])`,
			"the stored conversation has a tool call without its result, or a result without its call")
	}
	p.add(Blunder, "secret", fmt.Sprintf("size(secrets(%s)) > 0", root), "it holds a credential in clear text")
}
