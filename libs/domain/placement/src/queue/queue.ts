import type { ReasonOf } from '@berth/contracts';
import type { Seniority } from './seniority';

/* This folder says whose turn it is, whether they may start anything, and when work that waits is looked at again. */

export type WaitReason = ReasonOf<'berth.workload.waiting'>;

/** Kept by a workload while it is in the queue. */
export interface Wait {
  reason: WaitReason;
  classKey: string;
  /** When it joined the queue, or last got a run. */
  sinceMs: number;
  /** The node that it reserved. */
  reserved?: string;
}

/**
 * The workloads that wait. Those that ask the same of a node form an equivalence class: if the first of a class does
 * not fit, none does, so the rest are not tried.
 */
export interface Queue {
  /** The members of each class, most senior first. */
  classes: Map<string, Seniority[]>;
  /** The classes that some node could hold. The others are unschedulable, and room that frees up is of no use to them. */
  schedulable: Set<string>;
}

/** A reason to give workloads a turn. A pass looks at nothing that has not been woken. */
export type Wakeup =
  /** Something about one workload has changed. */
  | { on: 'workload'; key: string }
  /** Room or a slot may have come free, which wakes the schedulable classes. */
  | { on: 'room' }
  /** There is a new sort of node, or a changed profile or policy, which wakes the unschedulable classes too. */
  | { on: 'configuration' };

export function newQueue(): Queue {
  return { classes: new Map(), schedulable: new Set() };
}

export function isUnschedulable({ reason }: { reason: { code: WaitReason['code'] } }): boolean {
  return reason.code === 'neverFits';
}
