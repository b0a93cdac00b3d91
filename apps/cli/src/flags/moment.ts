import { formatTime, InputError, parseDuration, quoteValue, time } from '@berth/contracts';

const FORMS = 'a time with its zone, such as 2026-01-31T12:00:00Z, or an age such as 10m';

/** A time must name its zone: the reader's and the cluster's may differ. */
export function momentOf(flag: string, typed: string | undefined, forms = FORMS): string | undefined {
  if (typed === undefined) return undefined;
  const agoMs = parseDuration(typed);
  if (agoMs !== undefined) return formatTime(Date.now() - agoMs);

  const written = typed.toUpperCase().replace(' ', 'T');
  if (time.safeParse(written).success) return written;
  throw new InputError({ where: { key: flag }, problem: `must be ${forms}, not ${quoteValue(typed)}` });
}

/** The same, where a bare number is a position of the log. */
export function positionOrMomentOf(flag: string, typed: string | undefined): string | undefined {
  return /^\d+$/.test(typed ?? '') ? typed : momentOf(flag, typed, `a position of the log, ${FORMS}`);
}
