// What a client has under way, so that it can be paused for a snapshot.

import { AsyncLocalStorage } from "node:async_hooks";
import { isDeepStrictEqual } from "node:util";
import { ShutDown } from "./errors.js";
import type { InFlight, Lease } from "./types.js";

/** While draining no step starts, and once frozen no call does, even within a step. */
export type Stage = "working" | "draining" | "frozen" | "shut down";

/** How many leases a snapshot can release. Any more run out by themselves. */
const maxLeases = 1000;

/** Work that a snapshot does not cut in two. */
interface Step {
  calls: InFlight[];
  /** Set for a lone call that is done, and whose caller has yet to learn so. */
  parked?: boolean;
}

export class Work {
  /** The calls of the last hand-over that have not come up again. */
  earlier: InFlight[] = [];
  #stage: Stage = "working";
  #pausing: Promise<unknown> = Promise.resolve();
  readonly #steps = new Set<Step>();
  readonly #place = new AsyncLocalStorage<{ step: Step; inCall: boolean }>();
  readonly #waiting = new Set<() => void>();
  readonly #leases = new Map<string, Lease>();

  /** Resolves at the next change, or when the signal aborts. */
  #change(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#waiting.delete(wake);
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      this.#waiting.add(wake);
      signal?.addEventListener("abort", wake);
    });
  }

  #changed(): void {
    for (const wake of this.#waiting) wake();
  }

  #move(stage: Stage): void {
    if (this.#stage !== "shut down") this.#stage = stage;
    this.#changed();
  }

  get #step(): Step | undefined {
    const step = this.#place.getStore()?.step;
    return step && this.#steps.has(step) ? step : undefined;
  }

  /** Does a task in the caller's step, or in a new one. A call's task is given the same call from before a restart. */
  async within<Result>(
    task: (earlier?: InFlight) => Result,
    call?: InFlight,
    signal?: AbortSignal,
  ): Promise<Awaited<Result>> {
    while (this.#stage === "frozen" || (this.#stage === "draining" && !this.#step)) {
      signal?.throwIfAborted();
      await this.#change(signal);
    }
    if (this.#stage === "shut down") throw new ShutDown("the client has shut down");
    const joined = this.#step;
    const step = joined ?? { calls: [] };
    const nested = Boolean(joined && this.#place.getStore()?.inCall);
    const earlier = call && !nested ? this.#recall(call) : undefined;
    if (call && !nested) step.calls.push(earlier ?? call);
    this.#steps.add(step);
    try {
      return await this.#place.run({ step, inCall: nested || Boolean(call) }, task, earlier);
    } finally {
      if (!joined) await this.#leave(step, Boolean(call));
    }
  }

  #recall({ tool, args }: InFlight): InFlight | undefined {
    const at = this.earlier.findIndex((call) => call.tool === tool && isDeepStrictEqual(call.args ?? {}, args ?? {}));
    return at < 0 ? undefined : this.earlier.splice(at, 1)[0];
  }

  /** A pause holds a lone call's result back. The memory then surely lacks it, and the hand-over has it. */
  async #leave(step: Step, lone: boolean): Promise<void> {
    step.parked = true;
    this.#changed();
    while (lone && (this.#stage === "draining" || this.#stage === "frozen")) await this.#change();
    this.#steps.delete(step);
  }

  /** Stops all work for a task, after waiting a while for the steps under way, but for the caller's. */
  paused<Result>(patienceMs: number, task: () => Promise<Result>, next: Stage): Promise<Result> {
    const own = this.#step;
    const turn = this.#pausing.then(async () => {
      this.#move("draining");
      const timeUp = new AbortController();
      const timer = setTimeout(() => timeUp.abort(), patienceMs);
      while (!timeUp.signal.aborted && [...this.#steps].some((step) => !step.parked && step !== own)) {
        await this.#change(timeUp.signal);
      }
      clearTimeout(timer);
      this.#move("frozen");
      return task().finally(() => this.#move(next));
    });
    this.#pausing = turn.catch(() => {}); // Its own caller is told.
    return turn;
  }

  get inFlight(): InFlight[] {
    const calls = [...this.earlier, ...[...this.#steps].flatMap((step) => step.calls)];
    return calls.map(({ run, call_id, tool, args }) => ({ run, call_id, tool, args }));
  }

  hold(lease: Lease): Lease {
    for (const held of this.#leases.size < maxLeases ? [] : this.held) {
      if (Date.parse(held.expires_at) < Date.now()) this.drop(held);
    }
    if (this.#leases.size < maxLeases) this.#leases.set(lease.key, lease);
    return lease;
  }

  drop(lease: Lease): void {
    if (this.#leases.get(lease.key)?.token === lease.token) this.#leases.delete(lease.key);
  }

  get held(): Lease[] {
    return [...this.#leases.values()];
  }
}
