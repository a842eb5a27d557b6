package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// Open opens a file, or standard input for "-".
func Open(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	return os.Open(path)
}

// EachRun visits the runs in trace files, and says which files it passes over.
func (a *App) EachRun(paths []string, visit func(event.Run) error) error {
	for run, err := range repro.Read(paths...) {
		if errors.Is(err, repro.ErrSkipped) {
			a.Notes.Line("%v", err)
			continue
		}
		if err != nil {
			return err
		}
		if err := a.Ctx.Err(); err != nil {
			return err
		}
		if err := visit(run); err != nil {
			return err
		}
	}
	return nil
}

func (a *App) ReadRuns(paths []string) (runs []event.Run, err error) {
	progress := a.Progress("reading")
	defer progress.Done()
	err = a.EachRun(paths, func(run event.Run) error {
		runs = append(runs, run)
		progress.Set("read %s", term.Count(len(runs), "run"))
		return nil
	})
	return runs, err
}

// NoCalls is said of traces in which nothing that an agent did was found.
const NoCalls = "No call was read. If the agent made some, its log keeps them in a form that Thymus does not know; " +
	"convert it to native events."

// TellRead says how much of the traces was understood.
func (a *App) TellRead(read repro.Count) {
	a.Notes.Line("Read %s.", read.Summary())
	if read.Empty() {
		a.Notes.Line("warning: %s", NoCalls)
	}
	a.WarnOfUnread(read)
}

func (a *App) WarnOfUnread(read repro.Count) {
	if caveat := read.Caveat(); caveat != "" {
		a.Notes.Line("warning: %s", caveat)
	}
}

func CountOf(runs []event.Run) repro.Count {
	var read repro.Count
	read.Add(runs...)
	return read
}

func WarnOfUnseen(a *App, all []rules.Unseen) {
	for _, u := range all {
		a.Notes.Line("warning: %s: %s", u.Rule, u.String())
	}
}

// LoadRules reads rule files, and the starter rules and other packs if they are wanted.
func LoadRules(paths []string, withStarter bool, packs ...string) ([]*rules.Program, error) {
	for _, p := range starter.Defaults() {
		if withStarter {
			packs = append(packs, p.Name)
		}
	}
	named, err := starter.Named(packs...)
	if err != nil {
		return nil, err
	}
	programs := starter.RulesOf(named...)
	for _, path := range paths {
		loaded, err := rules.Load(path)
		if err != nil {
			return nil, err
		}
		programs = append(programs, loaded...)
	}
	return programs, CheckNames(programs)
}

// CheckNames refuses rules that would take each other's place.
func CheckNames(programs []*rules.Program) error {
	seen := map[string]bool{}
	for _, p := range programs {
		if seen[p.Name] {
			return fmt.Errorf("two of these rules are named %q; rename one", p.Name)
		}
		seen[p.Name] = true
	}
	return nil
}

func RulesOf(programs []*rules.Program) (plain []rules.Rule) {
	for _, p := range programs {
		plain = append(plain, p.Rule)
	}
	return plain
}

// LocalAliases returns the node's aliases, and lets go of the store: what
// follows is work on files.
func (a *App) LocalAliases() ([]rules.Alias, error) {
	if a.Node == "" && !a.HasStore() {
		return nil, a.Release()
	}
	aliases, err := Call(a, control.Aliases, control.Fail, control.None{})
	if err != nil {
		return nil, err
	}
	return aliases, a.Release()
}
