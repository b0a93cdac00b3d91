import { DAY_MS, formatTime, type Draft } from '@berth/contracts';
import { beginFold, decidePass, foldEvent, type FoldableEvent } from '@berth/decider';
import { sizing } from '@berth/sizing';
import type { Requested, SizingPolicy } from './replay';
import { startOf, type TraceRun } from './trace';

const PROFILE = 'replayed';

/** No run counts for longer than this, so later looks find nothing to go on. */
const QUIET_AFTER_MS = 31 * DAY_MS;

/** The sizing service's own decider, following a log of one profile in mode `auto`. */
class SteadyProfile {
  private readonly folded = beginFold(sizing);
  private nextLookMs = Infinity;
  private changedAtMs = -Infinity;
  private ranAtMs = 0;

  constructor(private capBytes: number) {
    const size = { memoryBytes: capBytes, cpuMillis: 1000 };
    this.append(
      { type: 'berth.profile.applied', data: { name: PROFILE, ...size, sizing: { mode: 'auto', policy: 'steady' } } },
      0,
    );
  }

  capAt(nowMs: number): number {
    while (this.nextLookMs <= nowMs) this.look(this.nextLookMs);
    return this.capBytes;
  }

  learn(run: TraceRun, sizes: readonly number[]): void {
    this.capAt(run.finishMs - 1);
    for (const memoryBytes of sizes) {
      const killed = memoryBytes < run.peakBytes;
      const data = {
        runId: String(this.folded.position),
        workload: run.job,
        profile: PROFILE,
        result: killed ? ('failed' as const) : ('succeeded' as const),
        startedAt: formatTime(startOf(run)),
        finishedAt: formatTime(run.finishMs),
        limits: { memoryBytes },
        memoryPeakBytes: Math.min(run.peakBytes, memoryBytes),
        oom: { killed, ownLimit: killed },
      };
      this.append({ type: 'berth.run.finished', node: 'trace', data }, run.finishMs);
    }
    const { lookEveryMs } = this.folded.state.policy;
    const dueMs = sizes.length > 1 ? run.finishMs : Math.ceil(run.finishMs / lookEveryMs) * lookEveryMs;
    this.nextLookMs = Math.min(this.nextLookMs, dueMs);
    this.ranAtMs = run.finishMs;
  }

  /** A trace may span months. Without a new run, only a cooldown's end or a run's age can change what a look finds. */
  private look(nowMs: number): void {
    const { decisions = [], batch } = decidePass(sizing, this.folded, nowMs) ?? {};
    for (const decision of decisions) {
      this.append(decision, nowMs, batch && { ...batch, service: sizing.name });
      if (decision.type !== 'berth.profile.resized') continue;
      this.capBytes = decision.data.to.memoryBytes;
      this.changedAtMs = nowMs;
    }
    const { lookEveryMs, raiseCooldownMs, lowerCooldownMs } = this.folded.state.policy;
    const cooledMs = [raiseCooldownMs, lowerCooldownMs].map((cooldownMs) => this.changedAtMs + cooldownMs);
    const dueMs = Math.min(nowMs + DAY_MS, ...cooledMs.filter((atMs) => atMs > nowMs));
    this.nextLookMs = nowMs - this.ranAtMs > QUIET_AFTER_MS ? Infinity : Math.ceil(dueMs / lookEveryMs) * lookEveryMs;
  }

  private append(draft: Draft, timeMs: number, batch?: FoldableEvent['batch']): void {
    const moment = { position: this.folded.position + 1, timeMs: Math.max(timeMs, this.folded.timeMs) };
    foldEvent(sizing, this.folded, { ...draft, ...moment, batch });
  }
}

/** The `steady` policy, as if the runs of a job that ask for the same had a profile of that size to themselves. */
export function steadyPolicy(): SizingPolicy {
  const profiles = new Map<string, SteadyProfile>();
  const keyOf = ({ job, requestedBytes }: Requested<{ job: string }>): string => `${requestedBytes} ${job}`;
  return {
    learn(run, sizes) {
      const profile = profiles.get(keyOf(run)) ?? new SteadyProfile(run.requestedBytes);
      profiles.set(keyOf(run), profile);
      profile.learn(run, sizes);
    },
    size: (run, nowMs) => ({ firstBytes: profiles.get(keyOf(run))?.capAt(nowMs) ?? run.requestedBytes }),
  };
}
