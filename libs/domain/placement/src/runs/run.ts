import type { Growth, JobInput, Outcome, ReasonOf, Resources } from '@berth/contracts';
import type { View } from '@berth/decider';
import type { Amounts } from '../ledger/amounts';
import type { StateView } from '../state';

/* This folder follows each run from its assign to its outcome, whatever kind of workload it belongs to. */

export type StopReason = ReasonOf<'berth.run.unassigned'>;

export interface Run {
  id: string;
  node: string;
  workloadKey: string;
  /** The workload's name. */
  workload: string;
  /** As `familyOf` gives it, with its team. */
  family: string;
  team: string;
  owner?: string;
  job?: string;
  input?: JobInput;
  index: number;
  attempt: number;
  revision: number;
  profile?: string;
  /** It runs until it is stopped, so waiting will never free its room. */
  lasting: boolean;
  /** Of its assign. */
  position: number;
  assignedAtMs: number;
  /** `open` runs are booked. A `lost` one may still report, or be reinstated. */
  phase: 'open' | 'lost' | 'finished';
  startedAtMs?: number;
  startByMs: number;
  timeoutMs?: number;
  /** How far the log's time has skipped ahead since it started, which does not count towards its timeout. */
  skippedMs?: number;
  /** The ids that its node may fetch. */
  attachments?: string[];
  /** Started by the redundancy policy, beyond what its job needs. */
  extra?: true;
  /** Somebody has asked that it be run again, so however it ends counts for nothing. */
  requeuedBy?: string;
  /** An extra has been started for it. */
  covered?: true;
  /** For a preemptible run: the key of its group among those that may be stopped. */
  exposedIn?: string;
  /** For the first task of a gang: the address and port at which the others meet it. */
  meeting?: string;
  /** The id of its volume. */
  volume?: string;
  /** The run that it was started to take over from, to spread its service better. */
  movedFrom?: string;
  /** As in its assign. */
  endpointVersions?: Record<string, number>;

  /** As the agent last confirmed them. */
  limits: Resources;
  /** What the last assign or resize asked for. */
  asked: Resources;
  /** Its devices and port, and the larger of `limits` and `asked` until the agent confirms. */
  booked: Amounts;
  /** Of the resize that the agent has yet to confirm. */
  resizePosition?: number;
  usedBytes?: number;
  /** What it held until then is in the usage totals. */
  meteredToMs: number;
  /** For a task that has grown: the memory that it held before, times how long. */
  earlierByteMs?: number;
  grow?: Growth;
  /** The memory that it had before it first grew. */
  grewFromBytes?: number;
  /** While its agent holds it at its cap, and it has had no answer. */
  held?: { untilMs: number; usedBytes: number };
  /** The port that the agent says it listens on. */
  port?: number;
  /** How often its agent has started its process again, while no leader answered. */
  restarts?: number;

  stop?: { position: number; reason: StopReason };
  lost?: { atMs: number; reason: ReasonOf<'berth.run.lost'> };
  outcome?: Outcome;
}

/** The state, or a read-only view of it. A lookup gives runs that are as writable as what it was given. */
interface HasRuns<Found> {
  runs: ReadonlyMap<string, Found>;
}

export function runsOf<Found>({ runs }: HasRuns<Found>, ids: Iterable<string>): Found[] {
  const found: Found[] = [];
  for (const id of ids) {
    const run = runs.get(id);
    if (run) found.push(run);
  }
  return found;
}

/** The runs that are booked on a node. */
export function openRunsOn(state: StateView, node: string): View<Run>[] {
  return runsOf(state, state.nodes.get(node)?.runs ?? []);
}

/** A node's report or a decision counts only for a run of that very node. */
export function runOn<Found extends View<Run>>({ runs }: HasRuns<Found>, node: string, id: string): Found | undefined {
  const run = runs.get(id);
  return run?.node === node ? run : undefined;
}

/** The fields by which a decision names a run. */
export function aboutRun({ id, node, workload }: View<Run>): { runId: string; node: string; workload: string } {
  return { runId: id, node, workload };
}
