// Puts events through the gate, and waits for people.

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { Denied, ignoring, isAbort, Unavailable } from "./errors.js";
import type { Transport } from "./http.js";
import { mend } from "./json.js";
import type { Decision, GateEvent, InFlight, Run } from "./types.js";

const maxError = 64 << 10;

export const newRun = (name = `run-${randomUUID()}`): Run => ({ name });

interface Settings {
  agent: string | undefined;
  failOpen: boolean;
  askWaitMs: number;
  warn: (message: string) => void;
}

export class Gate {
  readonly current = new AsyncLocalStorage<Run>();
  readonly #fallback = newRun();

  constructor(
    private readonly http: Transport,
    private readonly path: string,
    private readonly settings: Settings,
  ) {}

  get run(): Run {
    return this.current.getStore() ?? this.#fallback;
  }

  judge(event: GateEvent): Promise<Decision> {
    // With an id, the node gives a retry its first answer.
    const call = event.op === "call" && { call_id: randomUUID(), context: { cwd: process.cwd(), home: homedir() } };
    const body = { run: this.run.name, agent: this.settings.agent, ...call, ...event };
    return this.http.send(this.path, { body, repeatable: event.op === "call" || event.op === "end" });
  }

  /** Makes a call if the gate lets it through, and records how it went. */
  async call<Args, Result>(
    { tool, call_id }: InFlight,
    args: Args,
    make: (args: Args) => Result,
    signal?: AbortSignal,
  ): Promise<Awaited<Result>> {
    let proposed: Decision;
    try {
      proposed = await this.judge({ op: "call", tool, args, call_id });
    } catch (error) {
      if (!(error instanceof Unavailable && this.settings.failOpen)) throw error;
      this.settings.warn(`${tool} runs unchecked: ${error.message}`);
      return await make(args);
    }
    const { id, decision, event } = await this.settle(proposed, signal);
    const report = (body: object): Promise<unknown> =>
      this.http.send(`${this.path}/${id}/result`, { body }).catch(ignoring(409)); // An earlier try got through.

    let result: Awaited<Result>;
    try {
      result = await make(decision === "patch" ? (mend(args, event?.args) as Args) : args);
    } catch (error) {
      await this.record(report({ error: describe(error) }));
      throw error;
    }
    await this.record(
      report({ result: result ?? null }).catch((error: unknown) => {
        if (error instanceof Unavailable) throw error;
        return report({ result: `(not recorded: ${describe(error)})` });
      }),
    );
    return result;
  }

  /** Returns a decision to go ahead, waiting for a person if need be, or throws Denied. */
  async settle(first: Decision, signal?: AbortSignal): Promise<Decision> {
    const deadline = performance.now() + this.settings.askWaitMs;
    let latest = first;
    for (let pause = 50; latest.decision === "ask" && performance.now() < deadline; pause = Math.min(2 * pause, 1000)) {
      await sleep(pause, undefined, { signal });
      try {
        latest = await this.http.send(`${this.path}/${latest.id}`);
      } catch (error) {
        // A call that a rule has held stays held while the node is down.
        if (!(error instanceof Unavailable)) throw error;
      }
    }
    if (latest.decision !== "allow" && latest.decision !== "patch") throw new Denied(latest);
    return latest;
  }

  /** What has happened stands, so a failure to record it is only a warning. */
  async record(sending: Promise<unknown>): Promise<void> {
    await sending.catch((error: unknown) =>
      this.settings.warn(`an event of ${this.run.name} was not recorded: ${error}`),
    );
  }
}

function describe(error: unknown): string {
  // Rules take an interrupted call for one that may have had its effect.
  const aborted = isAbort(error) ? "interrupted: " : "";
  // fetch says what went wrong only in its cause.
  const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause})` : "";
  const text = error instanceof Error || typeof error === "string" ? String(error) : inspect(error);
  return `${aborted}${text}${cause}`.slice(0, maxError) || "error";
}
