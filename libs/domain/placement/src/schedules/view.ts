import { nextFiringMs, teamOf, type LogEvent, type ScheduleView } from '@berth/contracts';
import type { Touched } from '@berth/decider';
import { timeOf } from '../queries/listing';
import type { State } from '../state';
import type { Schedule } from './schedule';

function scheduleView({ spec, sinceMs, last }: Schedule): ScheduleView {
  const { name: id, owner, cron, timeZone, overlap, job } = spec;
  const status = last?.reason.code === 'overlap' ? 'skipping' : 'active';
  const nextAt = timeOf(nextFiringMs(spec, sinceMs));
  return { id, team: teamOf(spec), owner, status, cron, timeZone, overlap, template: job.template, nextAt, last };
}

/** The schedule that an event is about, if it is about one. */
export function touchSchedule(state: State, { type, data }: LogEvent, touched: Touched[]): void {
  const isOfDocument = type === 'berth.schedule.applied' || type === 'berth.schedule.deleted';
  const isOfFiring = type === 'berth.schedule.fired' || type === 'berth.schedule.skipped';
  const key = isOfDocument ? data.name : isOfFiring ? data.schedule : undefined;
  if (key === undefined) return;
  const view = (): ScheduleView | undefined => {
    const schedule = state.schedules.get(key);
    return schedule && scheduleView(schedule);
  };
  touched.push({ model: 'schedules', key, view });
}
