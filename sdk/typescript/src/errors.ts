// What can go wrong, by what a caller would do about it.

import type { Decision, InFlight } from "./types.js";

/** The base of every error here. */
export class ThymusError extends Error {
  override name = "ThymusError";
}

/** The node did not answer, on any try. A write may or may not have happened. */
export class Unavailable extends ThymusError {
  override name = "Unavailable";
  /** Set if the node is there, and has said that it cannot store. */
  readonly answered: boolean;
  constructor(message: string, options: ErrorOptions & { answered?: boolean } = {}) {
    super(message, options);
    this.answered = options.answered ?? false;
  }
}

/** The node turned a request down. */
export class Refused extends ThymusError {
  override name = "Refused";
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** A lease is another's, or is no longer in force. */
export class Conflict extends Refused {
  override name = "Conflict";
}

/** A rule or a person stopped a call or a write. The message is meant for the model. */
export class Denied extends ThymusError {
  override name = "Denied";
  constructor(readonly decision: Decision) {
    super(`${decision.decision === "ask" ? "Nobody has approved this yet. " : ""}${decision.message ?? ""}`);
  }
}

/** A call waits for a person. With its ticket, any process can resume it. */
export class Pending extends Denied {
  override name = "Pending";
  constructor(
    decision: Decision,
    readonly ticket: string,
  ) {
    super(decision);
  }
}

/** A write broke the namespace's invariants. */
export class InvariantViolation extends ThymusError {
  override name = "InvariantViolation";
  constructor(readonly violations: string[]) {
    super(violations.join("; "));
  }
}

/** State that a write assumed has changed. Read it again. */
export class StaleState extends ThymusError {
  override name = "StaleState";
  constructor(readonly changed: string[]) {
    super(`assumed state has changed: ${changed.join(", ")}`);
  }
}

/** Work would have started after the client's shutdown. */
export class ShutDown extends ThymusError {
  override name = "ShutDown";
}

/** A call from before a restart failed, or may have had its effect. Making it once more runs it. */
export class NotRepeated extends ThymusError {
  override name = "NotRepeated";
  constructor(readonly call: InFlight) {
    const how = call.uncertain ? "may have had its effect. Check before you repeat it." : `failed: ${call.error}`;
    super(`This call was made before a restart, and ${how}`);
  }
}

export interface Refusal extends Decision {
  error: string;
  changed: { id: string }[];
  violations: string[];
}

export function refusal(status: number, answer: Refusal): ThymusError {
  switch (answer.error) {
    case "stale_state":
      return new StaleState(answer.changed.map((change) => change.id));
    case "invariant_violation":
      return new InvariantViolation(answer.violations);
    case "rule_violation":
      return new Denied(answer);
    default:
      return new (status === 409 ? Conflict : Refused)(answer.error, status);
  }
}

/** Makes a handler for `catch` that passes over one status. */
export function ignoring(status: number): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof Refused && error.status === status)) throw error;
  };
}

export const isAbort = (error: unknown): boolean => error instanceof Error && error.name === "AbortError";
