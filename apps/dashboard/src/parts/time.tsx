import { SECOND_MS } from '@berth/contracts';
import { useEffect, useState, type ReactNode } from 'react';

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });
const zoned = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long', hourCycle: 'h23' });
const day = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** The reader's, such as `Europe/Berlin`. */
export const zoneName = clock.resolvedOptions().timeZone;

/** In the reader's zone, with the date unless that is today. */
export function localTime(at: string | number): string {
  const date = new Date(at);
  return (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
}

/** On an axis, midnight names the day. */
export function tickLabel(timeMs: number): string {
  return (new Date(timeMs).setHours(0, 0, 0, 0) === timeMs ? day : clock).format(timeMs);
}

/** `inFull` gives the date and the zone, for a moment that people pass on to each other. */
export function Time({ at, inFull }: { at: string | undefined; inFull?: boolean }): ReactNode {
  return at === undefined ? undefined : (
    <time dateTime={at} title={at}>
      {inFull ? zoned.format(new Date(at)) : localTime(at)}
    </time>
  );
}

/** The two ends of a timeline, for the head of its column. */
export function TimeAxis({ extent: [fromMs, toMs] }: { extent: [fromMs: number, toMs: number] }): ReactNode {
  return (
    <span className="axis">
      <span>{localTime(fromMs)}</span> <span>{localTime(toMs)}</span>
    </span>
  );
}

/** The time, once a second. */
export function useNow(): number {
  const [nowMs, setNowMs] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNowMs(Date.now()), SECOND_MS);
    return () => clearInterval(timer);
  }, []);
  return nowMs;
}
