package formats

import "cmp"

// Langfuse calls a span an observation. Its exports spell keys in camel case or with underscores.

func isObservation(o object) bool {
	return o["type"] != nil && o.first("traceid", "trace_id") != nil && o.first("starttime", "start_time") != nil && o["attributes"] == nil
}

// addLangfuse adds a trace with its observations, which may lie within it or beside it.
func (s *spans) addLangfuse(r object) error {
	trace := objectOf(r["trace"])
	if trace == nil {
		trace = r
	}
	s.all = append(s.all, &span{
		trace: shared(trace["id"]), start: moment(trace["timestamp"]),
		conversation: shared(trace.first("sessionid", "session_id")), agent: shared(trace["name"]),
		prompt: langfusePrompt(unwrapArgs(trace["input"])),
	})
	return each(r.list("observations"), func(o object) error {
		if o == nil {
			return errUnknownRecord // a list of traces gives only the observations' ids
		}
		return s.addObservation(o, trace)
	})
}

// langfusePrompt returns the user's words in a trace's input, if it is text or a chat.
func langfusePrompt(input any) (words string) {
	if said, isText := input.(string); isText {
		return said
	}
	messages, isList := input.([]any)
	if !isList {
		messages = objectOf(input).list("messages")
	}
	for _, item := range messages {
		if m := objectOf(item); m.text("role") == "user" || m.kind() == "human" {
			words = content(m["content"])
		}
	}
	return words
}

func (s *spans) addObservation(o, trace object) error {
	read := &span{
		name:   o.text("name"),
		trace:  cmp.Or(shared(o.first("traceid", "trace_id")), shared(trace["id"])),
		id:     o.text("id"),
		parent: o.text("parentobservationid", "parent_observation_id"),
		start:  moment(o.first("starttime", "start_time")),
	}
	if keyword(o.text("level")) == "error" {
		read.failure = cmp.Or(o.text("statusmessage", "status_message"), "error")
	}
	// One that came as a span keeps its attributes.
	attrs := attributes(unwrapArgs(objectOf(unwrapArgs(o["metadata"]))["attributes"]))
	own := object{"input.value": o["input"], "output.value": o["output"], "session.id": o.first("sessionid", "session_id")}
	for key, v := range own {
		if v != nil {
			attrs[key] = v
		}
	}
	switch o.kind() {
	case "tool", "agent":
		attrs[inferenceKind] = o.kind()
	case "generation":
		attrs[inferenceKind] = "llm"
	}
	s.all = append(s.all, read)
	err := read.interpret(attrs, object{serviceName: shared(trace["name"])})
	if err != nil || o.kind() != "generation" || read.asked != nil {
		return err
	}
	return read.ask(generatedCalls(objectOf(unwrapArgs(o["output"]))))
}

// generatedCalls returns those in a model's answer, in the shape of OpenAI, Anthropic or LangChain.
func generatedCalls(answer object) (calls []call) {
	for _, item := range answer.list("tool_calls") {
		if c := objectOf(item); c["name"] != nil {
			calls = append(calls, call{id: c.text("id"), tool: c.text("name"), args: unwrapArgs(c.first("args", "arguments"))})
		}
	}
	if calls != nil {
		return calls
	}
	for _, m := range []object{answer, objectOf(answer["additional_kwargs"])} {
		for _, turn := range spoken("assistant", m) {
			calls = append(calls, turn.calls...)
		}
	}
	return calls
}
