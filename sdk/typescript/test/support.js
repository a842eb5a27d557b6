// A real node for the tests, and a relay that loses its answers.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const inRepository = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

export class Node {
  url = "http://127.0.0.1:0";

  async create() {
    this.folder = await mkdtemp(join(tmpdir(), "thymus-"));
    await this.do("rule", "add", inRepository("sdk/testdata/rules.yaml"));
    await this.start();
  }

  async do(...args) {
    return JSON.parse((await promisify(execFile)("thymus", [...args, "--json", "--data", this.folder])).stdout);
  }

  async start() {
    const args = ["node", "--listen", new URL(this.url).host, "--json", "--data", this.folder];
    this.process = spawn("thymus", args, { stdio: ["ignore", "pipe", "ignore"] });
    this.url = JSON.parse((await once(createInterface(this.process.stdout), "line"))[0]).api;
  }

  async stop() {
    this.process.kill("SIGKILL");
    await once(this.process, "close");
  }

  async remove() {
    await this.stop();
    await rm(this.folder, { recursive: true });
  }

  /** Approves or denies the next question. */
  async answer(verb) {
    for (;;) {
      const [question] = await this.do("pending");
      if (question) return this.do(verb, `${question.ns}/${question.seq}`);
    }
  }
}

/** Serves on loopback until the test ends, and returns the URL. */
export async function serve(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Delivers every request, and hangs up in place of every other answer. */
export async function lossyRelay(t, target) {
  const relay = { requests: 0 };
  relay.url = await serve(t, (incoming, outgoing) => {
    const lose = ++relay.requests % 2 === 1;
    const forwarded = request(target + incoming.url, {
      method: incoming.method,
      headers: incoming.headers,
      agent: false,
    });
    incoming.pipe(forwarded).on("response", (answer) => {
      if (lose) answer.resume().on("end", () => outgoing.destroy());
      else answer.pipe(outgoing.writeHead(answer.statusCode));
    });
  });
  return relay;
}

export async function take(stream, count = Number.POSITIVE_INFINITY) {
  const items = [];
  for await (const item of stream) {
    if (items.push(item) === count) break;
  }
  return items;
}
