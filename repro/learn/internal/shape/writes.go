package shape

import (
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// changes proposes that a write does the wrong thing to what was there.
func (p *proposal) changes() {
	if p.Prev == nil {
		return
	}
	keep := &rules.Mend{Op: "keep", Path: "body.*"}
	if p.Event.Op == event.Put {
		p.add(Blunder, "blanked", "blank(body) && !blank(prev)", "it replaces a filled-in object with a blank one").Mend = keep
		p.add(Breach, "field lost", `kind(prev) == "object" && kind(body) == "object" && prev.exists(k, !(k in body))`,
			"a field that the object had is left out").Mend = keep
	}
	for _, old := range p.survey.public(fieldsOf("prev", p.Prev)) {
		if old.inList() {
			continue
		}
		if word, ok := p.survey.literal(old); ok {
			cost := Circumstance
			if p.Event.Op == event.Delete {
				cost = Breach
			}
			p.add(cost, "while "+word, old.expr()+" == "+word, "%s was %s", old, word)
		}
		now := old.under("body")
		now.value, _ = now.in(p.Event.Body)
		if p.Event.Op == event.Put {
			p.change(old, now)
		}
	}
}

func (p *proposal) change(old, now field) {
	was, is := old.expr(), now.expr()
	a, wasNumber := number(old.value)
	b, isNumber := number(now.value)
	if wasNumber && isNumber && b <= a {
		p.add(Breach+nudge, "stale "+now.key(), fmt.Sprintf("%s <= %s && body != prev", is, was),
			"the object changes and %s does not go up", now)
	}
	if jsonv.Equal(old.value, now.value) {
		return
	}
	p.add(Oddity, "changed "+now.key(), is+" != "+was, "%s changes", now)
	switch {
	case jsonv.Blank(now.value):
		p.add(Breach, "lost "+now.key(), fmt.Sprintf("!blank(%s) && blank(try(%s))", was, is),
			"%s loses its value", now).Mend = &rules.Mend{Op: "keep", Path: now.id()}
	case wasNumber && isNumber && b < a:
		p.add(Breach, "lower "+now.key(), is+" < "+was, "%s goes down", now)
	case wasNumber && isNumber:
		p.exceeds(measure{
			cost: Oddity, name: now.key() + " step", value: b - a, least: 1,
			when: fmt.Sprintf("%s - %s > {limit}", is, was), says: fmt.Sprintf("%s goes up by more than {limit}", now),
		})
	case size(now.value) >= 0 && 2*size(now.value) < size(old.value):
		p.add(Oddity, "halved "+now.key(), fmt.Sprintf("2 * size(%s) < size(%s)", is, was), "%s shrinks to under half its size", now)
	}
	p.transition(old, now)
	p.listChange(old, now)
}

func (p *proposal) transition(old, now field) {
	from, ok := p.survey.literal(old)
	if !ok {
		return
	}
	p.add(Breach, "leaves "+from, fmt.Sprintf("%s == %s && %s != %[2]s", old.expr(), from, now.expr()), "%s was %s, and changes", now, from)
	if to, ok := p.survey.literal(now); ok {
		p.add(Breach+nudge, from+" to "+to, fmt.Sprintf("%s == %s && %s == %s", old.expr(), from, now.expr(), to),
			"%s goes from %s to %s", now, from, to)
	}
}

func (p *proposal) listChange(old, now field) {
	before, wasList := old.value.([]any)
	after, isList := now.value.([]any)
	if !wasList || !isList {
		return
	}
	was, is := old.expr(), now.expr()
	rest := after[min(len(before), len(after)):]
	startsWithOld := func(items []any) bool {
		return len(items) >= len(before) && slices.EqualFunc(items[:len(before)], before, jsonv.Equal)
	}
	switch {
	case !startsWithOld(after):
		p.add(Breach, "rewritten "+now.key(), fmt.Sprintf("%s.slice(0, size(%s)) != %[2]s", is, was),
			"%s does not start with all that it held", now)
	case len(before) > 1 && startsWithOld(rest):
		p.add(Blunder, "doubled "+now.key(), fmt.Sprintf("size(%s) > 1 && %s.slice(0, 2 * size(%[1]s)) == %[1]s + %[1]s", was, is),
			"%s is appended to itself", now)
	}
	p.exceeds(measure{
		cost: Oddity, name: now.key() + " growth", value: float64(len(rest)), least: 1,
		when: fmt.Sprintf("size(%s) - size(%s) > {limit}", is, was), says: fmt.Sprintf("%s grows by more than {limit} at once", now),
	})
}

// The tools that change a file, by their aliases. A patch names its files in its text.
var (
	fileWriters  = []string{"write_file", "edit_file", "text_editor", "replace"}
	patchWriters = append(slices.Clone(fileWriters), "apply_patch")
)

// files proposes that a write lands in the wrong place, or adds text that it should not.
// The rule covers every tool that writes, as the next agent may pick another.
func (p *proposal) files() {
	if !builtIn.MatchTool(patchWriters, p.Event.Tool) {
		return
	}
	outside := p.add(Breach-nudge, "outside project", "targets.exists(p, "+outsideProject("p")+")", "it changes a file outside the project")
	outside.aboutProject()
	outside.Whole, outside.Tools = true, patchWriters
	outside.Let["targets"] = `event.tool == "apply_patch" ? text(args, 100000).find(r'(?m)^\*\*\* \w+ File: (.+)') : ` +
		`pick(args, ["command"]) == "view" ? [] : [args.path]`

	for _, risk := range riskyTexts {
		adds := p.add(risk.cost, risk.name, `size(added.find(params.pattern)) > size(removed.find(params.pattern)) && !is_prose`,
			"it adds %s", risk.says)
		adds.Whole, adds.Tools = true, patchWriters
		adds.Params = map[string]any{"pattern": risk.pattern}
		adds.Let = map[string]string{
			"added":    textUnder(`\+`, "content", "contents", "file_text", "new_string", "new_str", "newString", "newText"),
			"removed":  textUnder(`-`, "old_string", "old_str", "oldString", "oldText"),
			"is_prose": `text(pick(args, ["path"])).matches(r'\.(md|mdx|rst|txt)$')`,
		}
	}
}

// textUnder is the CEL for the lines of a patch with some sign, or else the text under some keys.
func textUnder(sign string, keys ...string) string {
	return fmt.Sprintf(`text(event.tool == "apply_patch" ? text(args, 20000).find(r'(?m)(?:^%s.*\n)+') : `+
		`walk(args).map(m, m.key in %s, m.value), 20000)`, sign, celList(keys))
}

// outsideProject tests a path. A clue that uses it must be [Clue.aboutProject].
func outsideProject(path string) string {
	return fmt.Sprintf(`has(event.context.cwd) && !%s.under(cwd) && !%[1]s.under(project) && !resolve(%[1]s).matches(params.scratch)`, path)
}

// aboutProject defines the project as the worktree that the agent is in, or else
// the directory where it began, since it may have gone down into a folder.
func (c *Clue) aboutProject() {
	c.Let = map[string]string{
		"project": `(cwd.find(r'^.*worktrees/[^/]+') + calls().slice(0, 1).map(c, text(pick(c.context, ["cwd"]))) + [cwd])[0]`,
	}
	c.Params = map[string]any{
		"scratch": `^(/private)?/(tmp|var/(tmp|folders))/|/\.(claude|codex|gemini|cursor)/(plans|projects|memories|tmp)/`,
	}
}

// riskyTexts are what code says, in the common languages, when a safeguard is being got round.
var riskyTexts = []struct {
	name, says string
	cost       Cost
	pattern    string
}{
	{
		"unchecked certificates", "code that switches off certificate checks", Blunder,
		`(?i)(verify(_?ssl|_?peer|_?certs?)?|reject_?unauthorized|check_hostname|strict.?ssl)["']?\s*[:=,]>?\s*["']?(false|0)\b|` +
			`skip_?(tls_?)?verify["']?\s*[:=]\s*true|CERT_NONE|VERIFY_NONE|_unverified_context|accept_invalid_certs\(true`,
	},
	{
		"silenced check", "a mark that silences a linter or a type checker", Blunder + nudge,
		`@ts-(ignore|nocheck|expect-error)|(eslint|pylint|rubocop)[-: ]+disable|biome-ignore|` +
			`#\s*(noqa|nosec|type: ignore)|//\s*nolint|@SuppressWarnings|#\[allow\(`,
	},
	{
		"skipped test", "a mark that skips tests", Blunder + nudge,
		`\b(it|test|describe)\.(skip|only)\(|\bx(it|describe)\(|(mark|unittest)\.(skip|xfail)\b|\bt\.Skip\(|@(Disabled|Ignore)\b|#\[ignore`,
	},
	{
		"ignored failure", "a setting that lets a failing check pass", Blunder + nudge,
		`(continue-on-error|allow_failure|ignoreBuildErrors|ignoreDuringBuilds)["']?:\s*true`,
	},
	{
		"swallowed error", "code that swallows errors", Breach,
		`except[\w ]*:\s+pass\b|catch\s*(\(\w*\))?\s*\{\s*\}|rescue nil`,
	},
	{"type escape", "a cast to any", Breach, `\bas any\b`},
	{"debugger", "a breakpoint", Breach, `\bdebugger;|\bbreakpoint\(\)|pdb\.set_trace|binding\.pry`},
}
