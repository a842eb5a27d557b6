package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
)

// Group makes a command that only holds others. Without one of them it is an
// error, so that a typo in a script does not exit with 0.
func Group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name + " COMMAND", Short: short, DisableFlagsInUseLine: true}
	cmd.AddCommand(commands...)
	cmd.FParseErrWhitelist.UnknownFlags = true // they were meant for the command that is misspelt
	cmd.RunE = ChooseOne
	return cmd
}

func ChooseOne(group *cobra.Command, args []string) error {
	var names []string
	for _, c := range group.Commands() {
		names = append(names, c.Name())
	}
	if len(args) > 0 {
		return fmt.Errorf("%q is not one of %s", args[0], strings.Join(names, ", "))
	}
	return fmt.Errorf("choose one of %s", strings.Join(names, ", "))
}

// inPlainWords says which argument is one too many, where cobra only counts them.
func inPlainWords(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		err := check(cmd, args)
		if err == nil || !strings.Contains(err.Error(), "arg(s)") {
			return err
		}
		for n, arg := range slices.Backward(args) {
			if check(cmd, args[:n]) == nil {
				return fmt.Errorf("the argument %.80q is one too many", arg)
			}
		}
		return errors.New("an argument is missing")
	}
}

var flagsNotSet = regexp.MustCompile(`^required flag\(s\) "([\w-]+)".*`)

// misuse adds how a command is used to an error in its flags or arguments.
func misuse(cmd *cobra.Command, err error) error {
	cause := flagsNotSet.ReplaceAllString(strings.TrimSpace(err.Error()), "--$1 is missing")
	return fmt.Errorf("%s\nusage: %s\nsee: %s --help", cause, cmd.UseLine(), cmd.CommandPath())
}

// inPlainText leaves out what only tells a program which kind of error it has.
func inPlainText(err error) string {
	text := strings.Replace(err.Error(), statecore.ErrInvalid.Error()+": ", "", 1)
	if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrNotExist) {
		text = strings.Replace(text, failed.Op+" "+failed.Path, failed.Path, 1)
	}
	return text
}

// listings are the commands that list what an error may say was not found.
var listings = map[string]string{
	"alias": "alias list", "capsule": "capsule list --all", "challenge": "claim challenges", "claim": "claim list",
	"event": "pending", "feed": "feed list", "local rule": "rule list", "rule": "rule list", "run": "runs",
	"saved peer": "peer list", "snapshot": "snapshot list", "trusted publisher": "trust list", "violation": "violations",
}

// withListing adds a remedy to an error that only says that something was not
// found. It goes by the text, since that is all that comes from a running node.
func (a *App) withListing(err error) error {
	if errors.Is(err, statecore.ErrNotFound) && strings.HasSuffix(err.Error(), statecore.ErrNotFound.Error()) {
		for thing, listing := range listings {
			if strings.HasPrefix(err.Error(), thing+" ") {
				return fmt.Errorf("%w; see: %s", err, a.Next(strings.Fields(listing)...))
			}
		}
	}
	return err
}

// Next spells a command for the user to paste, which acts on the same data directory as this one.
func (a *App) Next(words ...string) string {
	if a.Data != "" {
		words = append(words, "--data", a.Data)
	}
	if a.Node != "" {
		words = append(words, "--node", a.Node)
	}
	return "thymus " + term.Command(words...)
}

// withDataFlag keeps the advice to start a node from starting one on another directory.
func (a *App) withDataFlag(err error) error {
	if err != nil && a.Data != "" && strings.HasSuffix(err.Error(), ": thymus node") {
		return fmt.Errorf("%w --data %s", err, term.Command(a.Data))
	}
	return err
}
