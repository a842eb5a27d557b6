package dialect

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// How a tool call and its result stand in a stored conversation.
const (
	answered  = "answered"
	waiting   = "waiting"   // no result yet, and nothing has been said since
	abandoned = "abandoned" // no result, and the conversation has moved on
	late      = "late"      // its result came after the conversation moved on
	orphaned  = "orphaned"  // a result with no call before it
	repeated  = "repeated"  // a second result for one call
)

// The spellings of OpenAI, Anthropic, Gemini, Bedrock, LangChain and the AI SDK.
var (
	speakers      = []string{"user", "assistant", "human", "ai", "model"}
	speakerKeys   = []string{"role", "type"}
	blockKeys     = []string{"content", "parts"}
	callTypes     = []string{"function_call", "custom_tool_call", "tool_use", "tool_call", "tool-call"}
	resultTypes   = []string{"function_call_output", "custom_tool_call_output", "tool_result", "tool-result", "tool"}
	callHolders   = []string{"function_call", "functionCall", "toolUse"}
	resultHolders = []string{"function_response", "functionResponse", "toolResult"}
	callListKeys  = []string{"tool_calls", "toolCalls"}
	idKeys        = []string{"call_id", "callId", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id", "name"}
)

func exchangeWords() []string {
	return slices.Concat(speakers, speakerKeys, blockKeys, callTypes, resultTypes, callHolders, resultHolders, callListKeys, idKeys)
}

func exchanges(s *scope, args []ref.Val) ref.Val {
	var found []any
	s.eachList(args[0], nil, func(path jsonv.Path, items ref.Val) {
		messages, _ := s.plain(items).([]any)
		s.spend(4 * len(messages))
		for _, x := range pair(messages) {
			s.spend(10)
			found = append(found, map[string]any{"path": path.String(), "id": x.id, "state": x.state})
		}
	})
	return s.wrap(found)
}

type exchange struct {
	id, state string
	// strict is false for a call that is an item of its own, as in OpenAI's
	// Responses, whose result may come at any later place.
	strict bool
}

// pair returns nothing for a list in which nobody speaks: that is a fragment,
// whose other halves are kept elsewhere.
func pair(messages []any) (all []*exchange) {
	var round []*exchange // the calls since the conversation last moved on
	open, closed := map[string][]*exchange{}, map[string]bool{}
	var spoken, answering bool
	for _, message := range messages {
		calls, results := halves(message)
		speaks := len(results) == 0 && hasAny(message, speakerKeys, speakers)
		// Some logs give each of several parallel calls a message of its own.
		if speaks && (len(calls) == 0 || answering) {
			for _, x := range round {
				if x.state == waiting {
					x.state = abandoned
				}
			}
			round, answering = nil, false
		}
		spoken = spoken || speaks
		answering = answering || len(results) > 0
		for _, id := range calls {
			x := &exchange{id: id, state: waiting, strict: speaks}
			all = append(all, x)
			round = append(round, x)
			open[id] = append(open[id], x)
		}
		for _, id := range results {
			switch last := len(open[id]) - 1; {
			case last >= 0:
				open[id][last].answer()
				open[id], closed[id] = open[id][:last], true
			case closed[id]:
				all = append(all, &exchange{id: id, state: repeated})
			default:
				all = append(all, &exchange{id: id, state: orphaned})
			}
		}
	}
	if !spoken {
		return nil
	}
	return all
}

func (x *exchange) answer() {
	if x.state == abandoned && x.strict {
		x.state = late
	} else {
		x.state = answered
	}
}

// halves returns the ids of the calls and of the results in one message.
func halves(message any) (calls, results []string) {
	add := func(ids []string, half any) []string {
		if id, ok := firstField(half, idKeys).(string); ok {
			return append(ids, id)
		}
		return ids
	}
	listed, _ := firstField(message, callListKeys).([]any)
	for _, call := range listed {
		calls = add(calls, call)
	}
	blocks, _ := firstField(message, blockKeys).([]any)
	for _, block := range blocks {
		switch {
		case hasAny(block, speakerKeys, callTypes) && len(listed) == 0: // LangChain has both
			calls = add(calls, block)
		case hasAny(block, speakerKeys, resultTypes):
			results = add(results, block)
		default:
			calls, results = add(calls, firstField(block, callHolders)), add(results, firstField(block, resultHolders))
		}
	}
	switch {
	case len(calls)+len(results) > 0:
	case hasAny(message, speakerKeys, callTypes):
		calls = add(calls, message)
	case hasAny(message, speakerKeys, resultTypes):
		results = add(results, message)
	}
	return calls, results
}

func firstField(v any, keys []string) any {
	fields, _ := v.(map[string]any)
	for _, key := range keys {
		if fields[key] != nil {
			return fields[key]
		}
	}
	return nil
}

func hasAny(v any, keys, words []string) bool {
	fields, _ := v.(map[string]any)
	return slices.ContainsFunc(keys, func(key string) bool {
		word, _ := fields[key].(string)
		return slices.Contains(words, strings.ToLower(word))
	})
}
