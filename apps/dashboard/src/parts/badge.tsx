import type { ReactNode } from 'react';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'plain';

const STATUSES: Record<Exclude<Tone, 'plain'>, string[]> = {
  good: ['ready', 'succeeded', 'trusted', 'chosen', 'auto'],
  busy: ['running', 'assigned', 'starting', 'rolling', 'advise', 'advice'],
  warn: [
    'suspect',
    'ahead',
    'returning',
    'unfit',
    'cordoned',
    'draining',
    'probation',
    'waiting',
    'restarting',
    'stopping',
    'refused',
    'lowScore',
  ],
  bad: ['lost', 'quarantined', 'halted', 'failed', 'timedOut', 'rejected', 'neverStarted', 'outage'],
};

export function toneOf(status: string): Tone {
  const tones = Object.keys(STATUSES) as (keyof typeof STATUSES)[];
  return tones.find((tone) => STATUSES[tone].includes(status)) ?? 'plain';
}

/** `timedOut` is `timed out`, and `noSuchGpu` is `no such GPU`. */
export function spaced(name: string): string {
  return name.replace(
    /(?<=[a-z])[A-Z][a-z]*/g,
    (word) => ` ${/^[CG]pu$/.test(word) ? word.toUpperCase() : word.toLowerCase()}`,
  );
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A status in words, which its colour only repeats. */
export function Badge({ status, tone = toneOf(status) }: { status: string; tone?: Tone }): ReactNode {
  return <span className={`badge ${tone}`}>{spaced(status)}</span>;
}
