package formats

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// A span is one piece of an application's work.
type span struct {
	name              string
	trace, id, parent string
	start             time.Time
	failure           string
	served            bool // a server wrote it

	conversation, agent string
	// thinks marks a model's or an agent's span. A call below it is no longer the call above it.
	thinks bool
	// call is set for a tool's span. It lacks its run.
	call *event.Event
	// asked are the calls that a model has asked for here.
	asked  []event.Event
	prompt string
}

const conversation, serviceName, inferenceKind = "gen_ai.conversation.id", "service.name", "openinference.span.kind"

// Each list has one thing's attribute in the conventions of OpenTelemetry, OpenInference, Google's ADK and Vercel's AI SDK.
var (
	conversationKeys = []string{conversation, "session.id", "gcp.vertex.agent.session_id"}
	toolKeys         = []string{"gen_ai.tool.name", "tool.name", "ai.toolcall.name"}
	callIDKeys       = []string{"gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolcall.id"}
	argsKeys         = []string{
		"gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args", "ai.toolcall.args", "input.value",
	}
	resultKeys = []string{
		"gen_ai.tool.call.result", "gen_ai.output", "gcp.vertex.agent.tool_response", "ai.toolcall.result", "output.value",
	}
	toolInName = regexp.MustCompile(`(?:execute_tool|^tools/call) *(.*)|^tool_call \[(.*)\]$`)
)

const (
	// ADK sums up parallel calls in one more span, and has a placeholder for what it does not know.
	mergedCalls = "(merged"
	unspecified = "<not specified>"
)

// interpret reads what a span's attributes say. The error is for a tool's span that makes no call.
func (s *span) interpret(attrs, resource object) error {
	s.conversation = cmp.Or(shared(attrs.first(conversationKeys...)), resource.text(conversation))
	s.agent = cmp.Or(shared(attrs.first("gen_ai.agent.name", "agent.name")), resource.text(serviceName))
	_, unfit := event.Event{Op: event.End, Run: cmp.Or(s.conversation, s.trace), Agent: s.agent}.Normalize()
	if unfit != nil {
		s.conversation = "" // it must not spoil the spans below
	}
	operation, kind := keyword(attrs.text("gen_ai.operation.name")), keyword(attrs.text(inferenceKind))
	// ADK sets a span's attributes once its tool has returned, so one that throws leaves only a name.
	bare := operation+kind == "" && attrs.first(slices.Concat(toolKeys, argsKeys)...) == nil && strings.HasPrefix(s.name, "execute_tool ")
	isTool := bare || operation == "execute_tool" || kind == "tool" || attrs.text("mcp.method.name") == "tools/call" ||
		operation == "" && attrs.first("gen_ai.tool.name", "ai.toolcall.name", "gcp.vertex.agent.tool_call_args") != nil &&
			!strings.HasPrefix(s.name, "tool_response")
	if !isTool {
		s.thinks = operation != "" || kind == "llm" || kind == "agent"
		return s.ask(askedCalls(attrs))
	}
	tool := attrs.text(toolKeys...)
	if named := toolInName.FindStringSubmatch(s.name); named != nil {
		tool = cmp.Or(tool, named[1]+named[2])
	} else if kind == "tool" {
		tool = cmp.Or(tool, s.name)
	}
	if strings.HasPrefix(tool, mergedCalls) {
		return nil
	}
	id := strings.TrimPrefix(attrs.text(callIDKeys...), unspecified)
	e := event.Event{Op: event.Call, Tool: strings.TrimSpace(tool), CallID: cmp.Or(id, s.id), Time: s.start}
	e.Args = spanArgs(attrs.first(argsKeys...))
	result := attrs.first(resultKeys...)
	switch answer := objectOf(unwrapArgs(result)); {
	case s.failure != "":
		e.Error = s.failure
	case answer["iserror"] == true: // an MCP tool's
		e.Error = cmp.Or(content(answer["content"]), "error")
	case !bare:
		e.Result, e.Returned = result, true
	}
	e, err := e.Abridged().Normalize()
	if err != nil || unfit != nil {
		return errUnknownRecord
	}
	s.call = &e
	return nil
}

// spanArgs also unwraps what a decorator has recorded of a Python call by keywords.
func spanArgs(recorded any) any {
	args := printedArgs(recorded)
	o := objectOf(args)
	positional, hasList := o["args"].([]any)
	if hasList && len(positional) == 0 && objectOf(o["kwargs"]) != nil {
		return o["kwargs"]
	}
	return args
}

func (s *span) ask(calls []call) error {
	var unusable unknownRecords
	for _, c := range calls {
		e, err := event.Event{Op: event.Call, Tool: c.tool, CallID: c.id, Args: c.args, Time: s.start}.Normalize()
		if err != nil {
			unusable++
			continue
		}
		s.asked = append(s.asked, e)
	}
	return unusable.orNil()
}

// askedCalls returns those in a model's answer, as OpenInference records it.
func askedCalls(attrs object) (calls []call) {
	for n := 0; ; n++ {
		prefix := fmt.Sprintf("llm.output_messages.0.message.tool_calls.%d.tool_call.", n)
		tool := attrs.text(prefix + "function.name")
		if tool == "" {
			return calls
		}
		calls = append(calls, call{id: attrs.text(prefix + "id"), tool: tool, args: printedArgs(attrs[prefix+"function.arguments"])})
	}
}
