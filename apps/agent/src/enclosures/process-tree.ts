import type { SignalTarget } from '@berth/contracts';
import {
  readHighWaters,
  readProportionalBytes,
  readRealUid,
  readStat,
  type ProcessId,
  type ProcessStat,
} from '@berth/proc';
import type { Invocation } from '../runs/invocation';
import { chosenOf, shellCommand, signalProcess, type Enclosure, type Remains, type Sample } from './enclosure';
import type { ProcessTable } from './process-table';

const SUSPICIOUS_GROWTH = 1.1;
/** A process may fork while it is being stopped. One that cannot be stopped may do so for ever. */
const MAX_HOLD_ROUNDS = 5;

/**
 * A run's processes, found in /proc: those that carry its mark, and whatever descends from one, shares a session with
 * one, or was seen to belong before.
 */
export class ProcessTree implements Enclosure {
  readonly enforcesMemory = false;
  private members: readonly ProcessId[] = [];
  private root?: ProcessId;
  private startTicks = Infinity;
  /** Trusted only while it is known to be the run's: once it is empty, its id can pass to a stranger. */
  private firstSession?: number;
  /** Its own, and the names of its output pipes. */
  private readonly marks: string[];
  private measured: readonly ProcessStat[] = [];
  private departedCpuMs = 0;
  private memoryBytes = 0;

  constructor(
    private readonly table: ProcessTable,
    mark: string,
    /** The run's own user, if it has one. Another user's process does not join it by copying its mark. */
    private readonly uidOf: () => number | undefined = () => undefined,
  ) {
    this.marks = [mark];
  }

  admit(invocation: Invocation): Invocation {
    return invocation;
  }

  attach(root: ProcessId, fresh: boolean, pipes: string[] = []): void {
    this.root = root;
    this.members = [root];
    this.startTicks = root.startTicks;
    this.marks.push(...pipes);
    this.table.readMarksSince(root.startTicks);
    if (fresh) this.firstSession = root.pid;
  }

  isUp(): Promise<boolean> {
    return Promise.resolve(true);
  }

  async sample(): Promise<Sample | undefined> {
    const members = this.findMembers();
    const cpuMs = this.countCpu(members);
    const processes = readHighWaters(members.map(({ pid }) => pid));
    let memoryBytes = members.length === 1 ? [...processes.values()][0]?.ownBytes : await measureMemory(members);
    if (memoryBytes !== undefined && members.length > 1 && memoryBytes > this.memoryBytes * SUSPICIOUS_GROWTH) {
      // Between vfork and exec a child reports all of its parent's memory as its own.
      memoryBytes = Math.min(memoryBytes, (await measureMemory(members)) ?? memoryBytes);
    }
    if (memoryBytes === undefined) return undefined;
    this.memoryBytes = memoryBytes;
    return { memoryBytes, processes, cpuMs };
  }

  processes(): number[] {
    return this.findMembers().map(({ pid }) => pid);
  }

  limit(): Promise<void> {
    return Promise.resolve();
  }

  /** Parents stop first and go on last, or a shell with job control would see its child stop, and move on. */
  hold(onUndo: (undo: Invocation) => void): Promise<void> {
    const stopped = new Set<number>();
    for (let round = 0; round < MAX_HOLD_ROUNDS; round++) {
      const more = this.oldestFirst().filter((pid) => !stopped.has(pid));
      if (more.length === 0) break;
      onUndo(shellCommand('kill -CONT "$@"', ...[...stopped, ...more].reverse().map(String)));
      for (const pid of more) {
        signalProcess(pid, 'SIGSTOP');
        stopped.add(pid);
      }
    }
    return Promise.resolve();
  }

  release(): Promise<boolean> {
    for (const pid of this.oldestFirst().reverse()) signalProcess(pid, 'SIGCONT');
    return Promise.resolve(true);
  }

  signal(signal: NodeJS.Signals, to?: SignalTarget): Promise<void> {
    const pids = this.findMembers(0).map(({ pid }) => pid);
    for (const pid of chosenOf(pids, this.root, to)) signalProcess(pid, signal);
    return Promise.resolve();
  }

  isEmpty(): Promise<boolean> {
    const { root, members, firstSession } = this;
    const knowsOnlyRoot = root && firstSession !== undefined && members.every(({ pid }) => pid === root.pid);
    if (knowsOnlyRoot && this.table.hasNoneSince(root, this.marks)) return Promise.resolve(true);
    // A process that forks and exits during one listing hides its child from it, but not from the next.
    const empty = (): boolean => this.findMembers(0).every(({ dead }) => dead);
    return Promise.resolve(empty() && empty());
  }

  dismantle(): Promise<Remains> {
    return Promise.resolve({});
  }

  private oldestFirst(): number[] {
    const members = this.findMembers(0).toSorted((a, b) => a.startTicks - b.startTicks || a.pid - b.pid);
    return members.map(({ pid }) => pid);
  }

  private findMembers(maxAgeMs?: number): ProcessStat[] {
    const { table } = this;
    table.refresh(maxAgeMs);
    const uid = this.uidOf();
    const marked = this.marks
      .flatMap((mark) => table.find('mark', mark))
      .filter(({ pid }) => uid === undefined || readRealUid(pid) === uid);
    const candidates = [...this.members, ...marked];
    const members = new Map<number, ProcessStat>();
    const sessions = new Set<number>();
    const addSession = (session: number): void => {
      if (sessions.has(session)) return;
      sessions.add(session);
      const peers = table.find('session', session);
      // An older server may start a process for the run, mark and all. The rest of its session is not the run's.
      if (peers.every(({ startTicks }) => startTicks >= this.startTicks))
        for (const peer of peers) candidates.push(peer);
    };

    if (this.firstSession !== undefined) addSession(this.firstSession);
    for (const { pid, startTicks } of candidates) {
      const stat = members.has(pid) ? undefined : readStat(pid);
      if (stat?.startTicks !== startTicks) continue;
      members.set(pid, stat);
      for (const child of table.find('parent', pid)) candidates.push(child);
      addSession(stat.session);
    }
    return (this.members = [...members.values()]);
  }

  /** A reaped process's time passes to its parent. An orphan's would vanish with it, so it is set aside. */
  private countCpu(members: ProcessStat[]): number {
    const [now, before] = [members, this.measured].map((list) => new Set(list.map(({ pid }) => pid)));
    for (const { pid, parent, cpuMs } of this.measured) {
      if (!now?.has(pid) && !before?.has(parent)) this.departedCpuMs += cpuMs;
    }
    this.measured = members;
    return members.reduce((sum, { cpuMs }) => sum + cpuMs, this.departedCpuMs);
  }
}

async function measureMemory(members: ProcessStat[]): Promise<number | undefined> {
  let totalBytes: number | undefined;
  for (const { pid } of members) {
    const bytes = await readProportionalBytes(pid);
    if (bytes !== undefined) totalBytes = (totalBytes ?? 0) + bytes;
  }
  return totalBytes;
}
