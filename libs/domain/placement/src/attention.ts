import { dueBy, noteChange, remind } from '@berth/decider';
import type { Moment, State } from './state';

/* The workloads' agenda. A workload may have several reminders, so their keys are its own plus a topic. */

const ROOM = '*';
const PROSPECTS = '**';

export function noteWorkload(state: State, key: string, moment: Moment): void {
  noteChange(state.agendas.workloads, key, moment);
}

export function remindWorkload(state: State, key: string, topic: string, atMs: number, moment: Moment): void {
  remind(state.agendas.workloads, `${key} ${topic}`, atMs, moment);
}

/** Something happened that could help waiting work. Only this and `noteProspects` make placement look at the queue. */
export function noteRoom(state: State, moment: Moment): void {
  noteChange(state.agendas.workloads, ROOM, moment);
}

/** Something happened that could even help work that no node could hold so far. */
export function noteProspects(state: State, moment: Moment): void {
  noteChange(state.agendas.workloads, PROSPECTS, moment);
}

export function remindRoom(state: State, topic: string, atMs: number, moment: Moment): void {
  remindWorkload(state, ROOM, topic, atMs, moment);
}

/** The workloads to look at, and the lines of the queue. */
export function dueWorkloads(state: State, nowMs: number): { keys: Set<string>; lines: Iterable<string> } {
  // Unsorted, since turns go by seniority.
  const { changed, reminders } = state.agendas.workloads;
  const keys = new Set(changed.keys());
  for (const { key } of dueBy(reminders, nowMs)) keys.add(key.slice(0, key.indexOf(' ')));
  const [room, prospects] = [keys.delete(ROOM), keys.delete(PROSPECTS)];
  return { keys, lines: prospects ? state.queue.keys() : room ? state.hopefulLines : [] };
}
