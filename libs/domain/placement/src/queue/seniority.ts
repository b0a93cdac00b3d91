/** A workload's place in the queue: by priority, then by the position at which it was first applied. */
export interface Seniority {
  key: string;
  priority: number;
  position: number;
}

/** Negative if `a` goes first. */
export function bySeniority(a: Seniority, b: Seniority): number {
  return b.priority - a.priority || a.position - b.position;
}

export function seniorityOf({ key, priority, position }: Seniority): Seniority {
  return { key, priority, position };
}
