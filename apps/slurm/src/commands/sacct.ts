import { Api } from '../api';
import { readOptions, type Options } from '../flags/options';
import { accountFields, LONG_FORMAT, type Entry } from '../jobs/account-fields';
import { eligibleMsOf, endMsOf, hasEnded, numberOf, startMsOf } from '../jobs/facts';
import { matching, usersOf } from '../jobs/filter';
import { findRows } from '../jobs/load';
import type { Row } from '../jobs/rows';
import { parseState, type State } from '../jobs/states';
import { chooseFields, reportFlags, reportLines } from '../tables/report';
import { Failure, failure, print, signed } from '../terminal';
import { currentUser } from '../user';
import { parseJobRefs, type JobRef } from '../values/job-id';
import { parseMomentMs } from '../values/time';

const flags = {
  usage: 'sacct [OPTIONS]',
  // prettier-ignore
  honoured: {
    ...reportFlags, accounts: 'A=', allocations: 'X', allusers: 'a', brief: 'b', clusters: 'M=', endtime: 'E=',
    format: 'o=', helpformat: 'e', jobs: 'j=', long: 'l', name: '=', noconvert: '', nodelist: 'N=', partition: 'r=',
    qos: 'q=', starttime: 'S=', state: 's=', units: '=', user: 'u=', wckeys: 'W=',
  },
  implied: { allclusters: 'L', local: '', federation: '', completion: 'c', verbose: 'v' },
  ignored: { duplicates: 'D', truncate: 'T' },
  // prettier-ignore
  refused: {
    associations: 'x=', 'batch-script': 'B', constraints: 'C=', 'env-vars': '', file: 'f=', group: 'g=', json: '',
    ncpus: 'I=', nnodes: 'i=', reason: 'R=', 'timelimit-min': 'k=', 'timelimit-max': 'K=', yaml: '',
  },
  aliases: { fields: 'format', uid: 'user', cluster: 'clusters' },
} as const;
type AccountOptions = Options<keyof typeof flags.honoured>;

const FORMATS = {
  usual: 'JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode',
  brief: 'JobID,State,ExitCode',
  long: LONG_FORMAT,
};

interface Window {
  sinceMs: number;
  /** Without an end, the clocks of this machine and the cluster need not agree. */
  untilMs: number;
}

function windowOf(options: AccountOptions, hasIds: boolean, nowMs: number): Window {
  const [sinceMs, untilMs] = (['starttime', 'endtime'] as const).map((name) => {
    const text = options.get(name);
    const timeMs = text === undefined ? undefined : parseMomentMs(text, nowMs);
    if (text !== undefined && timeMs === undefined) throw new Failure(`Invalid time specification: ${text}`);
    return timeMs === nowMs && name === 'endtime' ? Infinity : timeMs;
  });
  if (hasIds) return { sinceMs: sinceMs ?? 0, untilMs: untilMs ?? Infinity };
  // A state is asked about one moment, unless both ends are given.
  if (options.has('state')) return { sinceMs: sinceMs ?? nowMs, untilMs: untilMs ?? sinceMs ?? Infinity };
  return { sinceMs: sinceMs ?? new Date(nowMs).setHours(0, 0, 0, 0), untilMs: untilMs ?? Infinity };
}

/** Whether it was in a state, or else in any, at some time in the window. */
function wasIn(row: Row, state: State | undefined, { sinceMs, untilMs }: Window): boolean {
  const [startMs, endMs = Infinity] = [startMsOf(row), endMsOf(row)];
  const overlaps = (fromMs: number | undefined, toMs: number): boolean =>
    fromMs !== undefined && fromMs <= untilMs && toMs >= Math.floor(sinceMs / 1000) * 1000;
  if (state === undefined) return overlaps(eligibleMsOf(row), endMs);
  if (state === 'PENDING') return overlaps(eligibleMsOf(row), startMs ?? (hasEnded(row) ? -1 : Infinity));
  if (state === 'RUNNING') return row.run !== undefined && overlaps(startMs, endMs);
  return hasEnded(row) && row.state === state && overlaps(endMsOf(row) ?? sinceMs, endMs);
}

/** A job's line and that of its step, or whichever of them was asked for. */
function entriesOf(row: Row, refs: JobRef[] | undefined, withSteps: boolean): Entry[] {
  const step = row.run && { ...row, step: row.notes.interactive ? '0' : 'batch' };
  const steps = refs?.filter(({ number }) => number === numberOf(row)).map((ref) => ref.step) ?? [undefined];
  if (steps.includes(undefined)) return step && withSteps ? [row, step] : [row];
  return step && steps.includes(step.step) ? [step] : [];
}

function fieldNamesOf(options: AccountOptions): string[] {
  const preset = options.lastOf('brief', 'long');
  const chosen = [preset && FORMATS[preset], ...(options.list('format') ?? [])].join(',').match(/[^,\s]+/g);
  return chosen ?? process.env.SACCT_FORMAT?.match(/[^,\s]+/g) ?? FORMATS.usual.split(',');
}

export async function sacct(words: string[]): Promise<number> {
  const { options, operands } = readOptions(words, flags);
  if (operands.length > 0) throw failure(`Unknown arguments: ${operands.join(' ')}`);
  const unit = options.get('units')?.toUpperCase() ?? (options.has('noconvert') ? 'M' : undefined);
  if (unit !== undefined && !/^[KMGTP]$/.test(unit)) throw failure('--units must be one of K, M, G, T and P');
  const known = accountFields(unit);
  const names = Object.keys(known).sort();
  if (options.has('helpformat')) {
    print(
      names
        .map((name) => name.padEnd(20))
        .join('')
        .match(/.{1,80}/g) ?? [],
    );
    return 0;
  }
  const fields = chooseFields(
    fieldNamesOf(options).flatMap((name) => (/^all$/i.test(name) ? names : name)),
    known,
  );
  const fatal = (problem: string): Failure => new Failure(signed(`fatal: ${problem}`));
  const refs = parseJobRefs(options.list('jobs') ?? [], (text) => fatal(`Bad job/step specified: ${text}`));
  const states = options.list('state')?.map((word) => {
    const state = parseState(word);
    if (!state) throw fatal(`unrecognized job state value '${word}'`);
    return state;
  });
  const window = windowOf(options, refs !== undefined, Date.now());

  const seesAll = options.has('allusers') || refs !== undefined || options.has('user') || currentUser().uid === 0;
  const filter = {
    names: options.list('name'),
    users: usersOf(options.has('allusers') ? undefined : options.list('user'), !seesAll),
    accounts: options.list('accounts'),
    partitions: options.list('partition'),
    qualities: options.list('qos'),
    wckeys: options.list('wckeys'),
    nodes: options.list('nodelist'),
  };
  const [since, until] = [window.sinceMs, window.untilMs].map((timeMs) =>
    timeMs > 0 && timeMs < Infinity ? new Date(timeMs).toISOString() : undefined,
  );
  const found = await findRows(new Api(), { refs, names: filter.names, query: { since, until } });
  const rows = found
    .filter(matching(filter))
    .filter((row) => states?.some((state) => wasIn(row, state, window)) ?? (!!refs || wasIn(row, undefined, window)));
  print(
    reportLines(
      fields,
      rows.flatMap((row) => entriesOf(row, refs, !options.has('allocations'))),
      options,
    ),
  );
  return 0;
}
