// Two replicas of an AI SDK agent replay 100 recorded airline conversations, taking turns at each: first with a sound
// node, and then while it is hung, killed and restarted. This fails unless the history is whole, and prints the times.
//
//   node test/replicas.js gpt-4o-airline.json.gz

import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { Client } from "@thymus-network/client";
import { z } from "zod";
import { aiSdk, Script } from "./agents.js";
import { inRepository, Node } from "./support.js";

const customers = 6;
const typingMs = 100;

/** Serves turns. All that it knows of a conversation comes with the request. */
function replica(url) {
  const clients = {};
  const serve = async ({ namespace, conversation, text, steps, saved, flush }) => {
    clients[namespace] ??= new Client({ url, namespace, whenDown: "allow", onWarning: () => {} });
    if (flush) return { left: await clients[namespace].flush(120_000) };
    const [script, made, tickets] = [new Script(), [], []];
    script.prefix = crypto.randomUUID();
    const tools = {};
    for (const [name] of steps) {
      tools[name] = (args) => {
        made.push({ tool: name, args });
        return steps.find((step) => step[0] === name && JSON.stringify(step[1]) === JSON.stringify(args))[2];
      };
    }
    script.steps = steps.slice(text === undefined ? 1 : 0).map((step) => [step]);
    const onPending = ({ ticket }) => tickets.push(ticket);
    const agent = aiSdk({ client: clients[namespace], tools, script, onPending, inputSchema: z.looseObject({}) });
    const state = await (text === undefined ? agent.resume(conversation, saved) : agent.say(conversation, text, saved));
    return { saved: state, made, ticket: tickets[0], left: script.steps.length };
  };
  process.on("message", async ({ id, ...request }) => process.send({ id, ...(await serve(request)) }));
  process.on("disconnect", () => process.exit());
  process.send("ready");
}

async function startReplica(url) {
  const child = fork(new URL(import.meta.url), ["--replica", url]);
  const waiting = new Map();
  await once(child, "message");
  child.on("message", ({ id, ...answer }) => waiting.get(id)(answer));
  child.on("exit", () => assert.fail("a replica has ended"));
  return (request) =>
    new Promise((resolve) => {
      waiting.set(waiting.size, resolve);
      child.send({ id: waiting.size - 1, ...request });
    });
}

/** Returns what the customer said at each turn, and the calls that followed with their results. */
function turnsOf({ traj }) {
  const turns = [];
  traj.forEach(({ role, content, tool_calls }, i) => {
    if (role === "user") turns.push({ text: content, steps: [] });
    const called = tool_calls?.[0]?.function;
    if (called) turns.at(-1).steps.push([called.name, JSON.parse(called.arguments), traj[i + 1]?.content ?? ""]);
  });
  return turns;
}

async function main(file) {
  const conversations = JSON.parse(gunzipSync(readFileSync(file)))
    .slice(0, 100)
    .map(turnsOf);
  const turnCount = conversations.flat().length;
  const node = new Node();
  await node.create();
  process.on("exit", () => node.process.kill("SIGKILL"));
  const ask = join(node.folder, "ask.yaml");
  writeFileSync(ask, "{name: ask-to-cancel, match: {op: call, tool: cancel_reservation}, action: ask}");
  for (const rules of ["basic-economy", "one-certificate", "same-route"]) {
    await node.do("rule", "add", inRepository(`examples/airline/${rules}.yaml`));
  }
  await node.do("rule", "add", ask);
  const { token } = await node.do("approver", "add", "dana");
  const operator = readFileSync(join(node.folder, "operator.token"), "utf8").trim();
  const operate = async (path, body, bearer = operator) => {
    const request = { method: "POST", headers: { Authorization: `Bearer ${bearer}` }, body: JSON.stringify(body) };
    return await (await fetch(`${node.url}/operator/v1/${path}`, request)).json();
  };
  const replicas = await Promise.all([startReplica(node.url), startReplica(node.url)]);

  async function replay(namespace, pauseMs, tally) {
    const converse = async (turns, conversation) => {
      const happened = [];
      let [saved, next] = [undefined, 0];
      for (const [index, turn] of turns.entries()) {
        await sleep(pauseMs);
        happened.push({ text: turn.text });
        for (let { text, steps } = turn, ticket = true; ticket; text = undefined) {
          const started = performance.now();
          const answer = await replicas[next++ % 2]({ namespace, conversation, text, steps, saved });
          const key = `${conversation}/${index}`;
          tally.times.set(key, (tally.times.get(key) ?? 0) + performance.now() - started);
          happened.push(...answer.made);
          if (text === undefined && answer.made[0]?.tool === "cancel_reservation") tally.resumed++;
          [saved, ticket, steps] = [answer.saved, answer.ticket, steps.slice(-answer.left - 1)];
          const reply = ticket && { ns: namespace, seq: Number(JSON.parse(ticket).id) };
          while (reply && !(await operate("asks/approve", reply, token).catch(() => false))) await sleep(200);
        }
      }
      tally.happened.set(conversation, happened);
    };
    const queue = conversations.entries();
    const customer = async () => {
      for (const [n, turns] of queue) await converse(turns, `chat-${n}`);
    };
    await Promise.all(Array.from({ length: customers }, customer));
  }
  const [usual, troubled] = [0, 1].map(() => ({ times: new Map(), happened: new Map(), resumed: 0 }));
  const flush = async () => {
    const started = performance.now();
    for (const { left } of await Promise.all(replicas.map((send) => send({ namespace: "troubled", flush: true }))))
      assert.equal(left, 0);
    return Math.round(performance.now() - started);
  };

  async function trouble() {
    const reach = async (share) => {
      while (troubled.times.size < share * turnCount) await sleep(20);
    };
    await reach(0.15);
    node.process.kill("SIGSTOP");
    await sleep(4000);
    node.process.kill("SIGCONT");
    const afterHang = await flush();
    await reach(0.55);
    node.process.kill("SIGSTOP");
    await sleep(1000);
    await node.stop();
    await sleep(3000);
    await node.start();
    return { afterHang, afterRestart: await flush() };
  }

  await replay("usual", 0, usual);
  const [backMs] = await Promise.all([trouble(), replay("troubled", typingMs, troubled)]);
  await flush();

  const figures = { turns: turnCount, events: 0, unjudged: 0, outOfOrder: 0 };
  for (const [run, happened] of troubled.happened) {
    const { events, stopped, unjudged = [] } = await operate("runs/show", { ns: "troubled", run });
    const results = events.filter(({ op, error }) => op === "result" && !error).map(({ call_id }) => call_id);
    const recorded = events
      .filter(
        ({ op, call_id }, i) =>
          op === "message" || (op === "call" && !stopped.includes(i) && results.includes(call_id)),
      )
      .map(({ text, tool, args }) => JSON.stringify(tool ? [tool, sorted(args)] : text));
    const expected = happened.map(({ text, tool, args }) => JSON.stringify(tool ? [tool, sorted(args)] : text));
    assert.deepEqual(recorded.toSorted(), expected.toSorted(), run);
    figures.outOfOrder += recorded.join() !== expected.join();
    figures.events += recorded.length;
    figures.unjudged += unjudged.length;
  }
  assert.ok(figures.unjudged > 0 && troubled.resumed > 0 && (await node.do("verify")).ok);
  const worstExtraMs = Math.round(Math.max(...[...troubled.times].map(([key, ms]) => ms - usual.times.get(key))));
  const wouldStop = (await node.do("unjudged")).length;
  console.log({ ...figures, wouldStop, resumedOnTheOtherReplica: troubled.resumed, worstExtraMs, backMs });
  await node.remove();
  process.exit();
}

/** The node keeps an object's keys in order. */
const sorted = (value) =>
  JSON.stringify(value, (_, item) =>
    item?.constructor === Object ? Object.fromEntries(Object.entries(item).sort()) : item,
  );

if (process.argv[2] === "--replica") replica(process.argv[3]);
else await main(process.argv[2]);
