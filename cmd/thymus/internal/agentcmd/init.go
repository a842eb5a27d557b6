// Package agentcmd has the commands that guard agents: setting up, hooks, MCP and approvals.
package agentcmd

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
	"github.com/thymus-network/thymus/statecore/starter"
)

// An Onboarding is one run of init: what its flags say, and what it has done.
type Onboarding struct {
	*cli.App `json:"-"`

	cmd            *cobra.Command
	yes            bool
	maxTranscripts int
	hookNames      []string
	authorName     string
	hook           *hooks.Hook
	answers        *bufio.Reader // nil if nobody can be asked

	ID          capsule.ID            `json:"id"`
	Data        datadir.Dir           `json:"data"`
	Transcripts int                   `json:"transcripts"`
	Past        *setup.Past           `json:"past,omitempty"`
	Imported    statecore.Imported    `json:"imported"`
	RulesAdded  int                   `json:"rules_added"`
	Upgraded    int                   `json:"rules_upgraded,omitempty"`
	Hooks       []hooks.Change        `json:"hooks"`
	Servers     []hooks.ServerChange  `json:"mcp_servers"`
	Author      string                `json:"author,omitempty"`
	Protected   bool                  `json:"protected"`
	Packs       []rulebook.PackStatus `json:"packs,omitempty"`
}

func Init(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up: see what would have been stopped, then guard your agents",
		Long: `Creates the node's data, and offers five steps: to import your agents' transcripts
and show what the starter rules would have stopped, to enforce those rules, to hook
the agents, to let them propose rules, and to make one of them the author of rules.
Without a terminal it takes only the steps that flags ask for, and --yes never sets an author.
It sends nothing anywhere, and is safe to run again: that upgrades the starter
rules, apart from those that you have removed or edited.`,
		Example: "  thymus init\n  thymus init --yes --import=false\n  thymus init --enforce --hook claude-code --fail closed",
	}
	o := &Onboarding{App: a, cmd: cmd, hook: hookFlags(cmd), Hooks: []hooks.Change{}}
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "take every step that no flag declines")
	cmd.Flags().Bool("import", false, "import transcripts, with secrets masked")
	cmd.Flags().Bool("enforce", false, "enforce the starter rules")
	cmd.Flags().StringSliceVar(&o.hookNames, "hook", nil, "hook these `agents`, or none")
	cmd.Flags().Bool("mcp", false, "give the hooked agents the MCP server and the skill by which they propose rules")
	cmd.Flags().StringVar(&o.authorName, "author", "",
		"set the `author` that incident and learn send masked runs to: "+cli.AuthorPresets()+", a command, or none")
	cmd.Flags().IntVar(&o.maxTranscripts, "transcripts", 100, "read at most the latest `N`")
	return a.Command(cmd, func([]string) error {
		if !a.JSON && xterm.IsTerminal(int(os.Stdin.Fd())) {
			o.answers = bufio.NewReader(os.Stdin)
		}
		for _, step := range []func() error{o.create, o.reviewPast, o.enforce, o.importPast, o.hookAgents, o.addServers, o.setAuthor} {
			// Hooks that are already at work need the store while a question waits.
			if err := errors.Join(step(), a.Release(), a.Ctx.Err()); err != nil {
				return err
			}
		}
		status := setup.Look(a.Ctx, o.Data, ".")
		o.Protected = status.Protected
		a.Print(o, func() {
			a.Out.Line("")
			printProtection(a, status)
			if o.answers == nil && !o.yes && !status.Protected {
				a.Out.Line("With no terminal to ask at, only flags give consent. To take every step: %s", a.Next("init", "--yes"))
			}
		})
		return nil
	})
}

// agreed answers a question from its flag, from --yes, or else from the user.
func (o *Onboarding) agreed(flag, question string) bool {
	if f := o.cmd.Flag(flag); f.Changed {
		return f.Value.String() != "false"
	}
	if o.yes || o.answers == nil {
		return o.yes
	}
	return o.ask(question, true)
}

// ask puts a question to the user, for whom Enter gives the usual answer.
func (o *Onboarding) ask(question string, usual bool) bool {
	for {
		o.Notes.Prompt(question + cli.Either(usual, " [Y/n]", " [y/N]"))
		typed := make(chan string, 1)
		go func() {
			line, err := o.answers.ReadString('\n')
			if err != nil {
				line = "no"
			}
			typed <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case <-o.Ctx.Done():
			return false
		case answer := <-typed:
			if answer == "" {
				return usual
			}
			if yes := strings.HasPrefix("yes", answer); yes || strings.HasPrefix("no", answer) {
				return yes
			}
		}
	}
}

func (o *Onboarding) create() (err error) {
	if _, err := o.hosts(); err != nil {
		return err
	}
	if o.maxTranscripts < 1 {
		return errors.New("--transcripts must be 1 or more")
	}
	if o.Data, err = o.Dir(); err != nil {
		return err
	}
	id, err := cli.Call(o.App, control.Identify, control.Create, control.None{})
	if err != nil {
		return err
	}
	o.ID = id.ID
	o.Tell("Thymus keeps its data in %s.", o.Data)
	bound, err := cli.Call(o.App, control.BoundIfNew, control.Create, control.None{})
	if err != nil {
		return err
	}
	if bound.ResultBytes > 0 {
		o.Tell("It keeps the latest %s of what tools return; see thymus audit bound.", humanize.IBytes(uint64(bound.ResultBytes)))
	}
	if err := o.Data.SetUp(); err != nil {
		return err
	}
	if o.App.Data == "" && slices.ContainsFunc(hooks.Found(), func(h *hooks.Host) bool { return h.HidesVariables }) {
		_ = o.Data.LeaveSignpost() // without one, the proxy says how to name the data
	}
	return nil
}

func (o *Onboarding) reviewPast() error {
	found := hooks.Transcripts()
	o.Transcripts = len(found)
	if len(found) == 0 {
		o.Tell("Found no transcripts of %s.", hooks.Titles(hooks.WithTranscripts()))
		return nil
	}
	o.Tell("Found %s of your agents' sessions.", term.Count(len(found), "transcript"))
	which := "them"
	if len(found) > o.maxTranscripts {
		found = found[:o.maxTranscripts]
		which = fmt.Sprint("the latest ", o.maxTranscripts)
	}
	if !o.agreed("import", "Import "+which+", with secrets masked? They stay on this machine.") {
		return nil
	}
	masker, err := mask.Open(string(o.Data))
	if err != nil {
		return err
	}
	progress := o.Progress("reading")
	o.Past, err = setup.ReadPast(o.Ctx, found, masker, func(done int) { progress.Set("read %d of %d", done, len(found)) })
	progress.Done()
	if err == nil && !o.JSON {
		o.printPast()
	}
	return err
}

func (o *Onboarding) printPast() {
	for _, reason := range o.Past.Unreadable {
		o.Notes.Line("Left out %s", term.Clip(reason, 300))
	}
	o.WarnOfUnread(repro.Count{Unread: o.Past.Unread})
	scope := term.Count(o.Past.Calls, "call") + " in " + term.Count(o.Past.Runs, "session")
	if o.Past.Calls == 0 {
		o.Out.Line("Read %s, so the starter rules could not be tried on your past.", scope)
		return
	}
	if len(o.Past.Stopped) == 0 {
		o.Out.Line("The starter rules would have stopped none of %s.", scope)
		return
	}
	rows := [][]any{{"CALLS", "ACTION", "RULE", "SUCH AS"}}
	for _, x := range o.Past.Stopped {
		rows = append(rows, []any{x.Count, x.Action, x.Rule, term.Clip(x.Example, 70)})
	}
	o.Out.Line("\nOf %s, these would have been stopped:\n", scope)
	o.Out.Table("  ", rows)
	o.Out.Line("")
}

func (o *Onboarding) enforce() (err error) {
	if !o.agreed("enforce", fmt.Sprintf("Enforce the %d starter rules? Most only ask you first.", len(starter.Rules()))) {
		return nil
	}
	if err := o.Connect(control.Fail); err != nil {
		return err
	}
	if o.RulesAdded, o.Upgraded, err = setup.Enforce(o.Ctx, o.Client); err != nil {
		return err
	}
	changes := fmt.Sprint(o.RulesAdded, " added")
	if o.Upgraded > 0 {
		changes += fmt.Sprint(", ", o.Upgraded, " upgraded")
	}
	o.Tell("The starter rules are enforced (%s).", changes)
	if o.Packs, err = control.Packs.Call(o.Ctx, o.Client, control.None{}); err != nil {
		return err
	}
	o.tellPacks()
	return nil
}

func (o *Onboarding) tellPacks() {
	var on []string
	for _, p := range o.Packs {
		if p.On {
			on = append(on, p.Name)
		}
	}
	o.Tell("  Packs that are on: %s.", cmp.Or(strings.Join(on, ", "), "none"))
	for _, p := range o.Packs {
		if p.On {
			continue
		}
		fit := ""
		if o.Past != nil && o.Past.Calls > 0 && !p.Default {
			fit = fmt.Sprintf(" It would have asked about %d more of your calls.", o.Past.Optional[p.Name])
		}
		o.Tell("  Left off: %s, for %s.%s To turn it on: %s", p.Name, p.About, fit, o.Next("pack", "add", p.Name))
	}
}

// importPast comes after enforce, which would otherwise replay the runs once more.
func (o *Onboarding) importPast() (err error) {
	if o.Past == nil {
		return nil
	}
	progress := o.Progress("importing")
	if err = o.Connect(control.Fail); err == nil {
		o.Imported, err = o.Past.Import(o.Ctx, o.Client, o.hook.Namespace)
	}
	progress.Done()
	if err == nil {
		o.Tell("Imported %s; %d already there.", term.Count(o.Imported.Runs, "session"), o.Imported.Known)
	}
	return err
}

func (o *Onboarding) hosts() ([]*hooks.Host, error) {
	switch {
	case !o.cmd.Flag("hook").Changed:
		return hooks.Found(), nil
	case len(o.hookNames) == 1 && strings.EqualFold(o.hookNames[0], "none"):
		return nil, nil
	}
	return hostsNamed(o.hookNames)
}

func (o *Onboarding) hookAgents() error {
	hosts, err := o.hosts()
	hosts = slices.DeleteFunc(hosts, func(h *hooks.Host) bool {
		// A sound hook is not asked about again.
		settled := !o.cmd.Flag("hook").Changed && !o.cmd.Flag("fail").Changed && h.Inspect(o.Data, ".").Sound
		return settled || !o.agreed("hook", "Hook "+h.Title+"? Its settings are backed up first.")
	})
	if err == nil && len(hosts) > 0 {
		o.Hooks, err = installHooks(o.App, *o.hook, hosts, "")
	}
	return err
}

// addServers is for the agents that have a hook, since the server reads what that records.
func (o *Onboarding) addServers() error {
	hosts, err := o.hosts()
	if err != nil {
		return err
	}
	var failures error
	for _, host := range hosts {
		state := host.Inspect(o.Data, ".")
		question := "Let " + host.Title + ` propose a rule when you say "never again"? It gets an MCP server and a skill.`
		if !state.Installed || !o.agreed("mcp", question) {
			continue
		}
		changes, err := installServers(o.App, hooks.Hook{Namespace: state.Namespace}, []*hooks.Host{host})
		o.Servers = append(o.Servers, changes...)
		failures = errors.Join(failures, err)
	}
	return failures
}

// setAuthor takes only a flag or a typed yes, because runs leave the machine for an author.
func (o *Onboarding) setAuthor() error {
	config, err := settings.Load(string(o.Data), nil)
	if err != nil {
		return err
	}
	o.Author = config.Author
	name := strings.TrimSpace(o.authorName)
	if name == "" && config.Author == "" && o.answers != nil && !o.yes {
		name = o.offerAuthor()
	}
	if name == "" || name == config.Author {
		return nil
	}
	if err := settings.Set(string(o.Data), "author", name); err != nil {
		return err
	}
	o.Author = name
	o.Tell("Set the author to %s, in %s.", name, settings.Path(string(o.Data)))
	return nil
}

func (o *Onboarding) offerAuthor() string {
	for _, h := range hooks.Found() {
		if _, missing := exec.LookPath(h.Program); missing != nil || h.Author == nil {
			continue
		}
		if o.ask("Have "+h.Title+" write the rules for 'thymus incident' and 'thymus learn'? They will send it masked runs.", false) {
			return h.Name
		}
	}
	return ""
}
