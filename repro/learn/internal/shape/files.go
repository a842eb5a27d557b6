package shape

import (
	"fmt"
	"slices"
)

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
