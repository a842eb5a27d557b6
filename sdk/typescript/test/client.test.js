import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import {
  absent,
  Client,
  Conflict,
  Denied,
  evidence,
  InvariantViolation,
  Refused,
  Unavailable,
  unchanged,
} from "@thymus-network/client";
import { inRepository, lossyRelay, Node, serve, take } from "./support.js";

const node = new Node();
before(() => node.create());
after(() => node.remove());

/** Connects to a namespace of the test's own. */
function connect(t, options) {
  const [made, warnings] = [[], []];
  const onWarning = (message) => warnings.push(message);
  const client = new Client({
    url: node.url,
    whenDown: "deny",
    namespace: t.name,
    askWaitMs: 60_000,
    gateWaitMs: 60_000,
    onWarning,
    ...options,
  });
  const tool = (name) =>
    client.guard(name, (args) => {
      made.push(args.order);
      return args;
    });
  return { client, tool, made, warnings };
}

test("a denied call does not run", async (t) => {
  const { client, tool, made } = connect(t);
  const refund = tool("refund");
  const task = async () => {
    await refund({ order: "A7" });
    await assert.rejects(refund({ order: "A7" }), { name: "Denied", message: /already refunded/ });
  };
  await Promise.all([client.run(task), client.run(task)]);
  assert.deepEqual(made, ["A7", "A7"]);
});

test("calls outside a run stand alone", async (t) => {
  const { tool, made } = connect(t);
  for (const _ of [1, 2]) await tool("refund")({ order: "A7" });
  assert.deepEqual(made, ["A7", "A7"]);
});

test("of calls at once in one conversation, one goes ahead", async (t) => {
  const { client, tool, made } = connect(t);
  const turn = () => client.conversation("chat", () => tool("refund")({ order: "A7" }));
  await Promise.allSettled(Array.from({ length: 8 }, turn));
  assert.deepEqual(made, ["A7"]);
});

test("rules see results, errors and messages", async (t) => {
  const { client, tool, made } = connect(t);
  await client.run(async () => {
    const failures = [new RangeError("no such order"), AbortSignal.abort().reason];
    const refund = client.guard("refund", () => Promise.reject(failures.shift()));
    for (const name of ["RangeError", "AbortError", "Denied"]) await assert.rejects(refund({ order: "A7" }), { name });

    await assert.rejects(tool("ship")({ order: "B1" }), Denied);
    await tool("lookup")({ order: "B1" });
    await client.message("user", "Please send C2.");
    for (const order of ["B1", "C2"]) await tool("ship")({ order });
  });
  assert.deepEqual(made, ["B1", "B1", "C2"]);
});

test("a patch changes only what it mends", async (t) => {
  const list = connect(t).client.guard("list_orders", (...params) => params);
  const kept = { since: new Date(0), account: 2n ** 70n, each: () => {} };
  assert.deepEqual(await list({ limit: 5000, debug: true, ...kept }, "more"), [{ limit: 100, ...kept }, "more"]);
});

test("a bigint reaches the rules whole", async (t) => {
  const pay = connect(t).tool("pay");
  await pay({ cents: 2n ** 53n });
  await assert.rejects(pay(new Map([["cents", 2n ** 53n + 1n]])), Denied);
});

test("a result that cannot be recorded is still returned", async (t) => {
  const { client, warnings } = connect(t);
  const loop = [];
  loop.push(loop);
  for (const result of ["x".repeat(5 << 20), loop, undefined])
    assert.equal(await client.guard("dump", () => result)(), result);
  assert.deepEqual(warnings, []);
});

test("outcomes", async (t) => {
  const { client } = connect(t);
  assert.equal(await client.run(() => 7, "fine"), 7);
  await assert.rejects(
    client.run(() => Promise.reject(new RangeError()), "threw"),
    RangeError,
  );
  await assert.rejects(client.run(() => AbortSignal.abort().throwIfAborted(), "stopped"));
  await client.run(async (run) => {
    await client.put({ type: "task", id: "t", body: 1 });
    run.outcome = "failed";
  }, "überruled");
  await client.run((run) => {
    run.outcome = "ok";
  }, "judged");
  const outcomes = (await node.do("runs")).filter((run) => run.ns === t.name).map((run) => [run.run, run.outcome]);
  assert.deepEqual(Object.fromEntries(outcomes), {
    fine: "unknown",
    judged: "ok",
    threw: "failed",
    stopped: "unknown",
    überruled: "failed",
  });
});

test("a held call waits for a person", async (t) => {
  const { client, tool, made } = connect(t);
  const deploy = tool("deploy");
  await Promise.all([deploy({ order: "v1" }), node.answer("approve")]);
  await Promise.all([assert.rejects(deploy({ order: "v2" }), /declined/), node.answer("deny")]);
  const [put] = await Promise.all([client.put({ type: "policy", id: "p", body: "open" }), node.answer("approve")]);
  await assert.rejects(deploy({ order: "v3" }, { abortSignal: AbortSignal.abort() }), { name: "AbortError" });
  await assert.rejects(connect(t, { askWaitMs: 0 }).tool("deploy")({}), /Nobody has approved/);
  assert.deepEqual([made, put.body], [["v1"], "open"]);
});

test("the choice for a silent node", async (t) => {
  const options = { url: await serve(t, () => {}), timeoutMs: 20, retries: 0 };
  await assert.rejects(connect(t, options).tool("refund")({}), Unavailable);
  const open = connect(t, { ...options, whenDown: "allow" });
  await open.tool("refund")({ order: "A7" });
  assert.deepEqual([open.made, open.warnings.filter((text) => /unchecked/.test(text)).length], [["A7"], 1]);
  assert.throws(() => new Client({ url: node.url }), /whenDown/);
});

test("a refusal is no outage", async (t) => {
  await assert.rejects(connect(t, { whenDown: "allow" }).tool("refund")({ order: "x".repeat(5 << 20) }), /4 MiB/);
  await assert.rejects(connect(t, { whenDown: "allow", namespace: "@" }).tool("refund")({}), Refused);
});

test("lost answers repeat nothing", async (t) => {
  const relay = await lossyRelay(t, node.url);
  const { client: lossy, tool, made, warnings } = connect(t, { url: relay.url });
  await tool("refund")({ order: "A7" });
  await lossy.withLease("k", 60, (fence) =>
    lossy.put({ type: "task", id: "t", body: 1 }, { assume: [absent("t")], fence }),
  );
  await lossy.delete("t");
  const { client } = connect(t);
  await client.put({ type: "task", id: "last", body: 1 });
  const written = (await take(client.watch({ after: 0 }), 3)).map((change) => change.id);
  assert.deepEqual([written, made, warnings, relay.requests], [["t", "t", "last"], ["A7"], [], 12]);
});

test("a watch outlasts a restart", async (t) => {
  const { client } = connect(t);
  const stop = new AbortController();
  const first = await client.put({ type: "task", id: "a", body: "é".repeat(200_000) });
  const changes = client.watch({ after: 0, signal: stop.signal });
  assert.deepEqual((await changes.next()).value.object, first);
  await node.stop();
  await node.start();
  await client.delete("a");
  assert.deepEqual((await changes.next()).value, { id: "a", commit_seq: first.commit_seq + 1 });
  const last = changes.next();
  stop.abort();
  assert.equal((await last).done, true);
});

test("objects under any id", async (t) => {
  const { client } = connect(t);
  for (const id of ["a/b", "a/../b", "a b?c#%", "ключ"]) {
    const put = await client.put({ type: "task", id, body: null });
    assert.deepEqual(await client.get(id), put);
    await client.delete(id, { assume: [unchanged(put)] });
    assert.equal(await client.get(id), undefined);
  }
  await assert.rejects(client.get(".."), RangeError);
});

test("a query reads every page", async (t) => {
  const { client } = connect(t);
  const put = (_, n) => ({ op: "put", type: "task", id: `é${n}`, body: { odd: n % 2 }, tags: { team: "x" } });
  await client.commit(Array.from({ length: 600 }, put));
  assert.equal((await take(client.query({ tags: { team: "x" } }))).length, 600);
  assert.equal((await take(client.query({ equals: { "$.odd": 1 } }))).length, 300);
});

test("stale state stops a write", async (t) => {
  const { client } = connect(t);
  const assume = [await client.state("a", "b")];
  await client.put({ type: "account", id: "b", body: 2 });
  await assert.rejects(client.put({ type: "account", id: "c", body: 3 }, { assume }), {
    name: "StaleState",
    changed: ["b"],
  });
  await client.delete("b", { assume: [await client.state()] });
  assert.deepEqual(await take(client.query()), []);
});

test("no update is lost", async (t) => {
  const { client } = connect(t);
  await Promise.all(Array.from({ length: 6 }, () => client.update("counter", "c", (n = 0) => n + 1)));
  assert.equal((await client.get("c")).body, 6);
  await client.put({ type: "counter", id: "c", body: 0, tags: { a: "b" }, ttl_seconds: 60 });
  const { tags, ttl_seconds } = await client.update("counter", "c", (n) => n + 1);
  assert.deepEqual([tags, ttl_seconds], [{ a: "b" }, 60]);
});

test("invariants", async (t) => {
  const { client } = connect(t);
  assert.deepEqual(await client.invariants(), []);
  await client.setInvariants([{ field: "body.n", gte: 0 }]);
  assert.deepEqual(await client.invariants(), [{ field: "body.n", gte: 0 }]);
  await assert.rejects(client.put({ type: "task", id: "t", body: { n: -1 } }), InvariantViolation);
});

test("claims", async (t) => {
  const { client } = connect(t);
  const { claims } = client;
  const chart = await client.put({ type: "chart", id: "p", body: { sodium: 140, range: [135, 145] } });
  const premises = [evidence("lab_result", chart, "sodium"), evidence("reference_range", chart, "range")];
  const assertion = { predicate: "lab_value_normal", subject: "p" };
  const normal = { domain: "healthcare/v1", template: "lab_normal", assertion };
  const proof = await claims.submit({ ...normal, premises, consequences: [{ predicate: { field: "body.sodium" } }] });
  assert.deepEqual([proof.confidence, Object.values(proof.properties).every(Boolean)], ["certain", true]);
  const refuted = await claims.submit({ ...normal, premises: premises.slice(0, 1) });
  assert.equal(refuted.refutation_reason, "missing required premises: reference_range");
  const challenge = await claims.challenge(proof.claim_id, { reason: "old range", challenged_step: 1 });
  assert.deepEqual(await claims.challenges(proof.claim_id), [challenge]);
  assert.deepEqual((await claims.proof(proof.claim_id)).challenges, [challenge.challenge_id]);
  assert.deepEqual((await claims.get(proof.claim_id)).assertion, assertion);
  const statuses = (await take(claims.list())).map((claim) => claim.status);
  assert.deepEqual(statuses, ["challenged", "refuted"]);
  await assert.rejects(claims.get("none"), Refused);
});

test("leases", async (t) => {
  const { client } = connect(t);
  const put = (fence) => client.put({ type: "task", id: "t", body: 1 }, { fence });
  const released = await client.withLease("ключ", 60, async (lease) => {
    await assert.rejects(client.acquire("ключ", 60), Conflict);
    assert.ok((await client.renew(lease, 600)).expires_at > lease.expires_at);
    await put(lease);
    return lease;
  });
  await assert.rejects(put(released), Conflict);
});

test("alerts", async (t) => {
  const refunds = inRepository("examples/refunds");
  const recipe = ["--rules", join(refunds, "refund-once.yaml"), "--trace", join(refunds, "a-incident.jsonl")];
  const { cid } = await node.do("capsule", "build", ...recipe, "--out", join(node.folder, "a.capsule"));
  await assert.rejects(take(connect(t).client.alerts()), Refused);
  const { token } = await node.do("alerts", "token");
  const { client } = connect(t, { token });
  await assert.rejects(take(client.alerts({ kinds: ["asks"] })), /not a kind/);
  for (const _ of [1, 2]) await client.gate({ op: "call", tool: "refund", args: { order: "alerted" } });
  const [stopped] = await take(client.alerts({ severity: "warning", kinds: ["violation"], tools: ["ref*"] }), 1);
  assert.deepEqual(stopped.tools, ["refund"]);
  let first;
  for await (first of client.alerts()) {
    if (first.kind === "capsule") break;
  }
  assert.equal(first.cid, cid);
});
