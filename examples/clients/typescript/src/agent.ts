// An agent of the AI SDK retries a refund that timed out. The retry is stopped, and the model is told why.

import { Client } from "@thymus-network/client";
import { guard } from "@thymus-network/client/ai-sdk";
import { stepCountIs, ToolLoopAgent, tool } from "ai";
import { z } from "zod";
import { scriptedModel } from "./model.js";

const thymus = new Client({ whenDown: "deny", agent: "ai-sdk-example" });

let payouts = 0;

function refund({ order }: { order: string }): string {
  payouts++;
  throw new Error(`timed out waiting for the bank to confirm ${order}`);
}

const settings = {
  model: scriptedModel,
  stopWhen: stepCountIs(5),
  tools: {
    refund: tool({
      description: "Refund an order",
      inputSchema: z.object({ order: z.string() }),
      execute: refund,
    }),
  },
};

const agent = new ToolLoopAgent(guard(thymus, settings, { conversation: crypto.randomUUID() }));
const { text } = await agent.generate({ prompt: "Please refund order A7." });
console.log(`model: ${text}`);
console.log(`payouts: ${payouts}`);
