// Package cli is what all commands share: the way to the node, common flags, and printing.
// A command is a function that takes an [App], and finishes with [App.Command].
package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/thymus-network/thymus/cmd/thymus/internal/background"
	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// Exit codes.
const (
	ExitFine    = 0
	ExitFinding = 1 // a violation, a verdict other than passed, a broken chain, a refused capsule
	ExitTrouble = 2 // the command could not be done
)

// ErrFinding ends a command that has printed its finding.
var ErrFinding = errors.New("finding")

// FindingUnless is what a check returns, once it has printed its result.
func FindingUnless(fine bool) error {
	if fine {
		return nil
	}
	return ErrFinding
}

// An App is one invocation: its global flags, its output and its way to the node.
type App struct {
	Ctx        context.Context
	Data       string
	Node       string // the URL of a remote node, which takes the place of Data
	JSON       bool
	Out, Notes *term.Printer
	Client     *control.Client // nil until Connect

	server  *ledger.Server // nil until Server
	started bool           // errors before this are errors of usage
}

func New(ctx context.Context) *App {
	return &App{Ctx: ctx, Out: &term.Printer{W: os.Stdout}, Notes: &term.Printer{W: os.Stderr}}
}

// AddSharedFlags defines the flags that every command takes.
func (a *App) AddSharedFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.Data, "data", "", "data `directory` (default $THYMUS_DATA, else the user's data directory)")
	_ = root.MarkPersistentFlagDirname("data") // it has just been defined
	flags.StringVar(&a.Node, "node", "",
		"`URL` of a remote node, with a token in $THYMUS_TOKEN (default $THYMUS_NODE, unless --data is given)")
	flags.String("config", "", "settings `file` (default $THYMUS_CONFIG, else config.yaml in the data directory)")
	flags.BoolVar(&a.JSON, "json", false, "print JSON")
}

func (a *App) applySharedFlags(flags *pflag.FlagSet) error {
	// An unset shell variable must not send a command to the user's own data.
	if a.Data == "" && flags.Changed("data") {
		return errors.New("--data is empty")
	}
	if err := a.chooseNode(flags); err != nil {
		return err
	}
	// The variable reaches all that opens the store.
	if config := flags.Lookup("config"); config.Changed {
		return os.Setenv(settings.FileVariable, config.Value.String())
	}
	return nil
}

func (a *App) chooseNode(flags *pflag.FlagSet) error {
	switch {
	case flags.Changed("node") && flags.Changed("data"):
		return errors.New("give --node or --data, not both")
	case flags.Changed("node"):
		return control.CheckRemote(a.Node)
	case a.Data == "":
		a.Node = strings.TrimSpace(os.Getenv(control.NodeVariable))
	}
	return nil
}

// Execute runs the command that the arguments name, prints its error, and returns the exit code.
func (a *App) Execute(root *cobra.Command) int {
	cmd, err := root.ExecuteC()
	if closeErr := a.close(); closeErr != nil && (err == nil || errors.Is(err, ErrFinding)) {
		err = closeErr
	}
	// Cobra shows help before it looks at the arguments.
	if rest := cmd.Flags().Args(); err == nil && !a.started && cmd.HasSubCommands() && len(rest) > 0 {
		err = ChooseOne(cmd, rest)
	}
	switch {
	case err == nil:
		return ExitFine
	case errors.Is(err, ErrFinding):
		return ExitFinding
	case a.Ctx.Err() != nil:
		err = errors.New("interrupted")
	case !a.started:
		err = misuse(cmd, err)
	}
	a.Notes.Block("", "thymus: "+inPlainText(err))
	if control.IsFinding(err) {
		return ExitFinding
	}
	return ExitTrouble
}

// Command completes cmd with what it does.
func (a *App) Command(cmd *cobra.Command, do func(args []string) error) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.ExactArgs(0)
	}
	cmd.Args = inPlainWords(cmd.Args)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := a.applySharedFlags(cmd.Flags()); err != nil {
			return err
		}
		if err := a.checkOutputs(cmd); err != nil {
			return err
		}
		a.started = true
		return a.withDataFlag(a.withListing(disk.Advise(do(args))))
	}
	return cmd
}

func (a *App) Dir() (datadir.Dir, error) { return a.DirOr(datadir.Default) }

func (a *App) DirOr(usual func() (datadir.Dir, error)) (datadir.Dir, error) {
	if a.Node != "" {
		return "", errors.New("this needs the data directory, so run it where the node is, with no --node or " + control.NodeVariable)
	}
	if a.Data != "" {
		return datadir.Dir(a.Data), nil
	}
	return usual()
}

func (a *App) HasStore() bool {
	dir, err := a.Dir()
	return err == nil && control.HasStore(dir)
}

// Release lets go of the store, which other commands may be waiting for.
func (a *App) Release() error {
	client := a.Client
	if client == nil {
		return nil
	}
	a.Client = nil
	return client.Close()
}

func (a *App) close() error {
	// With no node, nothing else would.
	if a.Client != nil && a.Ctx.Err() == nil {
		if err := a.Client.ApplyDueRetention(a.Ctx); err != nil {
			a.Notes.Line("warning: retention could not be applied: %v", err)
		}
	}
	defer a.leaveServer()
	return errors.Join(a.Release(), a.Out.Err)
}

// Call does an operation on the node or its store, showing progress if it is slow.
func Call[In, Out any](a *App, op control.Op[In, Out], missing control.IfMissing, in In) (out Out, err error) {
	progress := a.Progress("working")
	defer progress.Done()
	if err := a.Connect(missing); err != nil {
		return out, err
	}
	return op.Call(a.Ctx, a.Client, in)
}

// Connect reaches the running node, or else opens the store. The first call decides what is done if there is none.
func (a *App) Connect(missing control.IfMissing) error {
	if a.Client != nil {
		return nil
	}
	var err error
	if a.Client, err = a.NewClient(missing); err != nil {
		return err
	}
	if a.Client.Fresh {
		dir, _ := a.Dir() // connecting has found it
		a.Notes.Line("There is no Thymus data in %s yet.", dir)
	}
	a.Client.UseScratchNode(node.Scratch)
	a.Client.AnswerAgents()
	return nil
}

// NewClient is Connect for a client that the caller closes.
func (a *App) NewClient(missing control.IfMissing) (*control.Client, error) {
	if a.Node != "" {
		return control.Remote(a.Node)
	}
	dir, err := a.Dir()
	if err != nil {
		return nil, err
	}
	return control.Connect(a.Ctx, dir, missing)
}

// Show does an operation, and prints its answer as JSON or else with forPeople.
func Show[In, Out any](a *App, op control.Op[In, Out], missing control.IfMissing, in In, forPeople func(Out)) error {
	out, err := Call(a, op, missing, in)
	if err == nil {
		a.Print(out, func() { forPeople(out) })
	}
	return err
}

// Progress shows that long work is going on, until its Done is called.
func (a *App) Progress(status string) *term.Progress { return term.StartProgress(a.Notes.W, status) }

// Print prints an answer as JSON, or else calls forPeople.
func (a *App) Print(answer any, forPeople func()) {
	if a.JSON {
		a.Out.JSON(control.Plain(answer))
	} else {
		forPeople()
	}
}

// Tell prints a line that is for people alone.
func (a *App) Tell(format string, args ...any) {
	if !a.JSON {
		a.Out.Line(format, args...)
	}
}

// List prints what an operation lists.
func List[In, T any](a *App, op control.Op[In, []T], in In, empty string, header []any, row func(T) []any) error {
	items, err := Call(a, op, control.ReadAsEmpty, in)
	if err == nil {
		PrintList(a, items, empty, header, row)
	}
	return err
}

// PrintList prints a table, or a line that says why it is empty.
func PrintList[T any](a *App, items []T, empty string, header []any, row func(T) []any) {
	a.Print(items, func() {
		rows := [][]any{header}
		for _, item := range items {
			rows = append(rows, row(item))
		}
		if len(items) == 0 {
			a.Out.Line("%s", empty)
		} else {
			a.Out.Table("", rows)
		}
	})
}

type Token struct {
	Token string `json:"token"`
}

// PrintToken prints one that is derived from the operator's.
func (a *App) PrintToken(derive func(operator string) string) error {
	dir, err := a.Dir()
	if err != nil {
		return err
	}
	operator, err := dir.OperatorToken()
	if err != nil {
		return err
	}
	token := derive(operator)
	a.Print(Token{token}, func() { a.Out.Line("%s", token) })
	return nil
}

// Linked lends out a link, for an agent. It starts a node if none is running.
func (a *App) Linked(use func(*control.Link) error) error {
	if a.Node != "" {
		remote, err := control.Remote(a.Node)
		if err != nil {
			return err
		}
		return use(remote.Link())
	}
	dir, err := a.Dir()
	if err != nil {
		return err
	}
	link := control.NewLink(dir)
	link.Start = background.Start
	return use(link)
}

// Whereabouts returns the binary and the data directory as another program must name them.
func (a *App) Whereabouts() (program string, _ datadir.Dir, _ error) {
	dir, dirErr := a.Dir()
	absolute, absErr := filepath.Abs(string(dir))
	program, err := setup.Program()
	return program, datadir.Dir(absolute), errors.Join(dirErr, absErr, err)
}
