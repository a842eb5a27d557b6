// Takes events to the gate. While the node does not answer, it stops asking, and keeps them for its return.

import { setTimeout as sleep } from "node:timers/promises";
import { Refused, Unavailable } from "./errors.js";
import { maxRequest, type Transport } from "./http.js";
import { encode } from "./json.js";
import type { Decision, GateEvent } from "./types.js";

const probePauseMs = 250;
const probeWaitMs = 1000;
const exitWaitMs = 2000;
const maxEvents = 10_000;
const maxBytes = 32 << 20;
const batchEvents = 1000;
const batchBytes = maxRequest - 1024;
/** Refusals that may pass: of the token, and of its rate. */
const passing = [401, 403, 429];

interface Receipt {
  refused: string[];
  would_stop: { run: string; tool: string; decision: string; rule: string }[];
}

export interface Sent extends GateEvent {
  event_id: string;
}

export class Courier {
  /** Set from when the node has not answered until it has the backlog. */
  #silent = false;
  readonly #backlog: string[] = [];
  #bytes = 0;
  #dropped = 0;
  #recovery: Promise<void> | undefined;
  /** Set while a node that has returned is given the backlog. New events wait for that, but not once it is overdue. */
  #delivery: { done: Promise<unknown>; overdue: number } | undefined;

  constructor(
    private readonly http: Transport,
    private readonly base: string,
    private readonly waitMs: number,
    private readonly warn: (message: string) => void,
  ) {}

  /** Returns the gate's decision, or throws Unavailable. */
  async ask(event: Sent): Promise<Decision> {
    await this.#catchUp();
    return await this.#send("/gate", event);
  }

  /** Returns an earlier decision as it stands now, or throws Unavailable. */
  async lookUp(id: string): Promise<Decision> {
    await this.#catchUp();
    return await this.#send(`/gate/${id}`);
  }

  /** Records what has happened, now or once the node is back. */
  async tell(event: Sent): Promise<void> {
    const at = new Date();
    await this.#catchUp();
    try {
      if (this.#backlog.length === 0) return void (await this.#send("/gate", event));
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
    }
    this.keep(event, at);
  }

  /** Adds an event to the backlog. A call that was given up is notRun. */
  keep({ event_id, ...event }: Sent, at: Date, notRun = false): void {
    const entry = encode({ event_id, not_run: notRun, event: { ...event, ts: at } });
    const size = Buffer.byteLength(entry);
    if (size > batchBytes) throw new Refused("the request is larger than the limit of 4 MiB", 413);
    if (this.#backlog.length < maxEvents && this.#bytes + size <= maxBytes) {
      this.#backlog.push(entry);
      this.#bytes += size;
    } else if (this.#dropped++ === 0) {
      this.warn("the backlog is full, so events are being dropped");
    }
    this.#recover();
  }

  /** Waits a while for the backlog to be delivered, and returns how many events are left. */
  async flush(waitMs: number): Promise<number> {
    await atMost(waitMs, this.#recovery);
    return this.#backlog.length;
  }

  async #catchUp(): Promise<void> {
    if (this.#silent && this.#delivery && performance.now() < this.#delivery.overdue) {
      await atMost(this.waitMs, this.#delivery.done);
    }
  }

  async #send(path: string, body?: Sent): Promise<Decision> {
    if (this.#silent) throw new Unavailable("the Thymus node does not answer");
    try {
      return await this.http.send(this.base + path, { body, withinMs: this.waitMs });
    } catch (error) {
      if (isSilence(error) && !this.#silent) {
        this.#silent = true;
        this.warn(`${error.message}; it is not asked again until it is back`);
        this.#recover();
      }
      throw error;
    }
  }

  #recover(): void {
    this.#recovery ??= this.#keepTrying();
  }

  async #keepTrying(): Promise<void> {
    process.once("beforeExit", this.#lastChance);
    do {
      // This alone keeps no process alive.
      await sleep(probePauseMs, undefined, { ref: false });
      try {
        await this.#probe();
        const done = this.#deliver();
        this.#delivery = { done: done.catch(() => {}), overdue: performance.now() + this.waitMs };
        await done;
      } catch (error) {
        // A node that cannot store still denies, so it is asked.
        if (!isSilence(error)) this.#silent = false;
      }
      this.#delivery = undefined;
    } while (this.#silent || this.#backlog.length > 0);
    process.off("beforeExit", this.#lastChance);
    this.#recovery = undefined;
  }

  readonly #lastChance = async (): Promise<void> => {
    const left = await this.flush(exitWaitMs);
    if (left > 0) this.warn(`${left} events never reached the Thymus node, and are lost with this process`);
  };

  async #probe(): Promise<void> {
    const sending = { body: { version: 1, events: [] }, withinMs: probeWaitMs, repeatable: false };
    await this.http.send(`${this.base}/backlog`, sending).catch((error: unknown) => {
      if (error instanceof Unavailable) throw error;
    });
  }

  async #deliver(): Promise<void> {
    for (let gather = true; this.#backlog.length > 0; gather = false) {
      const [batch, size] = this.#nextBatch();
      const dropped = this.#dropped;
      const encoded = `{"version":1,"gather":${gather},"dropped":${dropped},"events":[${batch.join(",")}]}`;
      try {
        this.#report(await this.http.send<Receipt>(`${this.base}/backlog`, { encoded, repeatable: false }));
      } catch (error) {
        if (!(error instanceof Refused) || passing.includes(error.status)) throw error;
        this.warn(`${batch.length} events of an outage were not recorded: ${error.message}`);
      }
      this.#backlog.splice(0, batch.length);
      this.#bytes -= size;
      this.#dropped -= dropped;
      if (this.#delivery) this.#delivery.overdue = performance.now() + this.waitMs;
    }
    this.#silent = false;
  }

  #nextBatch(): [batch: string[], size: number] {
    const batch: string[] = [];
    let size = 0;
    for (const entry of this.#backlog.slice(0, batchEvents)) {
      const more = Buffer.byteLength(entry);
      if (size + more + batch.length > batchBytes) break;
      batch.push(entry);
      size += more;
    }
    return [batch, size];
  }

  #report({ refused, would_stop }: Receipt): void {
    for (const why of refused) this.warn(`an event of an outage was not recorded: ${why}`);
    for (const { run, tool, decision, rule } of would_stop) {
      this.warn(`${tool} ran unchecked in ${run}, and the rule ${rule} would have said ${decision}`);
    }
  }
}

const isSilence = (error: unknown): error is Unavailable => error instanceof Unavailable && !error.answered;

async function atMost(ms: number, work: Promise<unknown> | undefined): Promise<void> {
  const finished = new AbortController();
  await Promise.race([work, sleep(ms, undefined, { signal: finished.signal }).catch(() => {})]);
  finished.abort();
}
