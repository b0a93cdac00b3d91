import { changePolicy, isReport, type EventType, type LogEvent } from '@berth/contracts';
import { noteChange, takeDue } from '@berth/decider';
import { noteProspects, noteWorkload } from './attention';
import { evolveCopies } from './copies/evolve';
import { evolveFamiliarity } from './familiarity';
import { indexLabels, reindex } from './indexing';
import { evolveJobDeleted, evolveJobFinished, evolveSubmitted } from './jobs';
import { evolveHeard, evolveLiveness, evolveSilent } from './liveness';
import { evolveDrained, evolveMaintenance } from './maintenance';
import { evolveOverride, evolveReputation, evolveTelemetry, forgetNode } from './nodes';
import { evolvePause } from './pauses';
import { evolveProfileApplied, evolveProfileDeleted, evolveProfileResized } from './profiles';
import { evolveDequeued, evolveReserved, evolveWaiting, watchWait } from './queue';
import { evolveResizeApplied, evolveResized } from './resizing';
import { evolveAhead, evolveIdentified } from './restore';
import {
  evolveAssigned,
  evolveFinished,
  evolveLost,
  evolveReinstated,
  evolveStarted,
  evolveUnassigned,
  forgetRun,
} from './runs';
import {
  evolveHalted,
  evolveServiceApplied,
  evolveServiceDeleted,
  evolveServiceRemoved,
  watchProofs,
} from './services';
import type { State } from './state';
import { evolveSized } from './tight';

type Slice<Type extends EventType> = (state: State, event: LogEvent<Type>) => void;

const slices: { [Type in EventType]?: Slice<Type> } = {
  'berth.log.identified': evolveIdentified,
  'berth.policy.applied': evolvePolicy,

  'berth.node.telemetry': evolveTelemetry,
  'berth.node.silent': evolveSilent,
  'berth.node.heard': (state, event) => evolveHeard(state, event.data.node, event),
  'berth.node.ahead': evolveAhead,
  'berth.node.suspected': evolveLiveness,
  'berth.node.lost': evolveLiveness,
  'berth.node.recovered': evolveLiveness,
  'berth.node.cordoned': evolveMaintenance,
  'berth.node.uncordoned': evolveMaintenance,
  'berth.node.drain-requested': evolveMaintenance,
  'berth.node.drained': evolveDrained,
  'berth.node.overridden': evolveOverride,
  'berth.reputation.changed': evolveReputation,

  'berth.profile.applied': evolveProfileApplied,
  'berth.profile.resized': evolveProfileResized,
  'berth.profile.deleted': evolveProfileDeleted,

  'berth.service.applied': evolveServiceApplied,
  'berth.service.halted': evolveHalted,
  'berth.service.deleted': evolveServiceDeleted,
  'berth.service.removed': evolveServiceRemoved,
  'berth.job.submitted': evolveSubmitted,
  'berth.job.sized': evolveSized,
  'berth.job.deleted': evolveJobDeleted,
  'berth.job.finished': evolveJobFinished,
  'berth.workload.waiting': evolveWaiting,
  'berth.workload.reserved': evolveReserved,
  'berth.workload.dequeued': evolveDequeued,

  'berth.run.assigned': evolveAssigned,
  'berth.run.started': evolveStarted,
  'berth.run.resized': evolveResized,
  'berth.run.resize-applied': evolveResizeApplied,
  'berth.run.unassigned': evolveUnassigned,
  'berth.run.lost': evolveLost,
  'berth.run.reinstated': evolveReinstated,
  'berth.run.finished': (state, event) => {
    evolveFamiliarity(state, event);
    evolveFinished(state, event);
    evolvePause(state, event);
  },
};

export function evolve(state: State, event: LogEvent): void {
  expire(state, event.timeMs);
  (slices[event.type] as Slice<EventType> | undefined)?.(state, event);
  if (isReport(event)) evolveHeard(state, event.node, event);
  evolveCopies(state, event);
}

function expire(state: State, timeMs: number): void {
  const { nodes, runs, workloads, vacancies, pauses } = state.expiries;
  for (const key of takeDue(vacancies, timeMs)) state.vacancies.delete(key);
  for (const id of takeDue(pauses, timeMs)) state.pauses.delete(id);
  for (const id of takeDue(runs, timeMs)) forgetRun(state, id);
  for (const key of takeDue(workloads, timeMs)) state.workloads.delete(key);
  for (const id of takeDue(nodes, timeMs)) forgetNode(state, id);
}

/** A setting may bear on anything, so this is the one event after which everything is looked at. */
function evolvePolicy(state: State, event: LogEvent<'berth.policy.applied'>): void {
  state.policy = changePolicy(state.policy, event.data);
  for (const rule of state.policy.placement.rules) indexLabels(state, rule.nodeLabels, event);
  for (const node of state.nodes.values()) reindex(state, node, event);
  for (const id of state.silence.nodes) noteChange(state.agendas.nodes, id, event);
  for (const workload of state.workloads.values()) {
    noteWorkload(state, workload.key, event);
    watchWait(state, workload, event);
    if (workload.kind === 'service') watchProofs(state, workload, event);
  }
  noteProspects(state, event);
}
