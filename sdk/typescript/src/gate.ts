// Puts calls through the gate, and waits for people.

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { Courier, type Sent } from "./courier.js";
import { Denied, isAbort, Pending, Unavailable } from "./errors.js";
import type { Transport } from "./http.js";
import { mend } from "./json.js";
import { type Ticket, writeTicket } from "./ticket.js";
import type { Decision, GateEvent, Run, Tracer } from "./types.js";

const maxError = 64 << 10;

const notChecked =
  "This action was not carried out, because a safety check that it needs is unavailable just now. " +
  "Try it once more in a moment. If that fails too, tell the user that it cannot be done at present.";

export const newRun = (name = `run-${randomUUID()}`): Run => ({ name });

interface Settings {
  agent: string | undefined;
  failOpen: boolean;
  gateWaitMs: number;
  askWaitMs: number;
  tracer: Tracer | undefined;
  warn: (message: string) => void;
}

/** A call that is yet to be made. */
export interface Call<Args = unknown> {
  run: string;
  call_id: string;
  tool: string;
  args: Args;
  /** Where it acts, if not in this process's working directory. */
  cwd?: string;
  /** Set if it may have been held before. It then never runs unchecked. */
  wasHeld?: boolean;
  /** Set if it surely was, so that it is never taken for a new call. */
  resumes?: boolean;
}

interface Waiting {
  /** Whether to wait for a person, in place of throwing Pending at once. */
  wait?: boolean;
  signal?: AbortSignal;
}

export class Gate {
  readonly current = new AsyncLocalStorage<Run>();
  readonly resuming = new AsyncLocalStorage<Ticket>();
  readonly courier: Courier;

  constructor(
    http: Transport,
    base: string,
    readonly settings: Settings,
  ) {
    this.courier = new Courier(http, base, settings.gateWaitMs, settings.warn);
  }

  /** Outside a run, each event has one of its own. */
  get runName(): string {
    return (this.current.getStore() ?? newRun()).name;
  }

  #complete(event: GateEvent, cwd = process.cwd()): Sent {
    const call = event.op === "call" && { call_id: randomUUID(), context: { cwd, home: homedir() } };
    // With an id, the node gives a retry its first answer.
    return { run: this.runName, agent: this.settings.agent, event_id: randomUUID(), ...call, ...event };
  }

  judge(event: GateEvent): Promise<Decision> {
    return this.courier.ask(this.#complete(event));
  }

  /** What has happened stands, so a failure to record it is only a warning. */
  async note(event: GateEvent): Promise<void> {
    const sent = this.#complete(event);
    await this.courier.tell(sent).catch((error: unknown) => {
      this.settings.warn(`an event of ${sent.run} was not recorded: ${error}`);
    });
  }

  /** Makes a call if the gate lets it through, and records how it went. */
  async call<Args, Result>(
    call: Call<Args>,
    make: (args: Args) => Result,
    waiting?: Waiting,
  ): Promise<Awaited<Result>> {
    const args = await this.admit(call, waiting);
    let result: Awaited<Result>;
    try {
      result = await make(args);
    } catch (error) {
      await this.failed(call, error);
      throw error;
    }
    await this.succeeded(call, result);
    return result;
  }

  /** Returns the arguments to make a call with, or throws. */
  async admit<Args>(call: Call<Args>, { wait, signal }: Waiting = {}): Promise<Args> {
    const { run, call_id, tool, args, cwd, resumes } = call;
    const sent = this.#complete({ op: "call", run, call_id, tool, args }, cwd);
    const started = new Date();
    let decision: Decision;
    try {
      decision = await this.courier.ask({ ...sent, resumes });
    } catch (cause) {
      if (!(cause instanceof Unavailable)) throw cause;
      const runs = this.settings.failOpen && !call.wasHeld;
      this.courier.keep(sent, started, !runs);
      this.#trace(call, started, { decision: runs ? "unchecked" : "unavailable" });
      if (!runs) throw new Unavailable(notChecked, { cause });
      this.settings.warn(`${tool} runs unchecked: ${cause.message}`);
      return args;
    }
    this.#trace(call, started, decision);
    if (wait) decision = await this.settle(decision, signal);
    if (decision.decision === "ask") throw pending(call, decision);
    if (decision.decision === "allow") return args;
    if (decision.decision !== "patch") throw new Denied(decision);
    return mend(args, decision.event?.args) as Args;
  }

  /** Says whether a call must pause, and records it only if so. A call that is "answered" was held before. */
  async hold(call: Call): Promise<Pending | "free" | "answered" | "unknown"> {
    const { run, call_id, tool, args } = call;
    const started = new Date();
    // Whatever keeps the gate from answering is met again when the call is made.
    const decision = await this.judge({ op: "call", run, call_id, tool, args, hold_only: true }).catch(() => undefined);
    if (!decision) return "unknown";
    if (decision.decision !== "ask") return decision.id === "0" ? "free" : "answered";
    this.#trace(call, started, decision);
    return pending(call, decision);
  }

  async succeeded({ run, call_id }: Pick<Call, "run" | "call_id">, result: unknown): Promise<void> {
    const event = { op: "result", run, call_id } as const;
    await this.courier
      .tell(this.#complete({ ...event, result: result ?? null }))
      .catch((error: unknown) => this.note({ ...event, result: `(not recorded: ${describe(error)})` }));
  }

  failed({ run, call_id }: Pick<Call, "run" | "call_id">, error: unknown): Promise<void> {
    return this.note({ op: "result", run, call_id, error: describe(error) });
  }

  async poll(id: string): Promise<Decision> {
    try {
      return await this.courier.lookUp(id);
    } catch (cause) {
      throw cause instanceof Unavailable ? new Unavailable(notChecked, { cause }) : cause;
    }
  }

  /** Waits a while for a person, and returns the decision as it then stands. */
  async settle(first: Decision, signal?: AbortSignal): Promise<Decision> {
    const deadline = performance.now() + this.settings.askWaitMs;
    let latest = first;
    for (let pause = 50; latest.decision === "ask" && performance.now() < deadline; pause = Math.min(2 * pause, 1000)) {
      await sleep(pause, undefined, { signal });
      try {
        latest = await this.poll(latest.id);
      } catch (error) {
        // A call that a rule has held stays held while the node is down.
        if (!(error instanceof Unavailable)) throw error;
      }
    }
    return latest;
  }

  #trace({ run, tool }: Call, startTime: Date, { decision, rule }: { decision: string; rule?: string }): void {
    const attributes = {
      "thymus.run": run,
      "thymus.tool": tool,
      "thymus.decision": decision,
      "thymus.rule": rule ?? "",
    };
    this.settings.tracer?.startSpan(`thymus.gate ${tool}`, { startTime, attributes }).end();
  }
}

function pending({ run, call_id, tool }: Call, decision: Decision): Pending {
  return new Pending(decision, writeTicket({ run, call_id, tool, id: decision.id }));
}

function describe(error: unknown): string {
  // Rules take an interrupted call for one that may have had its effect.
  const aborted = isAbort(error) ? "interrupted: " : "";
  // fetch says what went wrong only in its cause.
  const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause})` : "";
  const text = error instanceof Error || typeof error === "string" ? String(error) : inspect(error);
  return `${aborted}${text}${cause}`.slice(0, maxError) || "error";
}

/** How the frameworks' adapters reach a client's gate. */
export const gateOf = Symbol("gate");
