// Requests and event streams, with timeouts and retries.

import { setTimeout as sleep } from "node:timers/promises";
import { type Refusal, Refused, refusal, ThymusError, Unavailable } from "./errors.js";
import { decodeExactly, encode } from "./json.js";

/** The node sends something on a stream every 15 seconds. */
const streamSilenceMs = 45_000;
export const maxRequest = 4 << 20;
/** With less time left than this, another try is not worth making. */
const leastTryMs = 50;
const down = [502, 503, 504];
const rateLimited = 429;

export function segment(name: string): string {
  // A URL would resolve these, however they were escaped.
  if (name === "." || name === "..") throw new RangeError(`"${name}" cannot be part of a URL`);
  return encodeURIComponent(name);
}

/** fetch takes headers for Latin-1, and the node for UTF-8. */
export const toHeader = (text: string): string => Buffer.from(text).toString("latin1");
export const fromHeader = (text: string): string => Buffer.from(text, "latin1").toString();

const pauseAfter = (failures: number, firstMs = 100): number =>
  Math.min(firstMs * 2 ** failures, 5000) * (1 - Math.random() / 2);

export function backOff(failures: number, firstMs?: number, signal?: AbortSignal): Promise<void> {
  return sleep(pauseAfter(failures, firstMs), undefined, { signal });
}

interface Sending {
  body?: unknown;
  /** A body that is JSON already. */
  encoded?: string;
  /** The most time for all tries together. */
  withinMs?: number;
  headers?: Record<string, string>;
  /** False if a second copy could have an effect of its own. */
  repeatable?: boolean;
  /** Reads long integers in the answer as bigints. */
  exact?: boolean;
}

export class Transport {
  readonly #urls: string[];
  /** The address in use, which changes when it does not answer. */
  #url: string;
  readonly #headers: Headers;

  constructor(
    urls: string[],
    token: string | undefined,
    private readonly timeoutMs: number,
    private readonly retries: number,
  ) {
    for (const url of urls) {
      if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
        throw new TypeError(`"${url}" is not a node's URL, such as http://127.0.0.1:8080`);
      }
    }
    this.#urls = [...new Set(urls.map((url) => url.replace(/\/$/, "")))];
    if (!this.#urls[0]) throw new TypeError("the list of a node's URLs is empty");
    this.#url = this.#urls[0];
    this.#headers = new Headers(token ? { Authorization: `Bearer ${token.trim()}` } : {});
  }

  async send<T>(path: string, sending?: Sending): Promise<T> {
    return (await this.exchange<T>(path, sending)).answer;
  }

  /** Posts a body, or with none makes a GET. */
  async exchange<T>(path: string, sending: Sending = {}): Promise<{ answer: T; headers: Headers }> {
    const body = sending.body === undefined ? sending.encoded : encode(sending.body);
    // The node would hang up on it, and that must not pass for being down.
    if (body && Buffer.byteLength(body) > maxRequest) {
      throw new Refused("the request is larger than the limit of 4 MiB", 413);
    }
    const headers = new Headers(sending.headers);
    const deadline = performance.now() + (sending.withinMs ?? Number.POSITIVE_INFINITY);
    const tries = sending.repeatable === false ? 1 : Math.max(this.retries + 1, this.#urls.length);
    for (let failures = 0; ; failures++) {
      const url = this.#url;
      // An address that hangs must leave time for the others.
      const untried = sending.repeatable === false ? 1 : Math.max(this.#urls.length - failures, 1);
      const patience = Math.min(this.timeoutMs, (deadline - performance.now()) / untried);
      try {
        const response = await this.#open(path, body, headers, AbortSignal.timeout(Math.max(Math.ceil(patience), 1)));
        const text = await response.text().catch(this.#lost);
        return { answer: this.#decode(text || "null", sending.exact), headers: response.headers };
      } catch (error) {
        if (error instanceof Unavailable) this.#leave(url);
        const passing = error instanceof Unavailable || (error instanceof Refused && error.status === rateLimited);
        const pause = untried > 1 ? 0 : pauseAfter(failures);
        if (!passing || failures + 1 >= tries || performance.now() + pause + leastTryMs > deadline) throw error;
        await sleep(pause);
      }
    }
  }

  /** Moves on to the next address, unless another request has done so. */
  #leave(url: string): void {
    if (url === this.#url) this.#url = this.#urls[(this.#urls.indexOf(url) + 1) % this.#urls.length] ?? url;
  }

  /** Yields server-sent events. Once connected, it outlasts the node and misses nothing. */
  async *events<T>(path: string, after: number | undefined, signal?: AbortSignal): AsyncGenerator<T> {
    let cursor = after?.toString();
    for (let failures = 0, connected = false; !signal?.aborted; ) {
      const url = this.#url;
      const hangUp = new AbortController();
      const silence = setTimeout(() => hangUp.abort(), streamSilenceMs).unref();
      try {
        const headers = new Headers(cursor ? { "Last-Event-ID": cursor } : {});
        const response = await this.#open(
          path,
          undefined,
          headers,
          AbortSignal.any([hangUp.signal, signal ?? []].flat()),
        );
        [cursor, connected, failures] = [response.headers.get("Thymus-Cursor") ?? cursor, true, 0];
        for await (const frame of this.#frames(response)) {
          silence.refresh();
          const data = frame.get("data");
          if (data === undefined) continue;
          cursor = frame.get("id");
          yield this.#decode<T>(data);
        }
      } catch (error) {
        if (signal?.aborted) return;
        if (!(error instanceof Unavailable) || (!connected && failures >= this.retries)) throw error;
        this.#leave(url);
      } finally {
        clearTimeout(silence);
        hangUp.abort();
      }
      await backOff(failures++, undefined, signal).catch(() => {}); // The loop's test sees an abort.
    }
  }

  async *#frames(response: Response): AsyncGenerator<Map<string, string>> {
    let frame = new Map<string, string>();
    let partial = "";
    try {
      for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
        const lines = chunk.split("\n");
        lines[0] = partial + lines[0];
        partial = lines.pop() ?? "";
        for (const line of lines) {
          if (line.trim()) {
            const colon = line.indexOf(":");
            frame.set(line.slice(0, colon), line.slice(colon + 1).trim());
          } else {
            yield frame;
            frame = new Map();
          }
        }
      }
    } catch (error) {
      this.#lost(error);
    }
  }

  async #open(path: string, body: string | undefined, extra: Headers, signal: AbortSignal): Promise<Response> {
    const request = { method: body ? "POST" : "GET", body, headers: [...this.#headers, ...extra], signal };
    const response = await fetch(this.#url + path, { ...request, redirect: "manual" }).catch(this.#lost);
    if (response.ok) return response;
    const answer = (await response.json().catch(() => null)) as Refusal | null;
    const error = answer?.error
      ? refusal(response.status, answer)
      : new ThymusError(`${this.#url} answered ${response.status}; is it a Thymus node?`);
    throw down.includes(response.status) ? new Unavailable(error.message, { answered: Boolean(answer?.error) }) : error;
  }

  readonly #lost = (cause: unknown): never => {
    const why = cause instanceof Error ? (cause.cause ?? cause) : cause;
    throw new Unavailable(`the Thymus node at ${this.#url} does not answer: ${why}`, { cause });
  };

  #decode<T>(text: string, exact = false): T {
    try {
      return exact ? decodeExactly(text) : JSON.parse(text);
    } catch (cause) {
      throw new ThymusError(`${this.#url} did not answer with JSON; is it a Thymus node?`, { cause });
    }
  }
}
