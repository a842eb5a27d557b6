package statecore

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// A coding agent cannot wait at the gate. Its held call is refused, and it tries again once a person has approved.
// Until then the approval stands in the ledger as a call that was let through and has no result.

// Attempt is [Store.Gate] for such an agent. If a person has lately approved the same call,
// in this run or another, the approval goes to this try, and to no other.
func (s *Store) Attempt(ctx context.Context, ns string, call event.Event) (Decision, error) {
	return s.submit(ctx, ns, call, nil, func(tx *Tx, call event.Event) (Decision, error) {
		waived, err := tx.takeApproval(ns, call)
		if err != nil {
			return Decision{}, err
		}
		return tx.gate(ns, newPayload(call, conditions{Waived: waived}))
	})
}

func (tx *Tx) takeApproval(ns string, call event.Event) ([]ledger.Hit, error) {
	earliest := tx.db.Now().Add(-askPatience)
	approvals, err := tx.db.ApprovedSince(ns, earliest)
	if err != nil {
		return nil, err
	}
	for _, seq := range approvals {
		p, err := tx.loadPayload(ns, seq)
		if err != nil {
			return nil, err
		}
		if p.Sent.Time.Before(earliest) || !sameAct(p.Sent, call) {
			continue
		}
		_, run, err := tx.liveRun(ns, p.Sent.Run)
		if err != nil {
			return nil, err
		}
		if _, unused := run.Awaiting(event.Event{Gate: event.GateRecord{Answers: seq}}); unused {
			return p.Waived, tx.conclude(ns, p.Happened(), event.Event{Error: "not run: its approval went to the next try"})
		}
	}
	return nil, nil
}

// sameAct reports whether two calls by one host would do the same in the same place.
func sameAct(a, b event.Event) bool {
	return a.Tool == b.Tool && hostOf(a) == hostOf(b) && a.Context.Cwd == b.Context.Cwd && jsonv.Equal(effective(a), effective(b))
}

// hostOf leaves out the subagent, which a new session does not have.
func hostOf(e event.Event) string {
	host, _, _ := strings.Cut(e.Agent, "/")
	return host
}

// effective returns a call's arguments without a command's description, which a model words anew each time.
// To any other tool, a description may be the very thing that it writes.
func effective(call event.Event) any {
	args, isObject := call.Args.(map[string]any)
	if !isObject || !isCommand(&call) {
		return call.Args
	}
	args = maps.Clone(args)
	delete(args, "description")
	return args
}

func isCommand(e *event.Event) bool { return e.Op == event.Call && alias.IsShell(e.Tool) }

// ApproveByMessage is [Store.Approve] for a person who has typed their approval to the agent. Of the message, only the
// run and the agent count. It is refused wherever the run shows that the agent could have sent that message itself.
func (s *Store) ApproveByMessage(ctx context.Context, ns string, seq int64, message event.Event) (Decision, error) {
	return writeAndWait(ctx, s, func(tx *Tx) (Decision, error) {
		held, err := tx.held(ns, seq)
		if err != nil {
			return Decision{}, err
		}
		name, run, err := tx.liveRun(ns, message.Run)
		if err != nil {
			return Decision{}, err
		}
		if name != held.Sent.Run || message.Agent != hostOf(held.Sent) {
			return Decision{}, ledger.Conflict("it was asked in another session")
		}
		if err := tx.checkAgentIsSilent(ns, seq, run); err != nil {
			return Decision{}, err
		}
		return tx.approve(ns, seq, held)
	})
}

// checkAgentIsSilent fails if a call of the run has spelled out the approval of a question, as it must to hand that to
// a subagent, a timer or a terminal, or if a command that was begun since the question could be sending it now.
func (tx *Tx) checkAgentIsSilent(ns string, question int64, run runSoFar) error {
	words := regexp.MustCompile(fmt.Sprintf(`(?i)approve\W+(\S+/)?0*%d\b`, question))
	if run.Recently(repeatWindow, func(e *event.Event) bool { return e.Op == event.Call && words.Match(jsonv.Encode(e.Args)) }) {
		return ledger.Conflict("the agent has written those same words in a call")
	}
	approvals, err := tx.db.ApprovedSince(ns, tx.db.Now().Add(-askPatience))
	if err != nil {
		return err
	}
	running := func(e *event.Event) bool {
		return e.Gate.Seq > question && isCommand(e) && e.Status() == event.Pending && !slices.Contains(approvals, e.Gate.Seq)
	}
	if run.Recently(repeatWindow, running) {
		return ledger.Conflict("a command that the agent has started since is still running")
	}
	return nil
}

// Conclude gives a call that was let through the outcome that a transcript has for it. Any other is passed over, so twice
// is as once. So is an unused approval, which has the id of the call that was held.
func (s *Store) Conclude(ctx context.Context, ns string, ended event.Event) error {
	a, err := s.admit(ns, ended)
	if err != nil {
		return err
	}
	defer s.goAhead(ctx, ns, &a, false)()
	return s.Update(ctx, func(tx *Tx) error {
		_, run, err := tx.liveRun(ns, a.Run)
		if err != nil {
			return err
		}
		waiting := slices.DeleteFunc(run.Unanswered(a.Tool), func(call event.Event) bool { return call.Gate.Stopped })
		if len(waiting) == 0 {
			return nil
		}
		masked, err := tx.maskForRun(ns, a)
		if err != nil {
			return err
		}
		for _, call := range waiting {
			// A transcript may lack the id that the hook was given. A try that began after this one had ended is another.
			if call.CallID != masked.CallID && (call.Time.After(ended.Time) || !jsonv.Equal(call.Args, masked.Args)) {
				continue
			}
			p, err := tx.loadPayload(ns, call.Gate.Seq)
			if err != nil {
				return err
			}
			if p.Settles == 0 {
				return tx.conclude(ns, call, masked)
			}
		}
		return nil
	})
}

// WitnessUnseen is [Store.Witness] for a call in a transcript, which is recorded only if its run has no call with that id.
func (s *Store) WitnessUnseen(ctx context.Context, ns string, call event.Event) error {
	a, err := s.admit(ns, call)
	if err != nil {
		return err
	}
	defer s.goAhead(ctx, ns, &a, false)()
	return s.Update(ctx, func(tx *Tx) error {
		_, run, err := tx.liveRun(ns, a.Run)
		if err != nil {
			return err
		}
		stopped := len(run.UnansweredWithID(a.Tool, a.CallID)) > 0
		if stopped || run.RecentlyWithID(repeatWindow, a.CallID, func(*event.Event) bool { return true }) {
			return nil
		}
		masked, err := tx.maskForRun(ns, a)
		if err != nil {
			return err
		}
		return tx.witness(ns, masked)
	})
}
