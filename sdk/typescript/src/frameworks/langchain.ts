// Guards every tool of an agent of LangChain.

import { type AgentMiddleware, createMiddleware } from "langchain";
import type { Client } from "../client.js";
import { gateOf } from "../gate.js";
import { makeCall, pauseWhileHeld, recordMessages, threadOf } from "./graph.js";
import { trailing } from "./shared.js";

/** Returns middleware for createAgent. The run is the thread, and a held call interrupts it. */
export function guard(client: Client): AgentMiddleware {
  const gate = client[gateOf];
  return createMiddleware({
    name: "Thymus",
    beforeAgent: ({ messages }, runtime) => {
      const said = trailing(messages, ({ type }) => type === "human");
      return recordMessages(gate, threadOf(gate, runtime), said);
    },
    wrapToolCall: async (request, handler) => {
      const run = threadOf(gate, request.runtime);
      const held = await pauseWhileHeld(gate, run, [request.toolCall]);
      return await makeCall(gate, run, request.toolCall, held.length > 0, (toolCall) =>
        handler({ ...request, toolCall }),
      );
    },
  });
}
