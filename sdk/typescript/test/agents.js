// One agent in each framework, with a scripted model. An agent is made anew for each request, as on another replica.
//
// Each takes a client, tools by name, and a script, and has `say` and `resume`. A script is a list of steps, each
// a list of calls. What the model is told of its calls goes into `script.told`. Both methods return the saved state.

import { tool as claudeTool, createSdkMcpServer, query } from "@anthropic-ai/claude-agent-sdk";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { Command, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { toolsCondition } from "@langchain/langgraph/prebuilt";
import { Agent, MemorySession, tool as openaiTool, Runner, RunState, Usage } from "@openai/agents";
import { guard as guardAiSdk } from "@thymus-network/client/ai-sdk";
import { guard as guardClaude } from "@thymus-network/client/claude-agent-sdk";
import { guard as guardLangChain } from "@thymus-network/client/langchain";
import { guard as guardLangGraph } from "@thymus-network/client/langgraph";
import { guard as guardOpenAI } from "@thymus-network/client/openai-agents";
import { stepCountIs, ToolLoopAgent } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createAgent, tool as langChainTool } from "langchain";
import { z } from "zod";
import { take } from "./support.js";

const shape = { order: z.string(), limit: z.number().default(10) };
const each = (tools, make) => Object.entries(tools).map(([name, work]) => make(name, work));

export class Script {
  told = [];
  steps = [];
  prefix = "call";
  #numbers = 0;
  #heard = new Set();

  /** Takes the results so far as pairs of an id and a text, and returns the next calls. */
  next(results) {
    for (const [id, text] of results) {
      if (!this.#heard.has(id)) this.told.push(typeof text === "string" ? text : JSON.stringify(text));
      this.#heard.add(id);
    }
    return (this.steps.shift() ?? []).map(([name, args]) => ({ id: `${this.prefix}_${++this.#numbers}`, name, args }));
  }
}

export function aiSdk({ client, tools, script, onPending, inputSchema = z.object(shape) }) {
  const model = new MockLanguageModelV3({
    doGenerate: async ({ prompt }) => {
      const results = prompt.flatMap(({ role, content }) => (role === "tool" ? content : []));
      const calls = script.next(results.map(({ toolCallId, output }) => [toolCallId, output.value]));
      const content = calls.map(({ id, name, args }) => {
        return { type: "tool-call", toolCallId: id, toolName: name, input: JSON.stringify(args) };
      });
      const [unified, usage] = [calls.length ? "tool-calls" : "stop", { inputTokens: {}, outputTokens: {} }];
      return {
        content: calls.length ? content : [{ type: "text", text: "Done." }],
        finishReason: { unified },
        usage,
        warnings: [],
      };
    },
  });
  const toolSet = Object.fromEntries(each(tools, (name, execute) => [name, { inputSchema, execute }]));
  const settings = { model, tools: toolSet, stopWhen: stepCountIs(100) };
  const generate = async (conversation, messages) => {
    const agent = new ToolLoopAgent(guardAiSdk(client, settings, { conversation, onPending }));
    return JSON.stringify([...messages, ...(await agent.generate({ messages })).response.messages]);
  };
  return {
    say: (conversation, content, saved = "[]") =>
      generate(conversation, [...JSON.parse(saved), { role: "user", content }]),
    resume(conversation, saved) {
      const messages = JSON.parse(saved);
      const { content: parts } = messages.findLast(({ role }) => role === "assistant");
      const content = parts
        .filter(({ type }) => type === "tool-approval-request")
        .map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }));
      return generate(conversation, [...messages, { role: "tool", content }]);
    },
  };
}

class ScriptedChat extends BaseChatModel {
  constructor(script) {
    super({});
    this.script = script;
  }
  _llmType() {
    return "scripted";
  }
  bindTools() {
    return this;
  }
  async _generate(messages) {
    const results = messages.filter(({ type }) => type === "tool").map((m) => [m.tool_call_id, m.content]);
    return {
      generations: [{ text: "", message: new AIMessage({ content: "", tool_calls: this.script.next(results) }) }],
    };
  }
}

const graphTools = (tools) => each(tools, (name, work) => langChainTool(work, { name, schema: z.object(shape) }));

function graphAgent(build, onPending) {
  const invoke = async (thread_id, input, checkpointer) => {
    const { __interrupt__ = [] } = await build(checkpointer).invoke(input, {
      configurable: { thread_id },
      recursionLimit: 100,
    });
    for (const pending of __interrupt__.flatMap(({ value }) => value.thymus)) onPending(pending);
    return checkpointer;
  };
  return {
    say: (thread, content) => invoke(thread, { messages: [{ role: "user", content }] }, new MemorySaver()),
    resume: (thread, checkpointer) => invoke(thread, new Command({ resume: true }), checkpointer),
  };
}

export function langChain({ client, tools, script, onPending }) {
  const settings = { model: new ScriptedChat(script), tools: graphTools(tools), middleware: [guardLangChain(client)] };
  return graphAgent((checkpointer) => createAgent({ ...settings, checkpointer }), onPending);
}

export function langGraph({ client, tools, script, onPending }) {
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await new ScriptedChat(script).invoke(messages)] }))
    .addNode("tools", guardLangGraph(client, graphTools(tools)))
    .addEdge("__start__", "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model");
  return graphAgent((checkpointer) => graph.compile({ checkpointer }), onPending);
}

export function openAIAgents({ client, tools, script, onPending }) {
  const model = {
    async getResponse({ input }) {
      const results = [input].flat().filter(({ type }) => type === "function_call_result");
      const output = script
        .next(results.map(({ callId, output }) => [callId, output.text]))
        .map(({ id, name, args }) => {
          return { type: "function_call", callId: id, name, arguments: JSON.stringify(args) };
        });
      const done = {
        type: "message",
        role: "assistant",
        status: "completed",
        content: [{ type: "output_text", text: "Done." }],
      };
      return { usage: new Usage(), output: output.length ? output : [done] };
    },
  };
  const made = each(tools, (name, execute) =>
    openaiTool({ name, description: name, parameters: z.object(shape), execute }),
  );
  const agent = new Agent({ name: "shop", model, tools: made });
  const guarded = guardOpenAI(client, agent, { runner: new Runner({ tracingDisabled: true }), onPending });
  const run = async (sessionId, input) =>
    (await guarded(input, { session: new MemorySession({ sessionId }) })).state.toString();
  return {
    say: run,
    async resume(sessionId, saved) {
      const state = await RunState.fromString(agent, saved);
      for (const interruption of state.getInterruptions()) state.approve(interruption);
      return await run(sessionId, state);
    },
  };
}

/** Answers as Anthropic's API does. */
export function anthropicModel(script) {
  return async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    const results = (body.messages ?? [])
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === "tool_result");
    const calls = body.tools?.length ? script.next(results.map((r) => [r.tool_use_id, r.content])) : [];
    const blocks = calls.map(({ id, name, args }) => [
      { type: "tool_use", id, name: `mcp__shop__${name}`, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(args) },
    ]);
    if (calls.length === 0)
      blocks.push([
        { type: "text", text: "" },
        { type: "text_delta", text: "Done." },
      ]);
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = {
      id: `msg_${crypto.randomUUID()}`,
      type: "message",
      role: "assistant",
      model: body.model,
      content: [],
      usage,
    };
    const events = [
      { type: "message_start", message },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  };
}

export function claude({ client, tools, onPending, home, modelURL }) {
  const ask = async (prompt, session) => {
    const made = each(tools, (name, work) =>
      claudeTool(name, name, { ...shape, limit: z.number().optional() }, async (args) => {
        return { content: [{ type: "text", text: JSON.stringify(await work(args)) }] };
      }),
    );
    const options = {
      ...session,
      cwd: home,
      tools: [],
      settingSources: [],
      mcpServers: { shop: createSdkMcpServer({ name: "shop", tools: made }) },
      allowedTools: ["mcp__shop"],
      env: {
        PATH: process.env.PATH,
        HOME: home,
        ANTHROPIC_BASE_URL: modelURL,
        ANTHROPIC_API_KEY: "none",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      },
    };
    await take(query({ prompt, options: guardClaude(client, options, { onPending }) }));
  };
  return { say: (sessionId, prompt) => ask(prompt, { sessionId }), resume: (resume) => ask("Go on.", { resume }) };
}
