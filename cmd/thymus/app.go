package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

// An app is one invocation: its global flags, its output and its way to the node.
type app struct {
	ctx        context.Context
	data       string
	json       bool
	out, notes *term.Printer

	started bool // errors before this are errors of usage
	client  *control.Client
}

// command completes cmd with what it does.
func (a *app) command(cmd *cobra.Command, do func(args []string) error) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.ExactArgs(0)
	}
	cmd.Args = inPlainWords(cmd.Args)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := cmp.Or(a.checkSharedFlags(cmd), applyConfigFlag(cmd.Flags())); err != nil {
			return err
		}
		a.started = true
		return a.withDataFlag(a.withListing(disk.Advise(do(args))))
	}
	return cmd
}

func (a *app) dir() (datadir.Dir, error) { return a.dirOr(datadir.Default) }

func (a *app) dirOr(usual func() (datadir.Dir, error)) (datadir.Dir, error) {
	if a.data != "" {
		return datadir.Dir(a.data), nil
	}
	return usual()
}

// release lets go of the store, which other commands may be waiting for.
func (a *app) release() (err error) {
	if a.client != nil {
		err, a.client = a.client.Close(), nil
	}
	return err
}

func (a *app) close() error {
	// With no node, nothing else would.
	if a.client != nil && a.ctx.Err() == nil {
		if err := a.client.ApplyDueRetention(a.ctx); err != nil {
			a.notes.Line("warning: retention could not be applied: %v", err)
		}
	}
	return cmp.Or(a.release(), a.out.Err)
}

// call does an operation on the node or its store, showing progress if it is slow.
func call[In, Out any](a *app, op control.Op[In, Out], missing control.IfMissing, in In) (out Out, err error) {
	progress := term.StartProgress(a.notes.W, "working")
	defer progress.Done()
	if err := a.connect(missing); err != nil {
		return out, err
	}
	return op.Call(a.ctx, a.client, in)
}

func (a *app) connect(missing control.IfMissing) error {
	if a.client != nil {
		return nil
	}
	dir, err := a.dir()
	if err == nil {
		a.client, err = control.Connect(a.ctx, dir, missing)
	}
	if err != nil {
		return err
	}
	if a.client.Fresh {
		a.notes.Line("There is no Thymus data in %s yet.", dir)
	}
	a.client.UseScratchNode(node.Scratch)
	a.client.AnswerAgents()
	return nil
}

// show does an operation, and prints its answer as JSON or else with forPeople.
func show[In, Out any](a *app, op control.Op[In, Out], missing control.IfMissing, in In, forPeople func(Out)) error {
	out, err := call(a, op, missing, in)
	if err == nil {
		a.print(out, func() { forPeople(out) })
	}
	return err
}

func (a *app) print(answer any, forPeople func()) {
	if a.json {
		a.out.JSON(control.Plain(answer))
	} else {
		forPeople()
	}
}

// list prints what an operation lists.
func list[T any](a *app, op control.Op[control.None, []T], empty string, header []any, row func(T) []any) error {
	items, err := call(a, op, control.ReadAsEmpty, control.None{})
	if err == nil {
		printList(a, items, empty, header, row)
	}
	return err
}

// printList prints a table, or a line that says why it is empty.
func printList[T any](a *app, items []T, empty string, header []any, row func(T) []any) {
	a.print(items, func() {
		rows := [][]any{header}
		for _, item := range items {
			rows = append(rows, row(item))
		}
		if len(items) == 0 {
			a.out.Line("%s", empty)
		} else {
			a.out.Table("", rows)
		}
	})
}

// eachRun visits the runs in trace files, and says which files it passes over.
func (a *app) eachRun(paths []string, visit func(event.Run) error) error {
	for run, err := range repro.Read(paths...) {
		if errors.Is(err, repro.ErrSkipped) {
			a.notes.Line("%v", err)
		} else if err = cmp.Or(err, a.ctx.Err()); err != nil {
			return err
		} else if err := visit(run); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) readRuns(paths []string) (runs []event.Run, err error) {
	progress := term.StartProgress(a.notes.W, "reading")
	defer progress.Done()
	err = a.eachRun(paths, func(run event.Run) error {
		runs = append(runs, run)
		progress.Set("read %s", term.Count(len(runs), "run"))
		return nil
	})
	return runs, err
}

// capsuleRef reads an argument that is a capsule's file or its CID.
func capsuleRef(arg string) (control.Ref, error) {
	f, err := os.Open(arg)
	if errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(strings.ToLower(arg), "baf") && !strings.ContainsAny(arg, `./\`) {
		return control.Ref{CID: arg}, nil
	}
	if err != nil {
		return control.Ref{}, fmt.Errorf("%w; give a capsule's file or its CID", err)
	}
	defer f.Close()
	envelope, err := textfile.Take(f, capsule.MaxSize)
	return control.Ref{Envelope: envelope}, err
}

// envelope returns the bytes of the capsule that an argument names.
func (a *app) envelope(arg string) ([]byte, error) {
	ref, err := capsuleRef(arg)
	if err != nil || ref.CID == "" {
		return ref.Envelope, err
	}
	stored, err := call(a, control.ShowCapsule, control.Fail, ref)
	return stored.Envelope, err
}

// onCapsule completes a command whose one argument is a stored capsule's CID, or its file.
func (a *app) onCapsule(cmd *cobra.Command, do func(cid string) error) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	return a.command(cmd, func(args []string) error {
		cid, err := cidOf(args[0])
		if err != nil {
			return err
		}
		return do(cid)
	})
}

func cidOf(arg string) (string, error) {
	ref, err := capsuleRef(arg)
	if err != nil || ref.CID != "" {
		return ref.CID, err
	}
	sealed, err := capsule.Open(ref.Envelope)
	if sealed == nil {
		return "", err
	}
	return sealed.CID, nil
}

// shortCID is enough of a CID for any command to take.
func shortCID(cid string) string { return cid[:min(len(cid), 16)] }
