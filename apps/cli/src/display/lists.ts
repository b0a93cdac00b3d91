import {
  count,
  DEFAULT_TEAM,
  describeQuota,
  describeRequest,
  describeService,
  describeSize,
  describeSized,
  formatBytes,
  formatDuration,
  formatMillis,
  SECOND_MS,
  statesOf,
  teamOf,
  type ListName,
  type NodeView,
  type Ownership,
  type TokenView,
  type Views,
} from '@berth/contracts';
import { table, type Columns } from './table';
import { toSecond } from './time';

const BLOCKERS_NAMED = 5;

function describeStart(inMs: number): string {
  return inMs < SECOND_MS ? 'soon' : `in ${formatDuration(inMs)}`;
}

function columnsAt(nowMs: number, hasTeams: boolean): { [Name in ListName]: Columns<Views[Name]> } {
  const age = (time?: string): string | undefined =>
    time && formatDuration(Math.max(SECOND_MS, nowMs - Date.parse(time)));
  const took = (from?: string, to?: string): string | undefined =>
    from && to && formatDuration(Math.max(0, Date.parse(to) - Date.parse(from)));
  const whose: Columns<Ownership> = hasTeams ? { TEAM: teamOf, OWNER: ({ owner }) => owner } : {};

  return {
    nodes: {
      NODE: ({ id }) => id,
      STATUS: ({ status }) => status,
      RUNS: ({ runs }) => runs,
      CPU: ({ booked, capacity }) => `${formatMillis(booked.cpuMillis)}/${formatMillis(capacity.cpuMillis)}`,
      MEMORY: ({ booked, capacity }) => `${shortBytes(booked.memoryBytes)}/${shortBytes(capacity.memoryBytes)}`,
      GPUS: bookedGpus,
      REPUTATION: ({ reputation }) => reputation?.score.toFixed(2),
      RUNTIMES: ({ runtimes }) => runtimes.join(','),
      NOTES: (node) => nodeNotes(node).join('; '),
    },
    services: {
      SERVICE: ({ id }) => id,
      ...whose,
      STATUS: ({ status }) => status,
      RUNNING: ({ running, replicas }) => `${running}/${replicas}`,
      REVISION: ({ revision }) => revision,
      RESTARTS: ({ restarts }) => restarts || undefined,
      SIZE: ({ template }) => describeRequest(template),
      FAMILY: ({ family }) => family,
      REASON: describeService,
    },
    jobs: {
      JOB: ({ id }) => id,
      ...whose,
      STATUS: ({ status }) => status,
      SUCCEEDED: ({ succeeded, tasks }) => `${succeeded}/${tasks}`,
      RUNNING: ({ running }) => running,
      FAILED: ({ failed }) => failed,
      COPIES: ({ copies }) => copies && describeCopies(copies),
      AGE: ({ submittedAt }) => age(submittedAt),
      NUMBER: ({ number }) => number,
      AHEAD: ({ ahead }) => ahead,
      STARTS: ({ expectedStartAt }) => expectedStartAt && describeStart(Date.parse(expectedStartAt) - nowMs),
      FAMILY: ({ family }) => family,
      REASON: ({ reason }) => reason?.message,
    },
    runs: {
      RUN: ({ id }) => id,
      WORKLOAD: ({ workload }) => workload,
      ...whose,
      NODE: ({ node }) => node,
      STATUS: ({ status }) => status,
      PORT: ({ port }) => port,
      EXIT: ({ exitCode }) => exitCode,
      PEAK: ({ memoryPeakBytes }) => (memoryPeakBytes === undefined ? undefined : shortBytes(memoryPeakBytes)),
      TOOK: ({ startedAt, finishedAt }) => took(startedAt, finishedAt),
      AGE: ({ assignedAt, startedAt }) => age(assignedAt ?? startedAt),
      INDEX: ({ index }) => index,
      FAMILY: ({ family }) => family,
      REVISION: ({ revision }) => revision,
      REASON: ({ reason, message }) => reason?.message ?? message,
    },
    schedules: {
      SCHEDULE: ({ id }) => id,
      ...whose,
      CRON: ({ cron }) => cron,
      ZONE: ({ timeZone }) => timeZone,
      OVERLAP: ({ overlap }) => overlap,
      NEXT: ({ nextAt }) => nextAt?.replace('.000Z', 'Z'),
      LAST: ({ last }) => last?.job ?? last?.reason.message,
    },
    volumes: {
      VOLUME: ({ id }) => id,
      SERVICE: ({ workload }) => workload,
      INDEX: ({ index }) => index,
      ...whose,
      NODE: ({ node }) => node,
      STATUS: ({ status }) => status,
      RUN: ({ runId }) => runId,
      AGE: ({ createdAt }) => age(createdAt),
    },
    teams: {
      TEAM: ({ id }) => id,
      SHARE: ({ share }) => share,
      BOOKED: ({ booked, status }) =>
        status === 'idle' ? undefined : describeQuota({ ...booked, gpuMillis: booked.gpuMillis || undefined }),
      QUOTA: ({ quota }) => quota && describeQuota(quota),
      HOLDS: ({ holds }) => `${Math.round(100 * holds)}%`,
      LATELY: ({ usedLately }) => `${Math.round(100 * usedLately)}%`,
      STANDING: ({ standing }) => standing.toFixed(3),
      WAITING: ({ waiting }) => waiting,
    },
    profiles: {
      PROFILE: ({ id }) => id,
      ...whose,
      SIZING: ({ status, sizing }) => (sizing.policy === 'tight' ? `${status}, tight` : status),
      CPU: ({ cpuMillis }) => formatMillis(cpuMillis),
      MEMORY: ({ memoryBytes }) => formatBytes(memoryBytes),
      SLOTS: ({ slots }) => slots,
      SIZED: ({ sized, status }) => sized && describeSized(sized, status === 'auto'),
      ADVICE: ({ advice }) => advice && `${describeSize(advice)}: ${advice.reason.message}`,
    },
  };
}

/** `3 (1 won, 12s)`: how many extra runs, how many gave a result, and how long they held room. */
function describeCopies({ started, won, runTimeMs }: NonNullable<Views['jobs']['copies']>): string {
  return started === 0 ? '0' : `${started} (${won} won, ${formatDuration(runTimeMs)})`;
}

function shortBytes(bytes: number): string {
  return bytes === 0 ? '0' : formatBytes(bytes);
}

function bookedGpus({ booked, capacity: { gpus } }: NodeView): string | undefined {
  if (!gpus?.length) return undefined;
  return `${booked.gpus.reduce((sum, { millis }) => sum + millis, 0) / 1000}/${gpus.length}`;
}

/** `2 runs: web-a1-4, build-a1-9` */
export function describeBlockers({ runs, blockedBy = [] }: NodeView): string {
  const named = blockedBy.slice(0, BLOCKERS_NAMED);
  // Runs that were given up with a lost node are booked no more, yet hold up its drain.
  const total = Math.max(runs, blockedBy.length);
  return `${count(total, 'run')}: ${named.join(', ')}${total > named.length ? ', …' : ''}`;
}

function nodeNotes(node: NodeView): string[] {
  const overrides = node.overrides.map(({ override, workload, until }) =>
    [override, workload && `for ${workload}`, until && `until ${until}`].filter(Boolean).join(' '),
  );
  return [
    ...statesOf(node).slice(1),
    ...(node.silentSince ? [`silent since ${node.silentSince}`] : []),
    ...(node.lostRuns ? [`${count(node.lostRuns, 'run')} lost`] : []),
    ...(node.reason ? [node.reason.message] : []),
    ...(node.blockedBy?.length ? [`waits for ${describeBlockers(node)}`] : []),
    ...(node.reputation?.status === 'probation' ? ['on probation'] : []),
    ...(node.reputation?.reason?.code === 'quarantineFull' ? ['failing, and the quarantine is full'] : []),
    ...overrides,
  ];
}

export function listTable<Name extends ListName>(list: Name, items: Views[Name][], nowMs: number): string[] {
  const hasTeams = items.some((item) => 'team' in item && teamOf(item) !== DEFAULT_TEAM);
  return table(columnsAt(nowMs, hasTeams)[list], items);
}

export function tokenTable(tokens: TokenView[]): string[] {
  return table<TokenView>(
    {
      NAME: ({ name }) => name,
      ROLE: ({ role }) => role,
      TEAM: ({ team }) => team,
      ...(tokens.some(({ user }) => user) && { USER: ({ user }) => user }),
      STATUS: ({ status }) => status,
      BY: ({ createdBy }) => createdBy,
      CREATED: ({ createdAt }) => createdAt && toSecond(createdAt),
      EXPIRES: ({ expiresAt }) => (expiresAt ? toSecond(expiresAt) : 'never'),
    },
    tokens,
  );
}
