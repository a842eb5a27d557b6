package monitor

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/thymus-network/thymus/statecore/event"
)

// maxAwaited is how many calls are kept for results that may come later.
const maxAwaited = 10_000

// awaited holds those calls. It is made on first use.
type awaited struct {
	calls     *simplelru.LRU[callID, event.Event]
	forgotten bool
}

// A callID is a call's entry in a ledger or, in a file, the id that its agent gave it.
type callID struct {
	ns, run, id string
	seq         int64
}

func (c *Checker) await(call *event.Happening) {
	a := &c.awaited
	if a.calls == nil {
		a.calls, _ = simplelru.NewLRU[callID, event.Event](2*maxAwaited, nil) // the size is positive
	}
	for _, id := range []callID{{ns: call.Namespace, seq: call.Gate.Seq}, {ns: call.Namespace, run: call.Run, id: call.CallID}} {
		a.forgotten = a.calls.Add(id, call.Event) || a.forgotten
	}
}

// answered returns a result's call as it stands with that result, or nil if the
// property does not look at it. A result that names its tool needs no looking up.
func (c *Checker) answered(result *event.Happening) *event.Happening {
	call := result.Event
	call.Op = event.Call
	if call.Tool == "" {
		var found bool
		call, found = c.awaited.take(result)
		if !found {
			if c.awaited.forgotten {
				c.Unpaired++
			}
			return nil
		}
	}
	call.Result, call.Returned, call.Error = result.Result, result.Returned, result.Error
	call.Time, call.Gate = result.Time, result.Gate
	if !c.property.Covers(&call) {
		return nil
	}
	return &event.Happening{Namespace: result.Namespace, Arrived: result.Arrived, Event: call}
}

func (a *awaited) take(result *event.Happening) (call event.Event, found bool) {
	if a.calls == nil {
		return call, false
	}
	byName := callID{ns: result.Namespace, run: result.Run, id: result.CallID}
	if result.Gate.Answers == 0 {
		call, found = a.calls.Peek(byName)
	} else {
		call, found = a.calls.Peek(callID{ns: result.Namespace, seq: result.Gate.Answers})
	}
	if found {
		a.calls.Remove(byName)
		a.calls.Remove(callID{ns: result.Namespace, seq: call.Gate.Seq})
	}
	return call, found
}
