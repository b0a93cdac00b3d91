import { existsSync, mkdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Resources, SignalTarget } from '@berth/contracts';
import { isAlive, type ProcessId } from '@berth/proc';
import { findPerl } from '../programs';
import type { Invocation } from '../runs/invocation';
import { processesIn, readFigures, readGroupHighWater, readOom, sampleGroup, subtree } from './cgroup-files';
import {
  chosenOf,
  hardLimits,
  shellCommand,
  signalProcess,
  type Enclosure,
  type Remains,
  type Sample,
} from './enclosure';

const CPU_PERIOD_MICROS = 100_000;
const MIN_CPU_QUOTA_MICROS = 1000;

/**
 * A process must be in its group before it forks, and Node cannot start one there. This fixed script moves itself in
 * and then becomes the program, whose arguments the shell never parses.
 */
const ENTER = 'echo $$ > "$0" && exec "$@"';
const SHELL_NAME = /^[A-Za-z_]\w*$/;
const RESTORE =
  'delete $ENV{PERL_BADLANG}; %ENV = map { /^BERTH_CARRIED_\\d+$/ ? split(/=/, $ENV{$_}, 2) : ($_, $ENV{$_}) } keys %ENV; ' +
  'exec { $ARGV[0] } @ARGV; print STDERR "$ARGV[0]: $!\\n"; exit 127';

/**
 * A shell drops the variables whose names it could not use itself. They get past it under other names, since every user
 * can read an argument list. Only a machine without Perl has no other way.
 */
export function pastShell({ program, args, env }: Invocation): { words: string[]; env: Record<string, string> } {
  const variables = Object.entries(env);
  const dropped = variables.flatMap(([name, value]) => (SHELL_NAME.test(name) ? [] : `${name}=${value}`));
  if (dropped.length === 0) return { words: [program, ...args], env };
  const perl = findPerl();
  if (!perl) return { words: ['/usr/bin/env', '--', ...dropped, program, ...args], env };
  // Perl's own variables would act on it, so they go the same way.
  const renamed = variables.map(([name, value], at): [string, string] =>
    SHELL_NAME.test(name) && !name.startsWith('PERL') ? [name, value] : [`BERTH_CARRIED_${at}`, `${name}=${value}`],
  );
  return {
    words: [perl, '-e', RESTORE, '--', program, ...args],
    env: { ...Object.fromEntries(renamed), PERL_BADLANG: '0' },
  };
}

/** A cgroup v2 group of the run's own, which none of its processes leaves by forking. */
export class Cgroup implements Enclosure {
  readonly enforcesMemory = true;
  private root?: ProcessId;

  constructor(
    private readonly group: string,
    private readonly growToBytes?: number,
  ) {}

  admit(invocation: Invocation, limits: Resources): Invocation {
    mkdirSync(this.group, { recursive: true });
    this.write('memory.oom.group', '1');
    this.writeLimits(limits);
    const { words, env } = pastShell(invocation);
    const procs = join(this.group, 'cgroup.procs');
    return { program: '/bin/sh', args: ['-c', ENTER, procs, ...words], env, cwd: invocation.cwd };
  }

  attach(root: ProcessId): void {
    this.root = root;
  }

  isUp(): Promise<boolean> {
    return Promise.resolve(true);
  }

  sample(): Promise<Sample | undefined> {
    return Promise.resolve(sampleGroup(this.group));
  }

  limit(limits: Resources): Promise<void> {
    this.writeLimits(limits);
    return Promise.resolve();
  }

  processes(): number[] {
    const pids = new Set(processesIn(this.group));
    if (this.root && isAlive(this.root)) pids.add(this.root.pid);
    return [...pids];
  }

  hold(onUndo: (undo: Invocation) => void): Promise<void> {
    onUndo(shellCommand('echo 0 > "$1"', join(this.group, 'cgroup.freeze')));
    this.writeIfPresent('cgroup.freeze', '1');
    return Promise.resolve();
  }

  release(): Promise<boolean> {
    this.writeIfPresent('cgroup.freeze', '0');
    return Promise.resolve(true);
  }

  signal(signal: NodeJS.Signals, to?: SignalTarget): Promise<void> {
    for (const pid of chosenOf(this.processes(), this.root, to)) signalProcess(pid, signal);
    return Promise.resolve();
  }

  isEmpty(): Promise<boolean> {
    const entering = this.root !== undefined && isAlive(this.root);
    return Promise.resolve(!entering && !readFigures(this.group, 'cgroup.events').populated);
  }

  dismantle(): Promise<Remains> {
    const remains = { oom: readOom(this.group), group: readGroupHighWater(this.group) };
    try {
      for (const group of subtree(this.group).reverse()) rmdirSync(group);
    } catch {
      // An empty group that stays behind costs little, and the outcome must not wait for it.
    }
    return Promise.resolve(remains);
  }

  private writeLimits(limits: Resources): void {
    const { cpuMillis, memoryBytes } = hardLimits(limits, this.growToBytes);
    const quotaMicros = Math.max(MIN_CPU_QUOTA_MICROS, (cpuMillis * CPU_PERIOD_MICROS) / 1000);
    this.write('cpu.max', `${cpuMillis > 0 ? quotaMicros : 'max'} ${CPU_PERIOD_MICROS}`);
    this.write('memory.max', String(memoryBytes || 'max'));
    // Above this the kernel takes back file cache and slows the run to a crawl, which gives the agent time to hold it.
    this.write('memory.high', String(limits.memoryBytes < memoryBytes ? limits.memoryBytes : 'max'));
    // With swap, a run over its cap would crawl on, and never show that it needs more.
    this.writeIfPresent('memory.swap.max', memoryBytes > 0 ? '0' : 'max');
  }

  private writeIfPresent(file: string, value: string): void {
    if (existsSync(join(this.group, file))) this.write(file, value);
  }

  private write(file: string, value: string): void {
    writeFileSync(join(this.group, file), value);
  }
}
