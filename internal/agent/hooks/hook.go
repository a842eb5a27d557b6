package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A host that tires of waiting lets the call run, so the hook gives up first.
const (
	DefaultPatience = 20 * time.Second
	hostGrace       = 10 * time.Second
)

// A FailMode says what becomes of a call when the gate fails, and the rules that can still be read have no objection.
type FailMode string

// The fail modes.
const (
	FailOpen   FailMode = "open"   // it goes ahead, with a warning
	FailClosed FailMode = "closed" // it is blocked
)

// Set, String and Type make a FailMode a flag.
func (m *FailMode) Set(s string) error {
	*m = FailMode(strings.ToLower(s))
	if *m != FailOpen && *m != FailClosed {
		return fmt.Errorf("it must be %s or %s", FailOpen, FailClosed)
	}
	return nil
}

func (m *FailMode) String() string { return string(*m) }
func (*FailMode) Type() string     { return "open|closed" }

// A Hook joins one host to one data directory. All of it is written into the
// host's settings, so that it holds even when that directory cannot be read.
type Hook struct {
	// Config is the settings file, if it is not the data directory's own.
	Config string

	Host      *Host
	Program   string // the thymus binary
	Dir       datadir.Dir
	Namespace string
	Fail      FailMode // empty is open, but installing keeps the mode that is there
	Patience  time.Duration
}

// An Answer is what a hook's process must do.
type Answer struct {
	Reply object // for standard output; nil is silence
	Note  string // for standard error
	Block bool   // exit with 2, on which every host stops the call
}

// Answer judges or records the payload in r, within the hook's patience.
func (h Hook) Answer(ctx context.Context, r io.Reader) Answer {
	ctx, cancel := context.WithTimeoutCause(ctx, h.Patience, fmt.Errorf("there was no decision within %v", h.Patience))
	defer cancel()
	// Neither a read nor a sync can be interrupted, so the work is left behind if it is late.
	var read atomic.Pointer[payload]
	read.Store(new(payload))
	answered, failed := make(chan Answer, 1), make(chan error, 1)
	go func() {
		// A crash exits with 2, and would block calls whatever the fail mode.
		defer func() {
			if fault := recover(); fault != nil {
				failed <- fmt.Errorf("internal error: %v", fault)
			}
		}()
		p, err := readPayload(r)
		read.Store(&p)
		var a Answer
		if err == nil {
			a, err = h.answer(ctx, p)
		}
		if err != nil {
			failed <- err
			return
		}
		answered <- a
	}()
	select {
	case a := <-answered:
		return a
	case err := <-failed:
		return h.undecided(ctx, *read.Load(), err)
	case <-ctx.Done():
		return h.undecided(ctx, *read.Load(), context.Cause(ctx))
	}
}

func (h Hook) sender(p payload) *Host { return cmp.Or(p.markedBy(), h.Host) }

func noObjection(p payload) Answer {
	if host := p.markedBy(); host != nil {
		return Answer{Reply: host.assent(p.moment())}
	}
	return Answer{}
}

func (h Hook) warning(p payload, text string) Answer {
	a := Answer{Reply: h.sender(p).reply(rules.Allow, text, nil), Note: text}
	maps.Copy(a.Reply, noObjection(p).Reply)
	return a
}

func (h Hook) answer(ctx context.Context, p payload) (Answer, error) {
	if p.moment() == unrelated {
		return noObjection(p), nil
	}
	e, err := p.event(h.sender(p))
	if err != nil {
		return Answer{}, err
	} else if h.Dir == "" {
		return Answer{}, errors.New("there is no data directory; pass --data")
	}
	hooked := control.Hooked{Namespace: h.Namespace, Event: e}
	if p.moment() == onPrompt {
		hooked.Noes = p.noes(e.Run)
	}
	if p.moment() == beforeCall {
		return h.judge(ctx, p, hooked)
	}
	if _, err := call(ctx, h, control.Witness, hooked); err != nil {
		return Answer{}, err
	}
	if p.moment() == onPrompt {
		if err := h.applyRetention(ctx); err != nil {
			return h.warning(p, "Thymus could not apply retention: "+term.Safe(err.Error())), nil //nolint:nilerr // the prompt is recorded
		}
	}
	return noObjection(p), nil
}

// applyRetention is for a machine on which nothing but hooks ever opens the store. No call waits for it.
func (h Hook) applyRetention(ctx context.Context) error {
	client, err := control.Visit(ctx, h.Dir, control.Fail)
	if err != nil {
		return err
	}
	client.AnswerAgents()
	return errors.Join(client.ApplyDueRetention(ctx), client.Close())
}

func (h Hook) judge(ctx context.Context, p payload, hooked control.Hooked) (Answer, error) {
	j, err := call(ctx, h, control.Judge, hooked)
	if err != nil {
		return Answer{}, err
	}
	host := h.sender(p)
	h.leaveTrace(host, nil)
	action, reason := j.Decision, reasonFor(j)
	switch {
	case action == rules.Allow && j.Warning != "":
		return h.warning(p, term.Safe(j.Warning)), nil
	case action == rules.Allow:
		return noObjection(p), nil
	case action == rules.Ask && !host.asks:
		action = rules.Deny
		reason += fmt.Sprintf(" If the user wants this, they can run `%s` in their own terminal; then send exactly the same call again.", h.approval(j.Seq))
	case action == rules.Patch && !host.canMend(hooked.Event.Args, j.Args):
		action = rules.Deny
		reason += " Send it again with these arguments: " + term.Clip(string(jsonv.Encode(j.Args)), 2000)
		// The gate has it as let through. The denial stands even if that cannot be put right.
		hooked.Event.Error = "not run: " + host.Title + " cannot take patched arguments"
		_, _ = call(ctx, h, control.Witness, hooked)
	case action == rules.Patch:
		reason = fmt.Sprintf("Thymus rule %s mended this call's arguments. %s", j.Rule, j.Message)
	}
	return h.objection(p, action, reason, j.Args), nil
}

func reasonFor(j control.Judgement) string {
	return strings.TrimSpace(fmt.Sprintf("Thymus rule %s: %s %s", j.Rule, j.Message, j.Warning))
}

func (h Hook) objection(p payload, action rules.Action, reason string, args any) Answer {
	a := Answer{Reply: h.sender(p).reply(action, reason, args)}
	// The reply to an event that we do not know may well be passed over.
	if !p.hasKnownEvent() {
		a.Block, a.Note = true, reason
	}
	return a
}

// approval is the command by which a person lets a held call go ahead.
func (h Hook) approval(seq int64) string {
	words := []string{"thymus", "approve", strings.TrimPrefix(fmt.Sprint(h.Namespace, "/", seq), statecore.DefaultNamespace+"/")}
	if usual, _ := datadir.Default(); usual != h.Dir {
		words = append(words, "--data", string(h.Dir))
	}
	command, _ := quote(words) // a path that cannot be quoted was not installed
	return command
}

// call holds the store for one operation alone, since other hooks may be waiting for it.
func call[Out any](ctx context.Context, h Hook, op control.Op[control.Hooked, Out], in control.Hooked) (Out, error) {
	if h.Fail == FailClosed {
		return op.At(ctx, h.Dir, control.Fail, in) // a new store has none of the user's rules
	}
	return op.At(ctx, h.Dir, control.StandIn, in)
}
