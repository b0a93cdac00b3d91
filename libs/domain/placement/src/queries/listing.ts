import { DAY_MS, formatTime } from '@berth/contracts';

/** How long the lists show finished work. The log keeps it for ever. */
export const LISTED_MS = 7 * DAY_MS;

export function timeOf(timeMs: number | undefined): string | undefined {
  return timeMs === undefined ? undefined : formatTime(timeMs);
}
