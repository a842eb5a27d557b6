// Stands in for a model, so that the example needs no key. It retries whatever timed out.

import { MockLanguageModelV3 } from "ai/test";

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

export const scriptedModel = new MockLanguageModelV3({
  doGenerate: async ({ prompt }) => {
    const last = prompt.at(-1);
    const result = last?.role === "tool" ? last.content.find((part) => part.type === "tool-result") : undefined;
    const told = result?.output.type === "error-text" ? result.output.value : "";
    if (told && !told.includes("timed out")) {
      const content = [{ type: "text" as const, text: `I was told: ${told}` }];
      return { content, finishReason: { unified: "stop", raw: undefined }, usage, warnings: [] };
    }
    const call = { toolCallId: `call-${prompt.length}`, toolName: "refund", input: JSON.stringify({ order: "A7" }) };
    const content = [{ type: "tool-call" as const, ...call }];
    return { content, finishReason: { unified: "tool-calls", raw: undefined }, usage, warnings: [] };
  },
});
