import { deserialize } from 'node:v8';
import type { Explanation } from '@berth/contracts';
import type { Batch, Decider, Folded } from '@berth/decider';
import { loadSnapshot, type Database } from '@berth/event-log';
import { livePlacement, PastFold, placementOf } from '@berth/replay';
import { isLive, ladderOf } from '../ladders';
import { foldThrough, type LogPosition } from './fold-through';
import { readRung } from './rung-states';

export interface RunQuestion {
  logId: string;
  /** The batch that assigned the run. */
  batch: Batch;
  runId: string;
  node?: string;
}

export interface WaitQuestion extends LogPosition {
  /** Of the decider that was in charge at that position. The live one stands in for one that Berth does not have. */
  version?: number;
  name: string;
  node?: string;
  /** The time to judge by, if it is not that of the position. */
  nowMs?: number;
}

/** The service's own snapshot, if it lies in a range. It is nearer than a rung while the ladder is behind the log. */
async function snapshotWithin(
  database: Database,
  { name: service, stateVersion }: Decider<unknown>,
  after: number,
  { logId, position }: LogPosition,
): Promise<Folded<unknown> | undefined> {
  const snapshot = await loadSnapshot(database, { service, logId, stateVersion }, position, after);
  try {
    return snapshot && (deserialize(snapshot) as { folded: Folded<unknown> }).folded;
  } catch {
    return undefined;
  }
}

async function foldedAt(database: Database, decider: Decider<unknown>, at: LogPosition): Promise<Folded<unknown>> {
  const { name, version } = decider;
  const rung = (await readRung(database, ladderOf(at.logId, name, version), at.position))?.saved.folded;
  const snapshot = isLive(name, version) ? await snapshotWithin(database, decider, rung?.position ?? 0, at) : undefined;
  const fold = PastFold.ofState(decider, snapshot ?? rung);
  await foldThrough(database, fold, at);
  return fold.folded;
}

/** Runs the batch's pass again. Undefined if Berth does not have the decider that made it. */
export async function explainRun(
  database: Database,
  { logId, batch, runId, node }: RunQuestion,
): Promise<Explanation | undefined> {
  const rules = await placementOf(batch.version);
  if (!rules) return undefined;
  const { state } = await foldedAt(database, rules.decider, { logId, position: batch.position });
  rules.decider.settle(state, batch.settled);
  return rules.explainRun(state, batch, runId, node);
}

export async function explainWait(database: Database, question: WaitQuestion): Promise<Explanation | undefined> {
  const { version, name, node, nowMs = 0 } = question;
  const rules = (version === undefined ? undefined : await placementOf(version)) ?? livePlacement;
  const { state, position, timeMs } = await foldedAt(database, rules.decider, question);
  return rules.explainWait(state, { position, nowMs: Math.max(timeMs, nowMs) }, name, node);
}
