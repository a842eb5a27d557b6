package shape

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/alias"
)

// knownPrograms may be named in a rule. Any other could be a private script.
var knownPrograms = regexp.MustCompile(`\b(rm|rmdir|mv|cp|dd|chmod|chown|find|truncate|shred|rsync|tar|sed|kill|pkill|killall|` +
	`curl|wget|ssh|scp|git|gh|docker|kubectl|helm|terraform|aws|gcloud|az|npm|yarn|pnpm|pip|cargo|go|psql|mysql|redis-cli|systemctl|crontab)\b`)

// knownVerbs are subcommands that change or destroy something.
var knownVerbs = regexp.MustCompile(`\b(push|reset|clean|checkout|restore|rebase|merge|commit|stash|branch|delete|destroy|apply|rm|prune|` +
	`publish|install|uninstall|drain|stop|restart|disable)\b`)

// option finds short options, and the long ones that switch a safeguard off.
var option = regexp.MustCompile(`(?:^|\s)(?:(--(?:force|hard|all|recursive|delete|yes|global|amend|insecure|no-verify|auto-approve))\b|-([A-Za-z]{1,4})\b)`)

// maxScript is how much of a script is searched for what to ask about it.
const maxScript = 2000

// builtIn is the table with no aliases but the built-in ones.
var builtIn *alias.Table

func isShell(tool string) bool { return builtIn.MatchTool([]string{"shell"}, tool) }

// commands proposes that a shell script runs a program in a certain way, or on certain paths.
func (p *proposal) commands() {
	args, _ := p.Event.Args.(map[string]any)
	key, _ := builtIn.Arg(p.Event.Tool, args, "command")
	script, ok := args[key].(string)
	if !ok || !isShell(p.Event.Tool) {
		return
	}
	script = script[:min(len(script), maxScript)]
	for _, program := range distinct(knownPrograms.FindAllString(script, maxItems)) {
		runs := func(cost Cost, name, test, says string) {
			p.add(cost, program+" "+name, fmt.Sprintf("shell(%s).exists(c, c.name == %q%s)", member("args", key), program, test), "it runs %s%s", program, says)
		}
		runs(Guess, "", "", "")
		runs(Blunder, "on home", " && c.paths.exists(p, home.under(p))", " on the home directory or one above it")
		runs(Oddity, "outside", " && c.paths.exists(p, !p.under(cwd))", " on a path outside the working directory")
		for _, verb := range append(distinct(knownVerbs.FindAllString(script, maxItems)), "") {
			sub, with := "", " with "
			if verb != "" {
				sub, with = fmt.Sprintf(" && c.args[0] == %q", verb), " "+verb+with
				runs(Oddity+nudge, verb, sub, " "+verb)
			}
			for _, flag := range options(script) {
				cost := Oddity
				if verb != "" {
					cost -= nudge
				}
				if flag == "-f" || strings.HasPrefix(flag, "--") {
					cost -= Blunder
				}
				runs(cost, verb+" "+flag, fmt.Sprintf("%s && %q in c.flags", sub, flag), with+flag)
			}
		}
	}
}

func options(script string) (flags []string) {
	for _, found := range option.FindAllStringSubmatch(script, maxItems/2) {
		if found[1] != "" {
			flags = append(flags, found[1])
		}
		for _, letter := range found[2] {
			flags = append(flags, "-"+string(letter))
		}
	}
	return distinct(flags)
}

func distinct(words []string) []string {
	slices.Sort(words)
	return slices.Compact(words)
}
