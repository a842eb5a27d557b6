"""An MCP server on standard input. Its tool note keeps its arguments as a file in a folder, and jam always fails."""

import json
import sys
from pathlib import Path

ARGUMENTS = {"type": "object", "properties": {"title": {"type": "string"}, "copies": {"type": "integer"}}}


def use(tool, arguments):
    if tool == "jam":
        return {"content": [{"type": "text", "text": "paper jam"}], "isError": True}
    Path(sys.argv[1], arguments["title"]).write_text(json.dumps(arguments))
    return {"content": [{"type": "text", "text": "kept"}]}


def answer(method, params):
    match method:
        case "initialize":
            about = {"name": "notes", "version": "1"}
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
        case "tools/list":
            tools = [{"name": name, "description": name, "inputSchema": ARGUMENTS} for name in ("note", "jam")]
            return {"result": {"tools": tools}}
        case "tools/call":
            return {"result": use(params["name"], params.get("arguments"))}
    return {"error": {"code": -32601, "message": "unknown method"}}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        reply = answer(request.get("method"), request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
