import { compareText } from '@berth/contracts';
import type { Pass } from './decider';
import { clearTimer, dueBy, newTimers, nextDueMs, setTimer, type Timers } from './timers';
import type { View } from './view';

/** What a decider must look at: the things that changed, and the things whose time has come. */
export interface Agenda<Extra = unknown> {
  /** The position of each key's latest change. */
  changed: Map<string, number>;
  reminders: Timers<{ position: number } & Extra>;
}

export function newAgenda<Extra = unknown>(): Agenda<Extra> {
  return { changed: new Map(), reminders: newTimers() };
}

/** Puts `key` before the next pass. */
export function noteChange(agenda: Agenda, key: string, { position }: { position: number }): void {
  agenda.changed.set(key, position);
}

/** Puts `key` before the first pass at or after `atMs`, in place of its earlier reminder. */
export function remind(agenda: Agenda, key: string, atMs: number, { position }: { position: number }): void {
  setTimer(agenda.reminders, { key, atMs, position });
}

export function dropFromAgenda(agenda: Agenda, key: string): void {
  agenda.changed.delete(key);
  clearTimer(agenda.reminders, key);
}

/** The keys to look at, sorted so that their order does not depend on which passes came before. */
export function dueKeys(agenda: View<Agenda>, nowMs: number): string[] {
  const reminded = dueBy(agenda.reminders, nowMs).filter(({ key }) => !agenda.changed.has(key));
  return [...agenda.changed.keys(), ...reminded.map(({ key }) => key)].sort(compareText);
}

export function settleAgenda(agenda: Agenda, pass: Pass): void {
  for (const [key, position] of agenda.changed) {
    if (position <= pass.position) agenda.changed.delete(key);
  }
  for (const { key, position } of dueBy(agenda.reminders, pass.nowMs)) {
    if (position <= pass.position) clearTimer(agenda.reminders, key);
  }
}

/** When the earliest reminder of these agendas falls due. */
export function nextReminderMs(...agendas: Agenda[]): number | undefined {
  const atMs = Math.min(...agendas.map(({ reminders }) => nextDueMs(reminders) ?? Infinity));
  return atMs === Infinity ? undefined : atMs;
}
