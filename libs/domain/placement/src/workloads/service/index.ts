import { runsOf } from '../../runs/run';
import type { Kind } from '../kind';
import { demandOf, specOf } from './demand';
import {
  evolveApplied,
  evolveDeleted,
  evolveHalted,
  evolveRemoved,
  runAssigned,
  runEnded,
  runReinstated,
  runStarted,
} from './evolve';
import { fallbackOf, serviceOf, type Service } from './service';
import { serviceChangedBy, touchService } from './view';

/** A service keeps a number of replicas running, and rolls them to each new revision. */
export const serviceKind: Kind<Service> = {
  lasting: true,

  evolvers: {
    'berth.service.applied': evolveApplied,
    'berth.service.halted': evolveHalted,
    'berth.service.deleted': evolveDeleted,
    'berth.service.removed': evolveRemoved,
  },
  runAssigned,
  runStarted,
  runEnded,
  runReinstated,
  policyChanged: (state, service, moment) => {
    for (const run of runsOf(state, service.runs)) runStarted(state, service, run, moment);
  },

  demand: demandOf,
  specOf,
  runsLacking: ({ spec, runs }) => Math.max(1, spec.replicas - runs.size),
  missingIndexesOf: (state, { spec, runs }) => {
    const served = new Set(runsOf(state, runs).flatMap(({ stop, index }) => (stop ? [] : index)));
    return { has: (index) => !served.has(index) && served.size < spec.replicas, fill: (index) => served.add(index) };
  },
  // A roll may make its own room, and a halted one starts its runs from another template.
  queuesAlone: ({ roll, otherRevisionRuns }) => otherRevisionRuns > 0 || roll?.halted !== undefined,

  named: (state, name) => [serviceOf(state, name) ?? []].flat(),
  fallbackOf,
  whyHalted: ({ roll }) => roll?.halted,
  changedBy: serviceChangedBy,
  touch: touchService,
};
