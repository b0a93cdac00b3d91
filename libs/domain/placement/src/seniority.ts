import type { Seniority } from './state';

/** Negative if `a` goes first. */
export function bySeniority(a: Seniority, b: Seniority): number {
  return b.priority - a.priority || a.position - b.position;
}

export function seniorityOf({ key, priority, position }: Seniority): Seniority {
  return { key, priority, position };
}
