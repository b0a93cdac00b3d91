import type { JobView, LogEvent, Reason, RunTemplate } from '@berth/contracts';
import type { Touched, View } from '@berth/decider';
import type { SecretChange } from '../attachments/secrets';
import type { Demand, RunSpec } from '../cycle/ask';
import type { PlanView } from '../cycle/plan';
import type { SizeClass } from '../memory/sizing';
import type { Run } from '../runs/run';
import type { Evolvers, Moment, State, StateView } from '../state';
import type { Workload, WorkloadRef } from './workload';

/** The indexes at which a workload lacks a run, as a pass fills them with runs that were thought lost. */
export interface MissingIndexes {
  has(index: number): boolean;
  fill(index: number): void;
}

/** When a waiting workload is expected to start, and how many are ahead of it. */
export type OutlookOf = (state: StateView, workload: View<Workload>) => Pick<JobView, 'expectedStartAt' | 'ahead'>;

/** All that differs from one kind of workload to another. The rest of placement asks this, and never which kind it has. */
export interface Kind<Own extends Workload> {
  /** Its runs go on until they are stopped. They are resized in place, and moved by their workload in a drain. */
  lasting: boolean;

  /** For the events that only this kind has. */
  evolvers: Evolvers;
  runAssigned(state: State, workload: Own, run: Run, moment: Moment): void;
  runStarted?(state: State, workload: Own, run: Run, moment: Moment): void;
  /** Its node has started its process again, `times` more than was known. */
  runRestarted?(workload: Own, run: Run, times: number, event: LogEvent<'berth.run.restarted'>): void;
  /** The run has finished or is lost, and its room is free. */
  runEnded(state: State, workload: Own, run: Run, moment: Moment): void;
  runReinstated(state: State, workload: Own, run: Run, moment: Moment): void;
  lostRunSucceeded?(state: State, workload: Own, run: Run, moment: Moment): void;
  /** One of its team's secrets has a new value. */
  secretChanged?(state: State, workload: Own, change: SecretChange, moment: Moment): void;
  /** For timers that depend on a setting. */
  policyChanged?(state: State, workload: Own, moment: Moment): void;

  demand(plan: PlanView, workload: View<Own>): Demand;
  specOf(state: StateView, workload: View<Own>): RunSpec;
  /** Roughly how many runs it still wants, and cheaper than `demand`. */
  runsLacking(workload: View<Own>): number;
  missingIndexesOf(state: StateView, workload: View<Own>): MissingIndexes;
  /** Whether it may fare otherwise than a workload of the same template, and so is an equivalence class by itself. */
  queuesAlone(workload: View<Own>): boolean;
  /** Splits an equivalence class by a size that the template does not show. */
  sizeClassOf?(state: StateView, workload: View<Own>): SizeClass | undefined;

  /** The unfinished workloads that a person may mean by a name or an id, oldest first. */
  named(state: StateView, name: string): View<Own>[];
  /** An earlier template that it may yet go back to. */
  fallbackOf?(state: StateView, workload: View<Own>, nowMs: number): View<RunTemplate> | undefined;
  /** Those of its earlier revisions that are still known, whose attachments must stay. */
  earlierTemplates?(workload: View<Own>): View<RunTemplate>[];
  /** Why it is not as it was applied, although nothing of it waits. */
  whyHalted?(workload: View<Own>): Reason | undefined;
  /** The workload whose item in the lists is changed by one of this kind's own events. */
  changedBy(event: LogEvent): WorkloadRef | undefined;
  /** Adds the items that the latest event changed without naming them. */
  touchChanged?(state: State, touched: Touched[]): void;
  /** Adds its item in the lists. */
  touch(state: State, ref: WorkloadRef, touched: Touched[], outlookOf: OutlookOf): void;
}
