import { writeFileSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';
import { readStat } from '@berth/proc';

/** A third of a normal share. With less, a busy machine would delay the reports that this process has pulled. */
const NICENESS = 5;

/** Lets other processes go first while the machine is busy. */
export function lowerPriority(): void {
  const priority = Math.max(getPriority(), NICENESS);
  setPriority(priority);
  try {
    // Linux may share the processor equally among sessions, whatever the priorities within them.
    if (readStat(process.pid)?.session === process.pid) writeFileSync('/proc/self/autogroup', String(priority));
  } catch {
    // This system has no such sharing (autogroups).
  }
}
