import { teamOf, type LogEvent, type ServiceSpec } from '@berth/contracts';
import { pow } from '@berth/decider';
import { hasOldSecret, type SecretChange } from '../../attachments/secrets';
import { reindex } from '../../fleet/indexing';
import { leaveQueue } from '../../queue/waits';
import { markDirty, wakeAt } from '../../queue/wakeups';
import { describeEnding, endingOf } from '../../runs/ending';
import { runsOf, type Run } from '../../runs/run';
import { sameJson } from '../../same-json';
import type { Moment, State } from '../../state';
import { admit, retire } from '../lifecycle';
import { workloadKey } from '../workload';
import { reviewCoverage, reviewPost } from './coverage';
import { countExit, forgetExits } from './exits';
import { list, listedRevision } from './revisions';
import { isProven, isRolling, provenAfterMsOf, serviceOf, wantedRevision, type Service } from './service';
import { advanceVacancies, fillVacancy, keepVacancy, trimVacancies } from './vacancies';
import { evolveVolumeDeleted, handOverVolumes, leaveVolume, takeVolume, useVolume } from './volumes';

/** A replica that stayed up for this many times the longest back-off starts again with the shortest. */
const FORGIVEN_AFTER_BACKOFFS = 2;
/** Above any that a document can give, so that a service with `everyNode` has its turn before all other work. */
const EVERY_NODE_PRIORITY = Number.MAX_SAFE_INTEGER + 1;

function priorityOf({ everyNode, priority }: ServiceSpec): number {
  return everyNode ? EVERY_NODE_PRIORITY : priority;
}

/** Takes note of a service whose document, or whose wanted revision, has changed. */
function readmit(state: State, service: Service, moreRuns: number, moment: Moment): void {
  admit(state, service, service.roll?.halted ? service.roll.from.template : service.spec.template, moreRuns, moment);
  reviewCoverage(state, service, moment);
  trimVacancies(state, service, moment);
  if (service.spec.rebalance) state.services.rebalancing.add(service.key);
  else state.services.rebalancing.delete(service.key);
}

export function evolveApplied(state: State, event: LogEvent<'berth.service.applied'>): void {
  const spec = event.data;
  const service = serviceOf(state, spec.name);
  if (!service) {
    readmit(state, newService(spec, event), spec.replicas, event);
    return;
  }
  if (!service.deleted && sameJson(service.spec, spec)) return;

  // A run counts for one team all its life, so a service that changes team is rolled, within the new team's quota.
  const revised = !sameJson(service.spec.template, spec.template) || service.team !== teamOf(spec);
  const moreRuns = revised ? spec.replicas : Math.max(0, spec.replicas - service.spec.replicas);
  leaveQueue(state, service, event);
  if (revised) revise(state, service, spec, event);
  if (service.team !== teamOf(spec)) {
    // Earlier revisions may name attachments and secrets that are not the new team's.
    service.revisions = service.revisions.slice(-1);
    // A team that takes a deleted service's name gets neither its data nor, after a halt, its program.
    if (service.deleted) service.roll = undefined;
    else handOverVolumes(state, service, teamOf(spec));
  }
  const provesOtherwise = service.spec.roll?.provenAfterMs !== spec.roll?.provenAfterMs;
  service.spec = spec;
  service.team = teamOf(spec);
  service.priority = priorityOf(spec);
  service.deleted = false;
  readmit(state, service, moreRuns, event);
  if (provesOtherwise) for (const run of runsOf(state, service.runs)) runStarted(state, service, run, event);
}

export function evolveRestarted(state: State, event: LogEvent<'berth.service.restarted'>): void {
  const service = serviceOf(state, event.data.name);
  if (service && !service.deleted) restart(state, service, event);
}

function restart(state: State, service: Service, moment: Moment): void {
  leaveQueue(state, service, moment);
  revise(state, service, service.spec, moment, true);
  readmit(state, service, service.spec.replicas, moment);
}

/** A service that only waited for the secret, or still runs with this very value, is not rolled. */
export function secretChanged(state: State, service: Service, change: SecretChange, moment: Moment): void {
  const { name, attachment, isNew } = change;
  if (service.deleted || !Object.values(service.spec.template.launch.secrets ?? {}).includes(name)) return;
  const present = runsOf(state, service.runs).filter(({ revision }) => revision === service.revision);
  if (isNew && present.every((run) => run.attachments?.includes(attachment))) return;
  restart(state, service, moment);
  state.services.changed.services.add(service.name);
}

export function evolveVolumeGone(state: State, event: LogEvent<'berth.volume.deleted'>): void {
  const volume = state.services.volumes.get(event.data.id);
  evolveVolumeDeleted(state, event);
  const service = volume && serviceOf(state, volume.service);
  if (!volume || service?.team !== volume.team) return;
  // Its exits may have been the volume's fault.
  const replica = service.replicas.get(volume.index);
  if (replica) Object.assign(replica, { crashes: 0, notBeforeMs: 0 });
  advanceVacancies(state, service, event);
  reviewPost(state, service, volume.node, event);
}

function newService(spec: ServiceSpec, moment: Moment): Service {
  const { name } = spec;
  const { position } = moment;
  return {
    kind: 'service',
    key: workloadKey({ workload: name }),
    name,
    team: teamOf(spec),
    priority: priorityOf(spec),
    position,
    spec,
    revision: 1,
    lastRevision: 1,
    revisions: [listedRevision(1, spec, moment)],
    otherRevisionRuns: 0,
    proven: false,
    deleted: false,
    runs: new Set(),
    replicas: new Map(),
    vacancies: new Set(),
  };
}

function revise(state: State, service: Service, spec: ServiceSpec, moment: Moment, restart?: true): void {
  const running = runsOf(state, service.runs).filter((run) => run.startedAtMs !== undefined && !run.stop);
  const rolledOut = running.every((run) => run.revision === service.revision) && (running.length > 0 || service.proven);
  const earlier = service.roll?.from;
  const from =
    rolledOut && !service.roll?.halted ? { revision: service.revision, template: service.spec.template } : earlier;

  // Going back to the version that was being replaced keeps the replicas that still run it, unless a secret has changed since.
  const isStale = (run: Run): boolean =>
    run.revision === earlier?.revision && !run.stop && hasOldSecret(state, run, spec.template.launch);
  const goesBack =
    earlier && !restart && sameJson(earlier.template, spec.template) && !runsOf(state, service.runs).some(isStale);
  service.revision = goesBack ? earlier.revision : ++service.lastRevision;
  service.otherRevisionRuns = runsOf(state, service.runs).filter((run) => run.revision !== service.revision).length;
  const floor = new Set(running.map(({ index }) => index)).size;
  service.roll = from && { from, floor, failures: 0 };
  service.proven = false;
  for (const listed of service.revisions) listed.worked ||= listed.revision === from?.revision;
  list(service, { ...listedRevision(service.revision, spec, moment), restart });
  forgetExits(state, service);
  endBackoffs(state, service, moment);
}

function endBackoffs(state: State, service: Service, moment: Moment): void {
  for (const replica of service.replicas.values()) Object.assign(replica, { crashes: 0, notBeforeMs: 0 });
  advanceVacancies(state, service, moment);
}

export function evolveDeleted(state: State, event: LogEvent<'berth.service.deleted'>): void {
  const service = serviceOf(state, event.data.name);
  if (!service) return;
  service.deleted = true;
  reviewCoverage(state, service, event);
  state.services.rebalancing.delete(service.key);
  trimVacancies(state, service, event);
  markDirty(state, service.key, event);
}

export function evolveRemoved(state: State, event: LogEvent<'berth.service.removed'>): void {
  const service = serviceOf(state, event.data.workload);
  if (!service?.deleted || service.runs.size > 0) return;
  forgetExits(state, service);
  retire(state, service, 0, event);
}

export function evolveHalted(state: State, event: LogEvent<'berth.service.halted'>): void {
  const service = serviceOf(state, event.data.workload);
  if (!service?.roll || service.revision !== event.data.revision) return;
  service.roll.halted = event.data.reason;
  leaveQueue(state, service, event);
  endBackoffs(state, service, event);
  readmit(state, service, 0, event);
}

export function runAssigned(state: State, service: Service, run: Run, moment: Moment): void {
  const { index, attempt } = run;
  if (run.revision !== service.revision) service.otherRevisionRuns += 1;
  fillVacancy(state, service, run, moment);
  service.replicas.set(index, {
    crashes: service.replicas.get(index)?.crashes ?? 0,
    attempts: attempt,
    notBeforeMs: 0,
  });
  takeVolume(state, service, run, moment);
  reviewPost(state, service, run.node, moment);
}

/** Gives the service a turn when the run counts as proven. Before that, a start leads to no other start or stop. */
export function runStarted(state: State, service: Service, run: Run, moment: Moment): void {
  const { key, waiting } = service;
  const { id, startedAtMs } = run;
  if (startedAtMs === undefined) return;
  if (run.volume !== undefined) useVolume(state, run);
  const node = state.nodes.get(run.node);
  // A healthy replica has no outcome, so as a node's trial it would keep all other work off for ever.
  if (node?.trial === id) {
    node.trial = undefined;
    reindex(state, node, moment);
  }
  if (waiting) markDirty(state, key, moment);
  wakeAt(state, { on: 'workload', key }, id, startedAtMs + provenAfterMsOf(state, service), moment);
}

export function runReinstated(state: State, service: Service, run: Run, moment: Moment): void {
  if (run.revision !== service.revision) service.otherRevisionRuns += 1;
  takeVolume(state, service, run, moment);
  reviewPost(state, service, run.node, moment);
  runStarted(state, service, run, moment);
}

export function runEnded(state: State, service: Service, run: Run, moment: Moment): void {
  const current = run.revision === service.revision;
  if (!current) service.otherRevisionRuns -= 1;
  service.proven ||= current && isProven(state, service, run, moment.timeMs);
  leaveVolume(state, run);
  reviewPost(state, service, run.node, moment);
  if (run.lost?.reason.code === 'nodeLost') return;
  const ending = endingOf(run);
  // A replica that is told to stop may exit by itself meanwhile, which is no failure.
  if (ending !== 'withdrawn' && !(ending === 'succeeded' && run.stop)) {
    if (current && run.outcome?.result !== 'lost') chargeRoll(state, service, run, moment);
    backOff(state, service, run, moment);
    countExit(state, service, run, moment);
  }
  keepVacancy(state, service, run, moment);
}

function chargeRoll(state: State, service: Service, run: Run, moment: Moment): void {
  const { roll } = service;
  if (!roll || roll.from.revision === run.revision || !isRolling(state, service, moment.timeMs)) return;
  roll.failures += 1;
  roll.lastFailure = `${run.id} ${describeEnding(run)}`;
}

function backOff(state: State, service: Service, run: Run, moment: Moment): void {
  const replica = service.replicas.get(run.index);
  if (!replica || run.revision !== wantedRevision(service).revision) return;
  const { restartBackoffMs, maxRestartBackoffMs } = state.policy.placement;
  const upMs = moment.timeMs - (run.startedAtMs ?? moment.timeMs);
  replica.crashes = upMs >= FORGIVEN_AFTER_BACKOFFS * maxRestartBackoffMs ? 1 : replica.crashes + 1;
  replica.notBeforeMs = moment.timeMs + Math.min(restartBackoffMs * pow(2, replica.crashes - 1), maxRestartBackoffMs);
  wakeAt(state, { on: 'workload', key: service.key }, String(run.index), replica.notBeforeMs, moment);
}
