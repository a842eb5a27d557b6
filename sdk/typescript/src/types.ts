// What the node is sent, and what it answers. Keys are those of the HTTP API.

export type Outcome = "ok" | "failed" | "unknown";

/** One task of an agent. Rules see the earlier calls of the same run. */
export interface Run {
  readonly name: string;
  /** Set this to overrule what the end of the run would record. */
  outcome?: Outcome;
}

/** An event in the native format. */
export interface GateEvent {
  op: "call" | "result" | "put" | "delete" | "message" | "end";
  [key: string]: unknown;
}

/** The gate's answer on one event. */
export interface Decision {
  id: string;
  decision: "allow" | "patch" | "ask" | "deny";
  rule?: string;
  message?: string;
  capsule?: string;
  event?: GateEvent;
}

/** What has become of some outcomes. Those of runs that a person has marked are kept. */
export interface Labelled {
  changed: number;
  unchanged: number;
  kept: number;
  /** The runs that the node does not know. */
  missing: string[];
}

/** As much of OpenTelemetry's Tracer as is used. */
export interface Tracer {
  startSpan(name: string, options: { startTime: Date; attributes: Record<string, string> }): { end(): void };
}

/** One version of a piece of state. */
export interface StateObject<Body = unknown> {
  id: string;
  type: string;
  body: Body;
  tags: Record<string, string> | null;
  ttl_seconds: number | null;
  commit: string;
  commit_seq: number;
  ts: string;
}

/** State that was read and is relied on. With no ids it is the whole namespace. */
export interface Assumption {
  ids: string[] | null;
  hash: string;
}

/** Assumes that this is still the object's current version. */
export const unchanged = (object: StateObject): Assumption => ({ ids: [object.id], hash: object.commit });

/** Assumes that there is no such object. */
export const absent = (id: string): Assumption => ({ ids: [id], hash: "absent" });

export interface Put<Body = unknown> {
  type: string;
  id: string;
  body: Body;
  tags?: Record<string, string> | null;
  ttl_seconds?: number | null;
}

export type Write = ({ op: "put" } & Put) | { op: "delete"; id: string };

/** A write, as a watcher sees it. There is no object after a delete. */
export interface Change {
  id: string;
  commit_seq: number;
  object?: StateObject;
}

/** A hold on a key. Pass it as a write's fence. */
export interface Lease {
  key: string;
  owner: string;
  token: number;
  expires_at: string;
}

export type Severity = "info" | "warning" | "critical";

/** News for the operator. Its title may be a stranger's text: keep it from models. */
export interface Alert {
  seq: number;
  time: string;
  kind: string;
  severity: Severity;
  cid?: string;
  title?: string;
  status?: string;
  verdict?: string;
  message: string;
  tools?: string[];
  /** An alert of a rule or a monitor stands for count violations, and names the latest. */
  rule?: string;
  count?: number;
  ns?: string;
  violation?: string;
  /** An ask is about the event with the id question, which is answered at link. */
  question?: number;
  link?: string;
  /** That event, and what the user last said in its run, with their secrets masked. */
  run?: string;
  call?: string;
  request?: string;
}

/** An alert must have this severity or above, have one of the kinds, and be about one of the tools, or globs. */
export interface AlertFilter {
  severity?: Severity;
  kinds?: string[];
  tools?: string[];
}

export type Trigger = "scheduled" | "pre-action" | "anomaly-detected" | "manual-override" | "shutdown";

/** What an agent needs to go on after a restart. The client adds the calls in flight. */
export interface Handover<Memory = unknown> {
  working_memory?: Memory;
  memory_pointers?: unknown;
  /** The node keeps only the variables that it allows. */
  environment?: Record<string, string | undefined>;
  /** Hashes of what the agent is made of. */
  version?: { code?: string; model?: string; prompt?: string };
}

/** Is asked for the hand-over once the work has stopped. */
export type HandoverSource = () => Handover | Promise<Handover>;

/** A call at a hand-over. From status on, it is the ledger's word as of the resumption. */
export interface InFlight {
  run: string;
  call_id: string;
  tool: string;
  args?: unknown;
  status?: "ok" | "error" | "pending" | "held" | "stopped" | "unknown";
  finished?: boolean;
  /** It may or may not have had its effect. */
  uncertain?: boolean;
  result?: unknown;
  error?: string;
}

/** An agent's last hand-over. */
export interface Resumption<Memory = unknown> extends Handover<Memory> {
  snapshot: string;
  trigger: Trigger;
  time: string;
  in_flight: InFlight[];
}

/** The node's receipt: dropped has the variables that were kept out, and released the leases' keys. */
export interface Snapshot {
  id: string;
  time: string;
  position: number;
  dropped: string[];
  released: string[];
}

/** What must be true of one field of every put, such as body.status or tags.team. */
export interface Invariant {
  field: string;
  required?: boolean;
  type?: "string" | "number" | "boolean" | "array" | "object";
  eq?: unknown;
  one_of?: unknown[];
  gte?: number;
  lte?: number;
  gt?: number;
  lt?: number;
  regex?: string;
}
