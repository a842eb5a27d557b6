package dialect

import (
	"math"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// These functions of the second dialect are about the user's words, and about calls that come again.

// userWords pays for the search for a host's notices.
func (s *scope) userWords(e *event.Event) string {
	if e.Op == event.Message {
		s.load(e) // no other has a text
	}
	s.spend(1 + len(e.Text)/8)
	if e.Op != event.Message {
		return ""
	}
	return s.Memo.textOf(e, effect.UserWords)
}

func words(s *scope, args []ref.Val) ref.Val {
	if e, isEvent := args[0].(step); isEvent {
		return types.String(s.userWords(e.event))
	}
	return nil
}

func asked(s *scope, args []ref.Val) ref.Val {
	if len(args) > 0 {
		needle, ok := s.needle(args[0])
		if !ok {
			return nil
		}
		return types.Bool(s.anySaid(func(m *event.Event) bool {
			return needle.inText(s, m.Text) && needle.inText(s, s.userWords(m))
		}))
	}
	for message := range s.backward(s.Past.UserMessages(), math.MaxInt) {
		if text := s.userWords(message); text != "" {
			return types.String(text)
		}
	}
	return types.String("")
}

// maxTurn is how many events are gone through for the calls since the user spoke.
const maxTurn = 200

func turnOfUser(s *scope, _ []ref.Val) ref.Val {
	events := s.Past.Events()
	var calls []int
	for i := events.Len() - 1; i >= max(0, events.Len()-maxTurn); i-- {
		s.spend(1)
		if events.Op(i) == event.Call {
			calls = append(calls, i)
		} else if e := events.At(i); e.Role == "user" && s.userWords(e) != "" {
			break
		}
	}
	slices.Reverse(calls)
	return view(len(calls), func(i int) ref.Val { return s.step(events.At(calls[i])) })
}

func failure(s *scope, args []ref.Val) ref.Val {
	call, isEvent := args[0].(step)
	if !isEvent {
		return nil
	}
	fields, _ := s.loadResult(call.event).Result.(map[string]any)
	s.spend(10 + 4*len(fields))
	return types.String(effect.Failure(call.event))
}

// isRepeat reports whether an event is the judged call over again, but for some arguments.
func (s *scope) isRepeat(e *event.Event, ignored []any) bool {
	return e.Op == event.Call && e.Tool == s.Event.Tool && s.sameBut(ignored, s.step(e).field("args"), s.step(s.Event).field("args"))
}

func repeats(s *scope, args []ref.Val) ref.Val {
	earlier, isEvent := args[0].(step)
	ignored, isList := s.plain(args[1]).([]any)
	if !isEvent || !isList {
		return nil
	}
	return types.Bool(s.isRepeat(earlier.event, ignored))
}

// maxTwins is how many earlier calls of a tool are compared with the judged one.
const maxTwins = 100

func duplicates(s *scope, args []ref.Val) ref.Val {
	ignored, isList := s.plain(args[0]).([]any)
	window, isDuration := toDuration(s, args[1:]).(types.Duration)
	if !isList || !isDuration {
		return nil
	}
	keyOf := func(call *event.Event) any {
		fields, _ := call.Args.(map[string]any)
		s.spend(len(fields))
		return spelledLike(fields, "idempotency_key")
	}
	key := keyOf(s.Event)
	var found Loaded
	for _, call := range Last(s.Past, s.Past.Calls(Lookup{Tools: []string{s.Event.Tool}}), maxTwins) {
		old := !call.Time.IsZero() && !s.now().IsZero() && s.now().Sub(call.Time) > window.Duration
		if !old && s.isRepeat(call, ignored) && (key == nil || !jsonv.Equal(keyOf(call), key)) {
			found = append(found, call)
		}
	}
	return s.steps(found)
}

func paused(s *scope, args []ref.Val) ref.Val {
	pause, ok := toDuration(s, args).(types.Duration)
	if !ok {
		return nil
	}
	calls := Last(s.Past, s.Past.Calls(everyCall), 1)
	if len(calls) == 0 || calls[0].Time.IsZero() {
		return types.False
	}
	return types.Bool(s.now().Sub(calls[0].Time) >= pause.Duration)
}
