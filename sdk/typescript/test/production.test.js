// Outages, pending calls, outcomes and spans.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { Client, Pending } from "@thymus-network/client";
import { Node, serve } from "./support.js";

const node = new Node();
before(() => node.create());
after(() => node.remove());

const patience = 60_000;

function connect(t, options) {
  const [made, warnings] = [[], []];
  const onWarning = (message) => warnings.push(message);
  const client = new Client({
    url: node.url,
    whenDown: "allow",
    namespace: t.name,
    gateWaitMs: patience,
    onWarning,
    ...options,
  });
  const call = (name, order) => client.guard(name, (args) => made.push(order) && args)({ order });
  return { client, call, made, warnings };
}

/** Passes requests on to the node. While it is cut it refuses them, after passing them on if it is deaf too. */
async function relay(t) {
  const line = { cut: false, deaf: false, asked: 0 };
  line.url = await serve(t, async (request, response) => {
    const [{ cut, deaf }, body] = [line, Buffer.concat(await request.toArray())];
    line.asked += request.url.endsWith("/gate");
    const answer = (!cut || deaf) && (await fetch(node.url + request.url, { method: "POST", body }));
    if (cut) response.writeHead(502).end();
    else response.writeHead(answer.status).end(await answer.text());
  });
  return line;
}

const history = async (t, run) => {
  const { events, unjudged = [] } = await node.do("runs", run, "--ns", t.name);
  return events.map(({ op, tool }, i) => `${tool ?? op}${unjudged.includes(i) ? "?" : ""}`);
};

test("an outage is told to the node, in order and once", async (t) => {
  const line = await relay(t);
  const { client, call, made, warnings } = connect(t, { url: line.url, retries: 0 });
  await client.conversation("chat", async () => {
    await call("refund", "A7");
    Object.assign(line, { cut: true, deaf: true, asked: 0 });
    await call("lookup", "B1");
    line.deaf = false;
    await client.message("user", "Please send C2.");
    await call("refund", "A7");
    assert.equal(line.asked, 1);
    line.cut = false;
    assert.equal(await client.flush(patience), 0);
    for (const order of ["B1", "C2"]) await call("ship", order);
  });
  assert.deepEqual(made, ["A7", "B1", "A7", "B1", "C2"]);
  const told = "refund result lookup result? message? refund? result? ship result ship result";
  assert.equal((await history(t, "chat")).join(" "), told);
  assert.match(warnings.at(-1), /refund ran unchecked in chat, and the rule refund-once would have said deny/);
});

test("a call that was given up does not count as made", async (t) => {
  const line = Object.assign(await relay(t), { cut: true, deaf: true });
  const { client, call, made } = connect(t, { url: line.url, whenDown: "deny", retries: 0 });
  await client.conversation("chat", async () => {
    await assert.rejects(call("refund", "A7"), {
      name: "Unavailable",
      message: /^This action was not carried out[^:]*$/,
    });
    line.cut = false;
    await client.flush(patience);
    await call("refund", "A7");
  });
  assert.deepEqual(made, ["A7"]);
});

test("the backlog has a bound, and the node hears of the rest", async (t) => {
  const batches = [];
  let up = false;
  const url = await serve(t, async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()));
    if (up && body.events.length > 0) batches.push([body.events.length, body.dropped]);
    response.writeHead(up ? 200 : 502).end(up ? '{"refused":[],"would_stop":[]}' : "");
  });
  const { client, warnings } = connect(t, { url, retries: 0 });
  for (let i = 0; i < 10_003; i++) await client.message("user", "hello");
  up = true;
  assert.equal(await client.flush(patience), 0);
  assert.deepEqual(batches, [[1000, 3], ...Array(9).fill([1000, 0])]);
  assert.match(warnings.join(), /backlog is full/);
});

test("the next address is tried", async (t) => {
  const { client, call, warnings } = connect(t, {
    url: `${await serve(t, (_, response) => response.destroy())}, ${node.url}`,
    retries: 0,
  });
  await client.run(async () => {
    await call("refund", "A7");
    await assert.rejects(call("refund", "A7"), /already refunded/);
  });
  assert.deepEqual(warnings, []);
});

test("a pending call is resumed once, by any client", async (t) => {
  const pending = await connect(t, { askWaitMs: 0 })
    .call("deploy", "v1")
    .catch((error) => error);
  assert.ok(pending instanceof Pending);
  const { client, call, made } = connect(t);
  const resume = (order) => client.resuming(pending.ticket, () => call("deploy", order));
  await assert.rejects(resume("v1"), Pending);
  await node.answer("approve");
  assert.equal((await client.decision(pending.ticket)).decision, "allow");
  await assert.rejects(resume("v2"), /other arguments/);
  await Promise.allSettled([resume("v1"), resume("v1"), resume("v1")]);
  await assert.rejects(resume("v1"), /has been used/);
  assert.deepEqual([made, await node.do("pending")], [["v1"], []]);
  assert.throws(() => client.resuming("{}", () => {}), /not the ticket/);
});

test("outcomes in bulk", async (t) => {
  const { client } = connect(t);
  for (const name of ["a", "b"]) await client.run(() => {}, name);
  await node.do("mark", "b", "ok", "--ns", t.name);
  const done = await client.setOutcomes({ a: "failed", b: "failed", c: "ok" });
  assert.deepEqual(done, { changed: 1, unchanged: 0, kept: 1, missing: ["c"] });
});

test("a decision is a span under the agent's own", async (t) => {
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer("agent");
  const { client, call } = connect(t, { tracer });
  const turn = tracer.startSpan("turn");
  await context.with(trace.setSpan(context.active(), turn), () =>
    assert.rejects(client.conversation("chat", () => call("ship", "B1"))),
  );
  const [span] = exporter.getFinishedSpans();
  assert.deepEqual([span.name, span.parentSpanContext.spanId], ["thymus.gate ship", turn.spanContext().spanId]);
  const attributes = {
    "thymus.run": "chat",
    "thymus.tool": "ship",
    "thymus.decision": "deny",
    "thymus.rule": "only-what-was-looked-up",
  };
  assert.deepEqual(span.attributes, attributes);
});
