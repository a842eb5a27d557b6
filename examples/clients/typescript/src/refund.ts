// An agent refunds an order twice, and the second refund never happens.

import { Client, Denied } from "@thymus-network/client";

const thymus = new Client({ whenDown: "deny", agent: "typescript-example" });

const refund = thymus.guard("refund", async ({ order }: { order: string }) => {
  await thymus.update<number>("counter", "refunds", (count = 0) => count + 1);
  return `refunded ${order}`;
});

await thymus.run(async () => {
  console.log(await refund({ order: "A7" }));
  try {
    await refund({ order: "A7" });
  } catch (error) {
    if (!(error instanceof Denied)) throw error;
    console.log("denied:", error.message);
  }
});
