package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/agent/facts"
	"github.com/thymus-network/thymus/internal/agent/hookclient"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/incident/dissent"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A host that tires of waiting lets the call run, so the hook gives up first.
const (
	DefaultPatience = hookclient.DefaultPatience
	hostGrace       = 10 * time.Second
	// lateRead is how long a payload may still take to read, once the patience is used up.
	lateRead = 2 * time.Second
)

// A FailMode says what becomes of a call when the gate fails, and the rules that can still be read have no objection.
type FailMode string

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

// A Hook joins one host to one data directory, or to a remote node. All of it is written into the
// host's settings, so that it holds even when that directory cannot be read.
type Hook struct {
	// Config is the settings file, if it is not the data directory's own.
	Config string

	Host      *Host
	Program   string // the thymus binary
	Dir       datadir.Dir
	Node      string // the URL of a remote node, which takes the place of Dir
	Namespace string
	Fail      FailMode // empty is open, but installing keeps the mode that is there
	Patience  time.Duration

	// These belong to one run, and not to the settings. Spent is how much of the patience a node has already had.
	Spent time.Duration
	Start control.Starter

	// These are set within a node that answers in the place of the hook's process.
	gate   *control.Client
	caller *hookclient.Surroundings
}

// A Response is what a hook's process must do.
type Response struct {
	Reply object // for standard output; nil is silence
	Note  string // for standard error
	Block bool   // exit with 2, on which every host stops the call
}

// Respond judges or records the payload in r, within the hook's patience.
func (h Hook) Respond(ctx context.Context, r io.Reader) Response {
	timed, cancel := h.withPatience(ctx)
	defer cancel()
	p, a, err := h.attempt(timed, r)
	if err != nil {
		return h.undecided(timed, p, err)
	}
	return a
}

func (h Hook) withPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, h.Patience-h.Spent, fmt.Errorf("there was no decision within %v", h.Patience))
}

// attempt has the gate answer a payload. If that fails, it returns as much of the payload as it has read.
func (h Hook) attempt(ctx context.Context, r io.Reader) (payload, Response, error) {
	// Neither a read nor a sync can be interrupted, so the work is left behind if it is late.
	read, answered, failed := make(chan payload, 1), make(chan Response, 1), make(chan error, 1)
	go func() {
		// A crash exits with 2, and would block calls whatever the fail mode.
		defer func() {
			if fault := recover(); fault != nil {
				failed <- fmt.Errorf("internal error: %v", fault)
			}
			close(read)
		}()
		p, err := readPayload(r)
		if err == nil && h.Host.translate != nil {
			p = h.Host.translate(h.Host, p)
		}
		read <- p
		if err != nil {
			failed <- err
			return
		}
		a, err := h.respond(ctx, p)
		if err != nil {
			failed <- err
			return
		}
		answered <- a
	}()
	select {
	case a := <-answered:
		return nil, a, nil
	case err := <-failed:
		if ctx.Err() != nil && !errors.As(err, new(unfitError)) {
			err = context.Cause(ctx)
		}
		return <-read, Response{}, err
	case <-ctx.Done():
	}
	// Without the payload, no rule could be asked.
	select {
	case p := <-read:
		return p, Response{}, context.Cause(ctx)
	case <-time.After(lateRead):
		return nil, Response{}, context.Cause(ctx)
	}
}

func (h Hook) sender(p payload) *Host { return cmp.Or(p.markedBy(), h.Host) }

func noObjection(p payload) Response {
	if host := p.markedBy(); host != nil {
		return Response{Reply: host.noObjection(p.moment())}
	}
	return Response{}
}

// warning also goes to the agent, since a host that runs with no terminal shows the user nothing but the agent's words.
func (h Hook) warning(p payload, text string) Response {
	a := h.notice(p, text, "Tell the user of this warning, which they may not have seen: "+text)
	a.Note = text
	return a
}

func (h Hook) notice(p payload, forUser, forAgent string) Response {
	host := h.sender(p)
	if p.moment() == afterTurn {
		forAgent = "" // it would set the agent going again
	}
	reply := host.notice(cmp.Or(p.eventName(), host.events[0].name), forUser, forAgent)
	maps.Copy(reply, noObjection(p).Reply)
	return Response{Reply: reply}
}

func (h Hook) respond(ctx context.Context, p payload) (Response, error) {
	if h.caller != nil && h.needsOwnProcess(p) {
		return Response{}, errNotForNode
	}
	at, host := p.moment(), h.sender(p)
	if at == unrelated || at == afterFailure && ownObjection.MatchString(p.failure()) {
		return noObjection(p), nil
	}
	if at == afterTurn {
		return noObjection(p), h.catchUp(ctx, host.missed(p))
	}
	e, err := p.event(host)
	if err != nil {
		return Response{}, err
	}
	hooked := control.Hooked{Namespace: h.Namespace, Event: e}
	switch at {
	case beforeCall:
		hooked.Missed = host.missed(p)
		hooked.Event.Context.Facts = facts.GatherFor(ctx, &e, h.surroundings().TempDir)
		return h.judge(ctx, p, hooked)
	case onPrompt:
		hooked.Missed = host.missed(p)
	case afterCall:
		hooked.Event = host.withHiddenFailure(ctx, p, e)
	case afterFailure:
		if dissent.Refused(&e) {
			return noObjection(p), h.catchUp(ctx, control.Missed{Refusals: []event.Event{e}})
		}
	}
	if _, err := call(ctx, h, control.Witness, hooked); err != nil {
		return Response{}, err
	}
	if at == onPrompt {
		return h.afterPrompt(ctx, p, hooked.Event), nil
	}
	return noObjection(p), nil
}

var errNoDirectory = errors.New("there is no data directory; pass --data")

func (h Hook) catchUp(ctx context.Context, missed control.Missed) error {
	if missed.Empty() {
		return nil
	}
	_, err := call(ctx, h, control.CatchUp, control.Backlog{Namespace: h.Namespace, Missed: missed})
	return err
}

func (h Hook) afterPrompt(ctx context.Context, p payload, prompt event.Event) Response {
	h.notePrompt(h.sender(p))
	if seq, typed := h.typedApproval(prompt); typed {
		return h.approve(ctx, p, prompt, seq)
	}
	return noObjection(p)
}

func (h Hook) judge(ctx context.Context, p payload, hooked control.Hooked) (Response, error) {
	host := h.sender(p)
	if host.hidesInput && opensShell(hooked.Event) {
		return h.objection(p, rules.Deny, "Thymus cannot judge this call, so it may not run: "+host.Title+
			" does not show it what is typed into a running shell. Send each command as a call of its own.", nil), nil
	}
	d, err := call(ctx, h, control.Judge, hooked)
	if err != nil {
		return Response{}, err
	}
	h.leaveTrace(host, nil)
	action, reason := d.Action, reasonFor(d)
	switch {
	case action == rules.Allow && d.Warning != "":
		return h.warning(p, term.Safe(d.Warning)), nil
	case action == rules.Allow:
		return noObjection(p), nil
	case action == rules.Ask:
		reason += h.howToApprove(host, d.Seq)
		if !host.asks {
			action = rules.Deny
		}
	case action == rules.Patch && !host.canMend(hooked.Event.Args, d.Args):
		action = rules.Deny
		reason += " Send it again with these arguments: " + term.Clip(string(jsonv.Encode(d.Args)), 2000)
		// The gate has it as let through. The denial stands even if that cannot be put right.
		hooked.Event.Error = "not run: " + host.Title + " cannot take patched arguments"
		_, _ = call(ctx, h, control.Witness, control.Hooked{Namespace: h.Namespace, Event: hooked.Event})
	case action == rules.Patch:
		reason = fmt.Sprintf("Thymus rule %s mended this call's arguments. %s", d.Rule, d.Message)
	}
	return h.objection(p, action, reason, d.Args), nil
}

func reasonFor(d control.AgentDecision) string {
	return strings.TrimSpace(fmt.Sprintf("Thymus rule %s: %s %s", d.Rule, d.Message, d.Warning))
}

func (h Hook) objection(p payload, action rules.Action, reason string, args any) Response {
	a := Response{Reply: h.sender(p).reply(action, reason, args)}
	// The reply to an event that we do not know may well be passed over.
	if !p.hasKnownEvent() {
		a.Block, a.Note = true, reason
	}
	return a
}

func call[In, Out any](ctx context.Context, h Hook, op control.Op[In, Out], in In) (out Out, _ error) {
	switch {
	case ctx.Err() != nil:
		return out, context.Cause(ctx)
	case h.gate != nil:
		return op.Call(ctx, h.gate, in)
	case h.Node != "":
		remote, err := control.Remote(h.Node)
		if err != nil {
			return out, err
		}
		return op.Call(ctx, remote, in)
	case h.Dir == "":
		return out, errNoDirectory
	}
	link := &control.Link{Dir: h.Dir, IfMissing: control.StandIn, Start: h.Start}
	if h.Fail == FailClosed {
		link.IfMissing = control.Fail // a new store has none of the user's rules
	}
	return op.Once(ctx, link, in)
}

// An unfitError says that a call is past a limit or malformed. That is never the
// gate's failure, or padding would get any call past every rule.
type unfitError struct{ error }

// undecided answers a payload that the gate has not.
func (h Hook) undecided(ctx context.Context, p payload, cause error) Response {
	why := term.Clip(term.Safe(cause.Error()), 500)
	if p.moment() != beforeCall {
		h.leaveTrace(h.sender(p), cause)
		return h.warning(p, "Thymus could not record this: "+why+h.advice())
	}
	if errors.As(cause, new(unfitError)) {
		reason := "Thymus cannot judge this call, so it may not run: " + why + ". Send it in smaller or plainer parts."
		return h.objection(p, rules.Deny, reason, nil)
	}

	h.leaveTrace(h.sender(p), cause)
	d, checked := h.lastResort(ctx, p)
	switch {
	case d.Action == rules.Deny:
		return h.objection(p, rules.Deny, reasonFor(d), nil)
	case h.Fail == FailClosed:
		note := "Thymus could not judge this call, and blocks it because it is set to fail closed: " + why + h.advice()
		if h.sender(p).hidesStderr {
			return h.objection(p, rules.Deny, note, nil)
		}
		return Response{Block: true, Note: note}
	}
	h.Dir.CountUnchecked()
	outcome := "Thymus could not judge this call, and lets it go unchecked"
	if checked {
		outcome = "No rule objects to this call, but Thymus could not record it, and lets it go"
	}
	return h.warning(p, outcome+" because it is set to fail open: "+why+h.advice())
}

func (h Hook) advice() string {
	if h.Node != "" {
		return ". Check that the node is up, and that " + control.TokenVariable + " is set"
	}
	return ". To see why, run: thymus doctor"
}

// lastResort also reports whether the user's own rules have seen the call.
func (h Hook) lastResort(ctx context.Context, p payload) (d control.AgentDecision, checked bool) {
	// The fault may be a bug that this meets again, and a crash would block whatever the fail mode.
	defer func() { _ = recover() }()
	call, err := p.event(h.sender(p))
	if err != nil {
		return d, false
	}
	call.Context.Facts = facts.Gather(ctx, &call)
	return control.DecideWithoutGate(ctx, h.Dir, h.Namespace, call)
}
