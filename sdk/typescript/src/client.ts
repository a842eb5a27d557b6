// The client: runs, guards, state, leases, snapshots and streams.

import { randomUUID } from "node:crypto";
import { Claims } from "./claims.js";
import { Denied, ignoring, isAbort, NotRepeated, StaleState } from "./errors.js";
import { Gate, gateOf, newRun } from "./gate.js";
import { Handovers } from "./handover.js";
import { backOff, fromHeader, segment, Transport, toHeader } from "./http.js";
import { decodeExactly, encode } from "./json.js";
import { readTicket } from "./ticket.js";
import type {
  Alert,
  AlertFilter,
  Assumption,
  Change,
  Decision,
  GateEvent,
  Handover,
  HandoverSource,
  InFlight,
  Invariant,
  Labelled,
  Lease,
  Outcome,
  Put,
  Resumption,
  Run,
  Snapshot,
  StateObject,
  Tracer,
  Trigger,
  Write,
} from "./types.js";
import { absent, unchanged } from "./types.js";
import { Work } from "./work.js";

const page = 500;
const labelsAtOnce = 1000;
const updateTries = 10;

export interface ClientOptions {
  /** What a guarded call does if the node does not answer: throw Unavailable, or warn and run unchecked. */
  whenDown: "deny" | "allow";
  /** One address or several of the same node, also with commas. By default $THYMUS_URL, else http://127.0.0.1:8080. */
  url?: string | string[];
  /** By default $THYMUS_AGENT_TOKEN. */
  token?: string;
  namespace?: string;
  /** A name for the ledger and for hand-overs. */
  agent?: string;
  /** How long a guarded call waits for the gate, over all tries; 2 seconds by default. */
  gateWaitMs?: number;
  /** For each try; 10 seconds by default. */
  timeoutMs?: number;
  /** Further tries after the first; 2 by default. */
  retries?: number;
  /** How long a held call waits for a person before it throws Pending; 15 minutes by default. */
  askWaitMs?: number;
  /** How long a snapshot waits for work under way; 20 seconds by default. */
  drainWaitMs?: number;
  /** An OpenTelemetry tracer, which gets a span for each decision on a call. */
  tracer?: Tracer;
  /** Is told of calls that ran unchecked and events that were not recorded. By default, process.emitWarning. */
  onWarning?: (message: string) => void;
}

/** The conditions of a write, checked in the same atomic step. */
export interface Terms {
  assume?: Assumption[];
  fence?: Lease;
}

interface Following {
  after?: number;
  /** Ends the stream. */
  signal?: AbortSignal;
}

/** One namespace of one node. */
export class Client {
  readonly claims: Claims;
  readonly #http: Transport;
  readonly #gate: Gate;
  readonly #work = new Work();
  readonly #handovers: Handovers;
  readonly #base: string;
  readonly #invariants: string;

  constructor(options: ClientOptions) {
    if (options?.whenDown !== "deny" && options?.whenDown !== "allow") {
      throw new TypeError('say what happens to calls when the node is down: whenDown is "deny" or "allow"');
    }
    const url = options.url || process.env.THYMUS_URL || "http://127.0.0.1:8080";
    const urls = (typeof url === "string" ? url.split(",") : url).map((each) => each.trim());
    const token = options.token || process.env.THYMUS_AGENT_TOKEN;
    const namespace = segment(options.namespace ?? "default");
    this.#http = new Transport(urls, token, options.timeoutMs ?? 10_000, options.retries ?? 2);
    this.#base = `/v1/${namespace}`;
    this.#invariants = `/admin/namespaces/${namespace}/invariants`;
    this.claims = new Claims(this.#http, `/admin/namespaces/${namespace}/claims`);
    const warn = options.onWarning ?? ((message: string) => process.emitWarning(message, "ThymusWarning"));
    this.#handovers = new Handovers(this.#http, this.#base, this.#work, {
      agent: options.agent ?? "",
      drainWaitMs: options.drainWaitMs ?? 20_000,
      warn,
    });
    this.#gate = new Gate(this.#http, this.#base, {
      agent: options.agent,
      failOpen: options.whenDown === "allow",
      gateWaitMs: options.gateWaitMs ?? 2000,
      tracer: options.tracer,
      askWaitMs: options.askWaitMs ?? 900_000,
      warn,
    });
  }

  get [gateOf](): Gate {
    return this.#gate;
  }

  /**
   * Puts each call of a function through the gate, and records how it went. A call that is stopped throws Denied.
   * Rules see the first parameter as `args`. A `signal` or `abortSignal` in the second ends a wait for approval.
   */
  guard<Params extends [args?: object, ...rest: unknown[]], Result>(
    name: string,
    tool: (...params: Params) => Result,
  ): (...params: Params) => Promise<Awaited<Result>> {
    const [gate, work] = [this.#gate, this.#work];
    return async function (this: unknown, ...params: Params): Promise<Awaited<Result>> {
      const options = params[1] as { signal?: unknown; abortSignal?: unknown } | undefined;
      const signal = [options?.signal, options?.abortSignal].find((found) => found instanceof AbortSignal);
      const ticket = gate.resuming.getStore();
      const resumes = ticket?.tool === name;
      const { run, call_id } = resumes ? ticket : { run: gate.runName, call_id: randomUUID() };
      // The arguments are copied, since the tool may change them.
      const call = decodeExactly<InFlight>(encode({ run, call_id, tool: name, args: params[0] }));
      const make = async (earlier?: InFlight): Promise<Awaited<Result>> => {
        if (!earlier) {
          const proposed = { run, call_id, tool: name, args: params[0], resumes, wasHeld: resumes };
          const apply = (args: unknown): Result => tool.apply(this, Object.assign(params, [args]));
          return await gate.call(proposed, apply, { wait: !resumes, signal });
        }
        if (earlier.status !== "ok") throw new NotRepeated(earlier);
        return earlier.result as Awaited<Result>;
      };
      return await work.within(make, call, signal);
    };
  }

  /** Makes a task one run, which ends as failed if it throws. Otherwise it is unknown, unless you set run.outcome. */
  run<Result>(task: (run: Run) => Result, name?: string): Promise<Awaited<Result>> {
    const run = newRun(name);
    return this.#gate.current.run(run, async (): Promise<Awaited<Result>> => {
      let outcome: Outcome = "unknown";
      try {
        return await task(run);
      } catch (error) {
        if (!isAbort(error)) outcome = "failed";
        throw error;
      } finally {
        await this.#gate.note({ op: "end", outcome: run.outcome ?? outcome });
      }
    });
  }

  /** Does a task in a run that goes on afterwards, as one turn of a conversation does. */
  conversation<Result>(name: string, task: () => Result): Result {
    if (!name) throw new TypeError("a conversation needs a name");
    return this.#gate.current.run(newRun(name), task);
  }

  /** Returns how a pending call stands now. It is "ask" until a person answers. */
  async decision(ticket: string): Promise<Decision> {
    return await this.#gate.poll(readTicket(ticket).id);
  }

  /**
   * Does a task in a pending call's run. Made again there with the same arguments, the call runs if it
   * is approved, in one process at most. Otherwise it throws Pending or Denied, without waiting.
   */
  resuming<Result>(ticket: string, task: () => Result): Result {
    const held = readTicket(ticket);
    return this.conversation(held.run, () => this.#gate.resuming.run(held, task));
  }

  /** Sets the outcomes of runs by their names, as from ratings or evaluations. */
  async setOutcomes(outcomes: Record<string, Outcome>): Promise<Labelled> {
    const labels = Object.entries(outcomes).map(([run, outcome]) => ({ run, outcome }));
    const total: Labelled = { changed: 0, unchanged: 0, kept: 0, missing: [] };
    while (labels.length > 0) {
      const body = { outcomes: labels.splice(0, labelsAtOnce) };
      const done = await this.#http.send<Labelled>(`${this.#base}/outcomes`, { body });
      total.changed += done.changed;
      total.unchanged += done.unchanged;
      total.kept += done.kept;
      total.missing.push(...done.missing);
    }
    return total;
  }

  /** Waits a while for the backlog of an outage to be delivered, and returns how many events are left. */
  flush(waitMs = 5000): Promise<number> {
    return this.#gate.courier.flush(waitMs);
  }

  /** Records something that was said in this run, for rules that use said(). */
  message(role: string, text: string): Promise<void> {
    return this.#gate.note({ op: "message", role, text });
  }

  /** Judges and records any event in this run. Acting on the decision is up to the caller. */
  gate(event: GateEvent): Promise<Decision> {
    return this.#gate.judge(event);
  }

  async get<Body = unknown>(id: string): Promise<StateObject<Body> | undefined> {
    return this.#http.send<StateObject<Body>>(`${this.#base}/objects/${segment(id)}`).catch(ignoring(404));
  }

  /** Yields the objects with these tags, and these values at JSONPaths such as $.status. */
  async *query<Body = unknown>(
    filter: { tags?: Record<string, string>; equals?: Record<string, unknown> } = {},
  ): AsyncGenerator<StateObject<Body>> {
    let cursor = "";
    do {
      const body = { tags: filter.tags, jsonpath: { equals: filter.equals }, limit: page, cursor };
      const { answer, headers } = await this.#http.exchange<StateObject<Body>[]>(`${this.#base}/query`, { body });
      yield* answer;
      cursor = fromHeader(headers.get("Thymus-Cursor") ?? "");
    } while (cursor);
  }

  /** Returns the state of some objects, or of the namespace, to assume later. Take it before reading them. */
  state(...ids: string[]): Promise<Assumption> {
    return this.#http.send(`${this.#base}/state?${new URLSearchParams(ids.map((id): [string, string] => ["id", id]))}`);
  }

  async put<Body>(put: Put<Body>, terms?: Terms): Promise<StateObject<Body>> {
    return (await this.commit([{ ...put, op: "put" }], terms))[0] as StateObject<Body>;
  }

  async delete(id: string, terms?: Terms): Promise<void> {
    await this.commit([{ op: "delete", id }], terms);
  }

  /** Makes all of the writes or none, exactly once, and returns the objects that were put. */
  async commit(writes: Write[], { assume, fence }: Terms = {}): Promise<StateObject[]> {
    const headers = {
      "Idempotency-Key": randomUUID(),
      "Thymus-Run": toHeader(this.#gate.runName),
      ...(fence && { "If-Resource": toHeader(fence.key), "If-Fence": `${fence.token}` }),
    };
    const send = (): Promise<{ objects: (StateObject | null)[] }> =>
      this.#http.send(`${this.#base}/transactions`, { body: { writes, assume }, headers });
    const { objects } = await send().catch(async (error: unknown) => {
      if (!(error instanceof Denied && error.decision.decision === "ask" && writes.length === 1)) throw error;
      // Approval makes the write, and its key then fetches the answer.
      const decision = await this.#gate.settle(error.decision);
      if (decision.decision !== "allow" && decision.decision !== "patch") throw new Denied(decision);
      return send();
    });
    return objects.filter((object) => object !== null);
  }

  /** Replaces a body with change(body), starting again if another writer gets in first. */
  async update<Body>(
    type: string,
    id: string,
    change: (body: Body | undefined) => Body | Promise<Body>,
  ): Promise<StateObject<Body>> {
    for (let failures = 0; ; await backOff(failures++, 10)) {
      const old = await this.get<Body>(id);
      const put = { type, id, body: await change(old?.body), tags: old?.tags, ttl_seconds: old?.ttl_seconds };
      try {
        return await this.put(put, { assume: [old ? unchanged(old) : absent(id)] });
      } catch (error) {
        if (!(error instanceof StaleState) || failures + 1 === updateTries) throw error;
      }
    }
  }

  /** Replaces what must be true of every put in the namespace. */
  async setInvariants(rules: Invariant[]): Promise<void> {
    await this.#http.send(this.#invariants, { body: { rules } });
  }

  async invariants(): Promise<Invariant[]> {
    return (await this.#http.send<{ rules: Invariant[] }>(this.#invariants).catch(ignoring(404)))?.rules ?? [];
  }

  /** Takes a key, or throws Conflict if another owner holds it. */
  acquire(key: string, ttlSeconds: number, owner: string = randomUUID()): Promise<Lease> {
    return this.#grant("acquire", { key, owner }, ttlSeconds);
  }

  renew(lease: Lease, ttlSeconds: number): Promise<Lease> {
    return this.#grant("renew", lease, ttlSeconds);
  }

  async #grant(verb: string, lease: Pick<Lease, "key" | "owner">, ttl: number): Promise<Lease> {
    const path = `${this.#base}/lease/${verb}`;
    const granted = await this.#http.send<Omit<Lease, "key" | "owner">>(path, { body: { ...lease, ttl } });
    return this.#work.hold({ ...lease, ...granted });
  }

  /** Gives a key up. One that is no longer held is left as it is. */
  async release(lease: Lease): Promise<void> {
    await this.#http.send(`${this.#base}/lease/release`, { body: lease }).catch(ignoring(409));
    this.#work.drop(lease);
  }

  /** Holds a key during a task. It is not renewed, so fence the writes that depend on it. */
  async withLease<Result>(key: string, ttlSeconds: number, task: (lease: Lease) => Result): Promise<Awaited<Result>> {
    const lease = await this.acquire(key, ttlSeconds);
    try {
      return await task(lease);
    } finally {
      await this.release(lease);
    }
  }

  /**
   * Does a task that quiesce waits for as a whole. Put a guarded call in one with the change that it makes to the
   * agent's memory, so that no hand-over has one without the other.
   */
  step<Result>(task: () => Result): Promise<Awaited<Result>> {
    return this.#work.within(() => task());
  }

  /** Takes one now, of the agent's objects and a hand-over. */
  snapshot(handover: Handover, trigger: Trigger = "manual-override"): Promise<Snapshot> {
    return this.#handovers.take(trigger, () => handover);
  }

  /** Holds back new guarded calls and steps, waits for those under way, takes a snapshot, and goes on. */
  quiesce(handover: HandoverSource, trigger: Trigger = "manual-override"): Promise<Snapshot> {
    return this.#handovers.quiesce(trigger, handover);
  }

  /** Is a last quiesce, which also releases the client's leases. Guarded calls then throw ShutDown. */
  shutdown(handover: HandoverSource): Promise<Snapshot> {
    return this.#handovers.shutdown(handover);
  }

  /**
   * Has SIGINT and SIGTERM shut the client down and end the process, with 1 if there was no snapshot.
   * A second signal ends it at once. Returns what undoes this.
   */
  shutdownOnSignal(handover: HandoverSource): () => void {
    return this.#handovers.shutdownOnSignal(handover);
  }

  /**
   * Returns the agent's last hand-over, if it has made one. A call that was in flight and went ahead is then not made
   * again: the first guarded call with its tool and arguments gets its recorded result, or throws NotRepeated.
   */
  resume<Memory = unknown>(): Promise<Resumption<Memory> | undefined> {
    return this.#handovers.resume();
  }

  /** Yields each write after a commit_seq, or from when iteration starts, across restarts of the node. */
  async *watch({ after, signal }: Following = {}): AsyncGenerator<Change> {
    type Frame = { type?: "put" | "delete"; id: string; commit_seq: number; obj?: StateObject };
    for await (const { type, id, commit_seq, obj } of this.#http.events<Frame>(`${this.#base}/watch`, after, signal)) {
      if (type) yield obj ? { id: obj.id, commit_seq, object: obj } : { id, commit_seq };
    }
  }

  /** Yields each alert after a seq, then waits for more. It needs the token that `thymus alerts token` prints. */
  alerts({
    after = 0,
    signal,
    severity = "info",
    kinds = [],
    tools = [],
  }: Following & AlertFilter = {}): AsyncGenerator<Alert> {
    const wanted = new URLSearchParams({ severity });
    for (const kind of kinds) wanted.append("kind", kind);
    for (const tool of tools) wanted.append("tool", tool);
    return this.#http.events(`/operator/v1/alerts/stream?${wanted}`, after, signal);
  }
}
