import { listPids, readStat, type ProcessStat } from '@berth/proc';
import { readMark } from './run-mark';

/** Long enough for runs to share one listing, and too short for a process to be missed for more than a sample. */
const LISTING_LASTS_MS = 100;
/** An id may pass to a new process between two listings, so what is known of old ones is not kept for ever. */
const ENTRY_LASTS_MS = 10_000;

interface Entry extends ProcessStat {
  mark?: string;
  firstReadAtMs: number;
  staleAtMs: number;
}

/** The machine's processes, indexed by what ties one to a run. A listing reads only the processes that are new. */
export class ProcessTable {
  private entries = new Map<number, Entry>();
  private index = new Map<string, Entry[]>();
  private listedAtMs = -Infinity;
  private marksSinceTicks = Infinity;

  /** A process from before a run began is not the run's, so its environment is never read. */
  readMarksSince(startTicks: number): void {
    if (startTicks >= this.marksSinceTicks) return;
    this.marksSinceTicks = startTicks;
    this.entries.clear();
    this.listedAtMs = -Infinity;
  }

  refresh(maxAgeMs = LISTING_LASTS_MS): void {
    const nowMs = performance.now();
    if (nowMs - this.listedAtMs < maxAgeMs) return;
    const before = this.entries;
    this.entries = new Map();
    this.index = new Map();
    this.listedAtMs = nowMs;

    for (const pid of listPids()) {
      const known = before.get(pid);
      const entry = known && nowMs < known.staleAtMs ? known : this.read(pid, nowMs, known);
      if (!entry) continue;
      this.entries.set(pid, entry);
      this.add(`parent ${entry.parent}`, entry);
      this.add(`session ${entry.session}`, entry);
      if (entry.mark) this.add(`mark ${entry.mark}`, entry);
    }
  }

  find(tie: 'parent' | 'session' | 'mark', value: number | string): readonly ProcessStat[] {
    return this.index.get(`${tie} ${value}`) ?? [];
  }

  private add(key: string, entry: Entry): void {
    const group = this.index.get(key);
    if (group) group.push(entry);
    else this.index.set(key, [entry]);
  }

  private read(pid: number, nowMs: number, known: Entry | undefined): Entry | undefined {
    const stat = readStat(pid);
    if (!stat) return undefined;
    const mayBeMarked = stat.startTicks >= this.marksSinceTicks;
    const mark = mayBeMarked ? readMark(pid) : undefined;
    const firstReadAtMs = known?.startTicks === stat.startTicks ? known.firstReadAtMs : nowMs;
    // In the middle of an exec a process shows no environment, so a new one without a mark is soon read again.
    const lastsMs = mayBeMarked && !mark ? Math.min(nowMs - firstReadAtMs, ENTRY_LASTS_MS) : ENTRY_LASTS_MS;
    return { ...stat, mark, firstReadAtMs, staleAtMs: nowMs + lastsMs };
  }
}
