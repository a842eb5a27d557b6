// Every adapter is held to the same promises, against the real framework.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Client } from "@thymus-network/client";
import { guard } from "@thymus-network/client/ai-sdk";
import { z } from "zod";
import { aiSdk, anthropicModel, claude, langChain, langGraph, openAIAgents, Script } from "./agents.js";
import { Node, serve } from "./support.js";

const names = ["refund", "ship", "lookup", "list_orders", "deploy"];
const node = new Node();
before(async () => {
  await node.create();
  // The Claude Agent SDK names a tool after its server.
  for (const name of names) await node.do("alias", "add", "tool", name, `mcp__shop__${name}`);
});
after(() => node.remove());

async function shop(t, framework) {
  const [script, made, tickets] = [new Script(), [], []];
  const tools = {};
  for (const name of names) {
    tools[name] = ({ order, limit }) => {
      made.push(`${name} ${name === "list_orders" ? limit : order}`);
      return { order };
    };
  }
  const home = await mkdtemp(join(tmpdir(), "thymus-home-"));
  t.after(() => rm(home, { recursive: true, maxRetries: 10 }));
  const modelURL = await serve(t, anthropicModel(script));
  const namespace = randomUUID();
  const connect = (options) =>
    new Client({ url: node.url, whenDown: "allow", gateWaitMs: 60_000, namespace, onWarning: () => {}, ...options });
  const onPending = ({ ticket }) => tickets.push(ticket);
  const replica = (options) => framework({ client: connect(options), tools, script, onPending, home, modelURL });
  const answer = (verb) => node.do(verb, `${namespace}/${JSON.parse(tickets.at(-1)).id}`);
  const down = { url: await serve(t, (_, response) => response.destroy()), gateWaitMs: 50 };
  return { script, made, tickets, connect, replica, answer, down };
}

const call = (name, order, more) => [name, { order, ...more }];

for (const framework of [aiSdk, langChain, langGraph, openAIAgents, claude]) {
  test(`${framework.name}: rules see a conversation, and no other`, async (t) => {
    const { script, made, replica } = await shop(t, framework);
    const calls = [
      call("ship", "C2"),
      call("refund", "A7"),
      call("refund", "A7"),
      call("lookup", "B1"),
      call("ship", "B1"),
    ];
    script.steps = [...calls, call("list_orders", "", { limit: 5000 })].map((one) => [one]);
    const conversation = randomUUID();
    await replica().say(conversation, "Please send C2.");
    script.steps = [[call("refund", "A7")]];
    await replica().say(randomUUID(), "Refund A7.");
    assert.deepEqual(made, ["ship C2", "refund A7", "lookup B1", "ship B1", "list_orders 100", "refund A7"]);
    assert.match(script.told[2], /This order was already refunded/);
    const { events } = await node.do("runs", conversation);
    assert.deepEqual(
      events.filter(({ op }) => op === "message").map(({ text }) => text),
      ["Please send C2."],
    );
  });

  test(`${framework.name}: a held call pauses, and another replica resumes it`, async (t) => {
    const { script, made, tickets, connect, replica, answer } = await shop(t, framework);
    script.steps = [[call("deploy", "v1")]];
    const conversation = randomUUID();
    const saved = await replica().say(conversation, "Deploy v1.");
    assert.deepEqual([made, script.told, (await connect().decision(tickets[0])).decision], [[], [], "ask"]);
    await answer("approve");
    await replica().resume(conversation, saved);
    assert.deepEqual(made, ["deploy v1"]);
    assert.match(script.told[0], /v1/);
  });

  test(`${framework.name}: a held call is not made beside others, and they are made once`, async (t) => {
    const { script, made, replica, answer } = await shop(t, framework);
    script.steps = [[call("lookup", "B1"), call("deploy", "v1")]];
    const conversation = randomUUID();
    const saved = await replica().say(conversation, "Deploy v1.");
    await answer("deny");
    await replica().resume(conversation, saved);
    assert.deepEqual(made, ["lookup B1"]);
    assert.match(script.told.join(), /declined|Nobody has approved/);
  });

  test(`${framework.name}: a held call does not run unchecked`, async (t) => {
    const { script, made, replica, down } = await shop(t, framework);
    script.steps = [[call("deploy", "v1")], [call("lookup", "B1")]];
    const conversation = randomUUID();
    await replica(down).resume(conversation, await replica().say(conversation, "Deploy v1."));
    assert.ok(!made.includes("deploy v1"));
    assert.match(script.told[0], /was not carried out/);
    assert.doesNotMatch(script.told[0], /127\.0\.0\.1|ECONN/);
  });
}

test("aiSdk: a tool that streams keeps streaming, and a conversation is needed", async (t) => {
  const { connect } = await shop(t, aiSdk);
  async function* execute() {
    yield "looking";
    yield { order: "B1" };
  }
  const { tools, prepareStep } = guard(connect(), { tools: { lookup: { inputSchema: z.object({}), execute } } });
  const outputs = [];
  const options = { toolCallId: "1", messages: [], experimental_context: { chatId: "streamed" } };
  for await (const output of tools.lookup.execute({}, options)) outputs.push(output);
  assert.deepEqual(outputs, ["looking", { order: "B1" }]);
  assert.deepEqual((await node.do("runs", "streamed")).events.at(-1).result, { order: "B1" });
  await assert.rejects(prepareStep({ stepNumber: 0, messages: [] }), /needs to know the conversation/);
});
