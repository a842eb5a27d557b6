"""A model on loopback that does as a test says, in the four wire formats that the hosts speak."""

import itertools
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """One use of a tool. Text in place of an object is the input of a free-form tool."""

    tool: str
    args: object
    id: str = ""


class Model:
    """Takes one step of its plan at each turn: a Call, or a function of the model that returns one."""

    def __init__(self):
        self.numbers = itertools.count(1)
        self.last_words = "Finished."
        self.insistent = False  # it calls tools even if it is offered none
        self.begin([])
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
        self.server.model = self
        self.server.handle_error = lambda *_: None  # a host that exits does not say goodbye
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def begin(self, plan):
        self.plan, self.requests, self.made, self.outputs = list(plan), [], [], {}

    def heard(self):
        """Returns, as text, what came back for each call of the plan."""
        outputs = [self.outputs.get(call.id, "") for call in self.made]
        return [output if isinstance(output, str) else json.dumps(output) for output in outputs]

    def everything(self):
        """Returns all that it has been sent."""
        return json.dumps(self.requests)

    def turn(self, has_tools):
        if not self.plan or not (has_tools or self.insistent):
            return None
        step = self.plan.pop(0)
        step = step(self) if callable(step) else step
        self.made.append(Call(step.tool, step.args, f"call_{next(self.numbers):06}"))
        return self.made[-1]


def blocks(messages, key):
    return [block for message in messages if isinstance(message.get(key), list) for block in message[key]]


def anthropic(model, request):
    for block in blocks(request["messages"], "content"):
        if block["type"] == "tool_result":
            model.outputs[block["tool_use_id"]] = block.get("content")
    call = model.turn(request.get("tools"))
    if call:
        block = {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.args)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": model.last_words}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{next(model.numbers)}", "role": "assistant", "model": request["model"], "usage": usage}
    return [
        {"type": "message_start", "message": {**message, "type": "message", "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(model, request):
    for item in request["input"]:
        if "call_id" in item and "output" in item:
            model.outputs[item["call_id"]] = item["output"]
    # Codex lists its tools in the input, and asks for a title in a set format.
    call = model.turn("format" not in request.get("text", {}))
    if not call:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": model.last_words}]}
    elif isinstance(call.args, str):
        item = {"type": "custom_tool_call", "call_id": call.id, "name": call.tool, "input": call.args}
    else:
        item = {"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": json.dumps(call.args)}
    response = {"id": f"resp_{next(model.numbers)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def chat(model, request):
    for message in request["messages"]:
        if message["role"] == "tool":
            model.outputs[message["tool_call_id"]] = message["content"]
    call = model.turn(request.get("tools"))
    delta = {"role": "assistant", "content": model.last_words}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.args)}
        use = {"index": 0, "id": call.id, "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [use]}
    head = {"id": f"chat_{next(model.numbers)}", "object": "chat.completion.chunk", "model": request["model"]}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    return [{**head, "choices": [{"index": 0, "delta": delta}]}, {**head, "choices": [end], "usage": usage}]


def gemini(model, request):
    for part in blocks(request["contents"], "parts"):
        if "functionResponse" in part:
            model.outputs[part["functionResponse"].get("id")] = part["functionResponse"]["response"]
    call = model.turn(request.get("tools"))
    part = (
        {"functionCall": {"id": call.id, "name": call.tool, "args": call.args}} if call else {"text": model.last_words}
    )
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


ROUTES = {"/messages": anthropic, "/responses": responses, "/chat/completions": chat, ":streamGenerateContent": gemini}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        speak = next((speak for ending, speak in ROUTES.items() if route.endswith(ending)), None)
        if speak is None:
            self.send_error(404)
            return
        self.server.model.requests.append(request)
        events = speak(self.server.model, request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            if "type" in event:
                self.wfile.write(f"event: {event['type']}\n".encode())
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
        if speak is chat:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass
