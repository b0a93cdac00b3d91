import { count, type NodeView, type ProfileView, type ReputationView } from '@berth/contracts';
import type { Fleet } from '../../api/fleet';
import { addresses } from '../../parts/links';

/** In order of urgency. */
const STATUSES = [
  'lost',
  'ahead',
  'quarantined',
  'unfit',
  'halted',
  'suspect',
  'restarting',
  'waiting',
  'returning',
  'lowScore',
  'probation',
  'draining',
  'advice',
] as const;
export type ConcernStatus = (typeof STATUSES)[number];

export interface Concern {
  status: ConcernStatus;
  name: string;
  address: string;
  why: string;
}

function whyLow({ parts: { failure, thermalSpike, slowness, outages } }: ReputationView): string {
  const costs = { 'failed runs': failure, overheating: thermalSpike, 'slow runs': slowness, outages };
  const [cause] = Object.entries(costs).reduce((worst, cost) => (cost[1] < worst[1] ? cost : worst));
  return `Its reputation has fallen below zero, mostly through ${cause}.`;
}

function troubleOf({ status, runs, reputation, reason }: NodeView): [ConcernStatus, string] | undefined {
  switch (status) {
    case 'lost':
      return [status, 'It has been silent for so long that Berth gave up on its runs.'];
    case 'suspect':
      return [status, 'It has gone silent, and gets no new work.'];
    case 'ahead':
    case 'unfit':
      return [status, reason?.message ?? ''];
    case 'returning':
      return [status, 'It was lost, and takes no work until its stray runs have stopped.'];
    case 'draining':
      return [status, `It still has ${count(runs, 'run')}.`];
    default:
      if (!reputation) return undefined;
      if (reputation.status !== 'trusted') return [reputation.status, reputation.reason?.message ?? ''];
      return reputation.score < 0 ? ['lowScore', whyLow(reputation)] : undefined;
  }
}

function nodeConcern(node: NodeView): Concern[] {
  const trouble = troubleOf(node);
  return trouble ? [{ status: trouble[0], name: node.id, address: addresses.node(node.id), why: trouble[1] }] : [];
}

function profileConcern({ id, advice }: ProfileView): Concern[] {
  return advice ? [{ status: 'advice', name: id, address: addresses.profile(id), why: advice.reason.message }] : [];
}

/** What someone should look at, in groups of one status, the most urgent first. */
export function concernsOf({ nodes, services, jobs, profiles }: Fleet): Concern[][] {
  const concerns: Concern[] = [
    ...nodes.flatMap(nodeConcern),
    ...services.map(({ id, status, running, replicas, reason }) => ({
      status: status as ConcernStatus,
      name: id,
      address: addresses.workload(id),
      why: reason?.message ?? `Its runs keep ending: ${running} of ${count(replicas, 'replica')} up.`,
    })),
    // A job that works through its tasks needs nobody.
    ...jobs
      .filter(({ status }) => status === 'waiting')
      .map(({ id, name, reason }): Concern => {
        return {
          status: 'waiting',
          name: id,
          address: addresses.workload(name, { job: id }),
          why: reason?.message ?? '',
        };
      }),
    ...profiles.flatMap(profileConcern),
  ];
  return STATUSES.map((status) => concerns.filter((concern) => concern.status === status)).filter(
    ({ length }) => length > 0,
  );
}
