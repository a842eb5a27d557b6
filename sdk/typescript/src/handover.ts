// Snapshots with a hand-over, and going on from one.

import { ignoring } from "./errors.js";
import type { Transport } from "./http.js";
import type { Handover, HandoverSource, Lease, Resumption, Snapshot, Trigger } from "./types.js";
import type { Stage, Work } from "./work.js";

const signals = ["SIGINT", "SIGTERM"] as const;

interface Settings {
  agent: string;
  drainWaitMs: number;
  warn: (message: string) => void;
}

export class Handovers {
  constructor(
    private readonly http: Transport,
    private readonly base: string,
    private readonly work: Work,
    private readonly settings: Settings,
  ) {}

  async take(trigger: Trigger, source: HandoverSource, release: Lease[] = []): Promise<Snapshot> {
    // The calls are listed first, so that one which ends meanwhile is in the list or the memory.
    const in_flight = this.work.inFlight;
    const { version, ...handover } = await source();
    const body = { agent: this.settings.agent, trigger, version, handover: { ...handover, in_flight }, release };
    return this.http.send(`${this.base}/snapshots`, { body });
  }

  quiesce(trigger: Trigger, source: HandoverSource): Promise<Snapshot> {
    return this.work.paused(this.settings.drainWaitMs, () => this.take(trigger, source), "working");
  }

  shutdown(source: HandoverSource, next: Stage = "shut down"): Promise<Snapshot> {
    return this.work.paused(this.settings.drainWaitMs, () => this.take("shutdown", source, this.work.held), next);
  }

  shutdownOnSignal(source: HandoverSource): () => void {
    const stop = (): void => {
      for (const signal of signals) process.off(signal, finish);
    };
    const finish = async (): Promise<never> => {
      stop();
      try {
        // Work stays frozen, so that nothing happens between the snapshot and the exit.
        await this.shutdown(source, "frozen");
      } catch (error) {
        this.settings.warn(`there is no final snapshot: ${error}`);
        await new Promise(setImmediate); // A warning is printed on a later tick.
        process.exit(1);
      }
      process.exit(0);
    };
    for (const signal of signals) process.on(signal, finish);
    return stop;
  }

  async resume<Memory>(): Promise<Resumption<Memory> | undefined> {
    type Answer = Omit<Resumption, "in_flight"> & {
      handover: Handover<Memory> & Partial<Pick<Resumption, "in_flight">>;
    };
    const path = `${this.base}/handover?${new URLSearchParams({ agent: this.settings.agent })}`;
    const answer = await this.http.send<Answer>(path, { exact: true }).catch(ignoring(404));
    if (!answer) return undefined;
    const { snapshot, trigger, time, version, handover } = answer;
    const in_flight = handover.in_flight ?? [];
    this.work.earlier = in_flight.filter((call) => call.finished || call.uncertain);
    return { ...handover, snapshot, trigger, time, version, in_flight };
  }
}
