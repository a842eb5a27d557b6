// Pays three orders. In its first life, it is stopped during the second in the way that its argument says.

import { AsyncResource } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, NotRepeated } from "@thymus-network/client";

const [way, namespace] = process.argv.slice(2);
const client = new Client({ whenDown: "deny", agent: "payer", namespace, drainWaitMs: way === "hang" ? 50 : 20_000 });
const last = await client.resume();
const memory = last?.working_memory ?? { next: 0 };
if (last) console.log(`resumed ${last.trigger} ${memory.next} ${last.environment.TZ} ${last.version.code}`);
const handover = () => ({ working_memory: memory, environment: { TZ: "UTC" }, version: { code: "c1" } });
client.shutdownOnSignal(handover);
if (last || way !== "quiesce") await client.acquire("queue", 3600);

// These two run outside the call that uses them.
const quiesce = AsyncResource.bind(() => void client.quiesce(handover, "scheduled"));
const draining = AsyncResource.bind(() => Promise.race([client.step(() => false), sleep(10, true)]));

const pay = client.guard("transfer", async ({ order }) => {
  console.log(`paying ${order}`);
  if (!last && order === 1) {
    if (way === "quiesce") quiesce();
    while (!(await draining()) || way === "hang") await sleep(1);
  }
  return `receipt-${order}`;
});

async function payNext() {
  const receipt = await pay({ order: memory.next, account: 9007199254740993n, share: 0.1 }).catch((error) => {
    if (!(error instanceof NotRepeated)) throw error;
    return error.call.status;
  });
  console.log(`got ${receipt}`);
  memory.next++;
}

while (memory.next < 3) await (way === "step" || way === "quiesce" ? client.step(payNext) : payNext());
if (last) {
  console.log(`released ${(await client.shutdown(handover)).released[0]}`);
  await pay({}).catch((error) => error.name === "ShutDown" && console.log("refused"));
}
