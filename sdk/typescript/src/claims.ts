// Claims: what an agent asserts, and the node's proof of it. Keys are those of the HTTP API.

import { segment, type Transport } from "./http.js";
import type { Invariant, StateObject } from "./types.js";

const page = 500;

export type ClaimStatus = "proved" | "challenged" | "expired" | "refuted";

/** Something that fills a role. */
export type Premise = { role: string } & (
  | { kind: "wal_state"; object_id: string; ns?: string; field?: string; at_commit?: string }
  | { kind: "prior_claim"; claim_id: string }
  | { kind: "domain_axiom"; axiom_id: string }
  | { kind: "source"; id: string }
);

/** A premise that is pinned to this version of an object. */
export function evidence(role: string, version: StateObject, field = ""): Premise {
  return { kind: "wal_state", role, object_id: version.id, field, at_commit: version.commit };
}

/** A prediction about an object, by default the subject. */
export interface Consequence {
  predicate: Invariant;
  object_id?: string;
  check_after_hours?: number;
}

export interface ClaimRequest {
  domain: string;
  template?: string;
  assertion: { predicate: string; subject?: unknown; object?: unknown; params?: unknown };
  premises: Premise[];
  consequences?: Consequence[];
  valid_until?: string;
}

export interface Claim extends ClaimRequest {
  id: string;
  status: ClaimStatus;
  commit_seq: number;
  ts: string;
}

export interface Step {
  step_id: number;
  kind: "ground" | "inference" | "conclusion";
  rule: string;
  premises_used: number[];
  conclusion_predicate: string;
  justified_by?: string;
}

/** A claim's derivation and its standing. A rule accepts only one that is proved and certain. */
export interface Proof {
  claim_id: string;
  status: ClaimStatus;
  confidence: "certain" | "conditional" | "none";
  properties: Record<
    "self_consistent" | "minimal" | "has_predictive_constraint" | "verifiable" | "sound" | "monotonic",
    boolean
  >;
  steps: Step[];
  assumptions: string[];
  unverified: string[];
  challenges: string[];
  refutation_reason?: string;
  status_reason?: string;
}

export interface Objection {
  reason: string;
  challenged_step?: number;
  counter_evidence?: string[];
}

/** An objection that the node has recorded. It is "resolved" once the operator has upheld it. */
export interface Challenge extends Objection {
  challenge_id: string;
  claim_id: string;
  status: "open" | "resolved" | "rejected";
  resolution?: string;
}

/** A namespace's claims. If the node asks for a token, it needs the verb admin on the namespace. */
export class Claims {
  readonly #http: Transport;
  readonly #base: string;

  constructor(http: Transport, base: string) {
    this.#http = http;
    this.#base = base;
  }

  /** Has the node prove a claim. One that is refuted is no error: look at the status. */
  async submit(claim: ClaimRequest): Promise<Proof> {
    return (await this.#http.send<{ proof: Proof }>(this.#base, { body: claim, repeatable: false })).proof;
  }

  /** Yields the claims, oldest first. */
  async *list(): AsyncGenerator<Claim> {
    for (let after: number | undefined = 0; after !== undefined; ) {
      const claims: Claim[] = await this.#http.send(`${this.#base}?after=${after}&limit=${page}`);
      yield* claims;
      after = claims.at(-1)?.commit_seq;
    }
  }

  get(id: string): Promise<Claim> {
    return this.#http.send(`${this.#base}/${segment(id)}`);
  }

  proof(id: string): Promise<Proof> {
    return this.#http.send(`${this.#base}/${segment(id)}/proof`);
  }

  /** Suspends a claim, and all that rests on it, until the operator resolves the challenge. */
  challenge(id: string, objection: Objection): Promise<Challenge> {
    return this.#http.send(`${this.#base}/${segment(id)}/challenge`, { body: objection, repeatable: false });
  }

  challenges(id: string): Promise<Challenge[]> {
    return this.#http.send(`${this.#base}/${segment(id)}/challenges`);
  }
}
