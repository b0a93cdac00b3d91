import {
  limits,
  type JobView,
  type Page,
  type Pipeline,
  type ReservationView,
  type RunView,
  type ScheduleView,
} from '@berth/contracts';
import { useLive, type Reading } from './live';
import { get } from './request';

const LISTED_JOBS = 200;
const LISTED_LATEST = 50;

export interface Queue {
  /** Those of which some task waits, among the oldest. */
  jobs: JobView[];
  hasMoreJobs: boolean;
  /** How many jobs and services wait in all. */
  waiting: number;
  /** The standing ones first, and the latest of each kind first. */
  reservations: ReservationView[];
  hasMoreReservations: boolean;
  preempted: Page<RunView>;
  pipelines: Pipeline[];
  schedules: Page<ScheduleView>;
}

async function readQueue(team: string | undefined, signal: AbortSignal): Promise<Queue> {
  const latest = { team, order: 'newest', limit: LISTED_LATEST } as const;
  const [waiting, running, teams, standing, ended, preempted, pipelines, schedules] = await Promise.all([
    get('/v1/jobs', { query: { team, status: 'pending,waiting', limit: LISTED_JOBS } }, signal),
    get('/v1/jobs', { query: { team, status: 'running', limit: LISTED_JOBS } }, signal),
    get('/v1/teams', { query: { status: 'waiting', limit: limits.pageItems } }, signal),
    get('/v1/reservations', { query: { ...latest, status: 'standing' } }, signal),
    get('/v1/reservations', { query: { ...latest, status: 'ended' } }, signal),
    get('/v1/runs', { query: { ...latest, only: 'preempted' } }, signal),
    get('/v1/pipelines', { query: { team } }, signal),
    get('/v1/schedules', { query: { team } }, signal),
  ]);
  // The two lists are read at different moments, so a job may be in both.
  const jobs = new Map([...waiting.items, ...running.items.filter(({ reason }) => reason)].map((job) => [job.id, job]));
  const reservations = new Map([...standing.items, ...ended.items].map((each) => [each.id, each]));
  return {
    jobs: [...jobs.values()],
    hasMoreJobs: waiting.next !== undefined || running.next !== undefined,
    waiting: teams.items.reduce((sum, each) => sum + ((team ?? each.id) === each.id ? each.waiting : 0), 0),
    reservations: [...reservations.values()],
    hasMoreReservations: standing.next !== undefined || ended.next !== undefined,
    preempted,
    pipelines: pipelines.items,
    schedules,
  };
}

/** Of one team, or of all that the caller may see. */
export function useQueue(team: string | undefined): Reading<Queue> {
  return useLive(['queue', team], ({ signal }) => readQueue(team, signal));
}
