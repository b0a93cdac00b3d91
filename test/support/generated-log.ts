import {
  jobSubmitted,
  nodeReported,
  policyApplied,
  profileApplied,
  runFinished,
  runStarted,
  seeded,
  serviceApplied,
  times,
} from '@berth/builders';
import type { LogFile } from '@berth/archive';
import { HOUR_MS, isDecision, MiB, MINUTE_MS, SECOND_MS, sources } from '@berth/contracts';
import { rowOf, type EventRow } from '@berth/event-log';
import { placement } from '@berth/placement';
import { reputation } from '@berth/reputation';
import { sizing } from '@berth/sizing';
import { InProcess } from './in-process';

const WORKLOADS = 20;
const TASKS_AT_MOST = 20;
const MEAN_TASK_MS = 2 * MINUTE_MS;

/** The real deciders, whose events are kept as the log would store them. */
class Recording extends InProcess {
  // The parent's constructor appends before a field of this class would be set.
  declare rows: EventRow[];
  declare count: number;
  declare decider: string;
  declare decided: Record<string, number>;

  override append(draft, batch = undefined): void {
    const event = typeof draft === 'function' ? draft(this.nowMs) : draft;
    const position = (this.count = (this.count ?? 0) + 1);
    this.decider = batch?.service ?? this.decider;
    this.decided ??= {};
    const decided = isDecision(event);
    const source = decided ? sources.service(this.decider) : event.node ? sources.node(event.node) : sources.api;
    const { version, node = null } = rowOf({ ...event, source });
    const data = JSON.parse(JSON.stringify(event.data));
    const previous = decided ? (this.decided[source] ?? 0) : null;
    if (decided) this.decided[source] = position;
    (this.rows ??= []).push({
      position,
      recorded_at: new Date(this.nowMs),
      schema_version: version,
      id: `sim-${position}`,
      source,
      type: event.type,
      node,
      actor: source === sources.api ? 'admin' : null,
      previous,
      batch: batch ?? null,
      data,
    });
    super.append({ ...event, data }, batch);
  }
}

/**
 * The history of a busy fleet, ready to import: services, CI jobs under profiles, failures, memory kills and telemetry.
 * It ends, with work still running, in the second that brings it to so many events. `placer` may be a released placement.
 */
export function generatedLog({ events, nodes = 5, seed = 1, placer = placement }): LogFile {
  const random = seeded(seed);
  const stopped = new Set<string>();
  const log: Recording = new Recording([placer, reputation, sizing], ({ type, data: run }) => {
    if (type === 'berth.run.assigned') start(run);
    if (type === 'berth.run.resized') {
      const data = { runId: run.runId, limits: run.limits };
      log.after(20, () => log.append({ type: 'berth.run.resize-applied', node: run.node, data }));
    }
    if (type !== 'berth.run.unassigned') return;
    stopped.add(run.runId);
    log.after(200, () => log.append(runFinished(run, { result: 'cancelled', durationMs: 0 })));
  });

  function start(run): void {
    log.after(50, () => log.append(runStarted(run)));
    if (run.job === undefined) return;
    const { profile, limits } = run;
    const durationMs = Math.round(SECOND_MS + 2 * MEAN_TASK_MS * random.next());
    const wantedBytes = (300 + random.below(700)) * MiB;
    const ending =
      wantedBytes > limits.memoryBytes
        ? { result: 'failed', exitCode: 137, oom: { killed: true, ownLimit: true } }
        : random.chance(run.node === 'node-0' ? 0.3 : 0.02)
          ? { result: 'failed', exitCode: 1, message: 'The process exited with code 1.' }
          : { exitCode: 0 };
    const outcome = {
      durationMs,
      profile,
      limits,
      memoryPeakBytes: Math.min(wantedBytes, limits.memoryBytes),
      ...ending,
    };
    log.after(durationMs, () => stopped.delete(run.runId) || log.append(runFinished(run, outcome)));
  }

  function every(gapMs: () => number, act: () => void): void {
    act();
    log.after(gapMs(), () => every(gapMs, act));
  }

  // Each node makes an event about every five seconds. Recent work is still listed, so a rebuild has all of it to write.
  log.nowMs = Date.now() - Math.round((10 * SECOND_MS * events) / nodes);
  // Nothing answers for these nodes once the log is in a live cluster.
  log.append(policyApplied({ liveness: { suspectAfter: '1h', lostAfter: '2h' } }));
  times(nodes, (index) => {
    const labels = { zone: `z${index % 3}` };
    every(
      () => 4 * MINUTE_MS + random.below(MINUTE_MS),
      () => log.append(nodeReported(`node-${index}`, { cpu: '16', memory: '64Gi', labels })),
    );
  });
  times(4, (index) => log.append(profileApplied(`ci-${index}`, { memory: '2Gi', cpu: '1', sizing: { mode: 'auto' } })));
  let release = 0;
  every(
    () => HOUR_MS / 2,
    () => log.append(serviceApplied('web', { replicas: nodes, command: ['serve', `--release=${++release}`] })),
  );
  let submission = 0;
  // Tasks keep about half of the fleet's processors busy.
  const meanGapMs = ((TASKS_AT_MOST / 2) * MEAN_TASK_MS) / (8 * nodes);
  every(
    () => 2 * meanGapMs * random.next(),
    () => {
      const index = random.below(WORKLOADS);
      const job = { tasks: 1 + random.below(TASKS_AT_MOST), retries: 1, profile: `ci-${index % 4}` };
      const launch = { command: ['make', '-j2', `suite-${index}`], env: { CI: 'true' } };
      log.append(jobSubmitted(`suite-${index}`, { ...job, ...launch }, `suite-${index}-${++submission}`));
    },
  );

  async function* pages(): AsyncGenerator<EventRow[]> {
    while (log.count < events) {
      log.runFor(SECOND_MS);
      if (log.rows.length >= 2000) yield log.rows.splice(0);
    }
    yield log.rows.splice(0);
  }
  return { name: 'a generated log', logId: 'sim', first: 1, last: events, pages: pages() };
}
