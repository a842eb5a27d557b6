// Drives a node with AgentState's own client: node agentstate-client.mjs PACKAGE_DIR BASE_URL
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

const [packageDir, base] = process.argv.slice(2);

const refusedWith = (status) => (error) => error.response?.status === status;

const { AgentStateClient, State } = await import(pathToFileURL(`${packageDir}/dist/index.js`));
const client = new AgentStateClient(base, "shop");
assert.equal(await client.healthCheck(), true);

const made = await client.createAgent("bot", { status: "idle" }, { team: "a" });
await client.createAgent("bot", { status: "idle" }, { team: "b" }, "other");
assert.deepEqual(await client.getAgent(made.id), made);

const updated = await client.createAgent("bot", { status: "busy" }, { team: "c" }, made.id);
assert.equal(updated.prev_commit, made.commit);
assert.deepEqual(await client.queryAgents({ team: "c" }), [updated]);
assert.deepEqual(await client.queryAgents({ team: "a" }), []);
assert.equal((await client.queryAgents()).length, 2);

await client.deleteAgent(made.id);
await assert.rejects(client.getAgent(made.id), refusedWith(404));
assert.equal((await new State(`${base}/v1/shop`).get("other")).tags.team, "b");

await assert.rejects(new AgentStateClient(base, "elsewhere").queryAgents(), refusedWith(403));
await assert.rejects(new AgentStateClient(base, "shop", "wrong").queryAgents(), refusedWith(401));
console.log("all passed");
