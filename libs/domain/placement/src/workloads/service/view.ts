import { familyNameOf, formatTime, teamOf, type LogEvent, type ServiceView, type VolumeView } from '@berth/contracts';
import type { Touched } from '@berth/decider';
import { runsOf, type Run } from '../../runs/run';
import type { State } from '../../state';
import type { WorkloadRef } from '../workload';
import { exitsReason, keepsExiting } from './exits';
import { provenAfterMsOf, replicasOf, serviceOf, stopsFirst, type Service } from './service';
import type { Volume } from './state';

function serviceStatus(state: State, service: Service, runs: readonly Run[], running: number): ServiceView['status'] {
  if (service.deleted) return 'deleting';
  if (service.roll?.halted) return 'halted';
  if (runs.some(({ revision, stop }) => revision !== service.revision && (!stop || stopsFirst(service))))
    return 'rolling';
  if (service.waiting) return 'waiting';
  if (keepsExiting(state, service)) return 'restarting';
  if (running >= replicasOf(service)) return 'running';
  return [...service.replicas.values()].some(({ notBeforeMs }) => notBeforeMs > 0) ? 'restarting' : 'starting';
}

function revisionsOf(service: Service, running: readonly Run[]): NonNullable<ServiceView['revisions']> {
  return service.revisions.map(({ revision, template, appliedAtMs, owner, restart, worked }) => {
    const own = running.reduce((sum, run) => sum + Number(run.revision === revision), 0);
    const isPresent = revision === service.revision;
    return {
      revision,
      appliedAt: formatTime(appliedAtMs),
      owner,
      restart,
      running: own,
      worked: worked || (isPresent && own > 0 && own === running.length && !service.roll?.halted),
      template: isPresent ? undefined : template,
    };
  });
}

function serviceView(state: State, service: Service): ServiceView {
  const { name: id, revision, spec, exits } = service;
  const runs = runsOf(state, service.runs);
  const running = runs.filter(({ stop, startedAtMs }) => !stop && startedAtMs !== undefined);
  const lastStartMs = running.reduce((latest, { startedAtMs = 0 }) => Math.max(latest, startedAtMs), 0);
  const replicas = replicasOf(service);
  const revisions = revisionsOf(service, running);
  return {
    id,
    team: teamOf(spec),
    owner: spec.owner,
    family: familyNameOf(spec),
    status: serviceStatus(state, service, runs, running.length),
    replicas,
    running: running.length,
    revision,
    priority: spec.priority,
    template: spec.template,
    reason: service.roll?.halted ?? service.waiting?.reason ?? exitsReason(state, service, running.length < replicas),
    waitReason: service.roll?.halted && service.waiting?.reason,
    everyNode: spec.everyNode,
    update: spec.update,
    roll: spec.roll,
    rebalance: spec.rebalance,
    revisions,
    upToDate: revisions.at(-1)?.running,
    stopping: runs.filter(({ stop }) => stop).length,
    provenAt: running.length > 0 ? formatTime(lastStartMs + provenAfterMsOf(state, service)) : undefined,
    restarts: exits?.count ?? 0,
    lastExit: exits && { at: formatTime(exits.last.atMs), runId: exits.last.runId, message: exits.last.ending },
  };
}

function volumeView({ id, service, index, team, node, runId, createdAtMs }: Volume): VolumeView {
  const status = runId === undefined ? 'kept' : 'used';
  return { id, status, workload: service, index, team, node, runId, createdAt: formatTime(createdAtMs) };
}

export function touchService(state: State, { workload: name }: WorkloadRef, touched: Touched[]): void {
  const view = (): ServiceView | undefined => {
    const service = serviceOf(state, name);
    return service && serviceView(state, service);
  };
  touched.push({ model: 'services', key: name, view });
}

export function touchChanged(state: State, touched: Touched[]): void {
  const { changed, volumes } = state.services;
  if (changed.services.size + changed.volumes.size === 0) return;
  for (const workload of changed.services) touchService(state, { workload }, touched);
  for (const key of changed.volumes) {
    const view = (): VolumeView | undefined => {
      const volume = volumes.get(key);
      return volume && volumeView(volume);
    };
    touched.push({ model: 'volumes', key, view });
  }
}

export function serviceChangedBy({ type, data }: LogEvent): WorkloadRef | undefined {
  if (type === 'berth.service.applied' || type === 'berth.service.restarted' || type === 'berth.service.deleted')
    return { workload: data.name };
  return type === 'berth.service.halted' || type === 'berth.service.removed' ? data : undefined;
}
