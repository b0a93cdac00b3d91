import { formatIndexes, parseIndexes, SECOND_MS, type Dependency, type IndexSet } from '@berth/contracts';
import { dependencyTypes } from '../jobs/dependencies';
import { failure, speaker, unsupported, type Failure } from '../terminal';
import { expandHostlist } from '../values/hostlist';
import { MAX_ARRAY_SIZE, parseJobRef } from '../values/job-id';
import { parseSignal, STEPS } from '../values/signal';
import { parseLimitMs, parseMomentMs } from '../values/time';
import type { JobOptions } from './flags';
import { invalid } from './size';

/* Which tasks a job has, when and where they may start, and how they are stopped, as keys of its document. */

const DEFAULT_WARNING_SECONDS = 60;

/** What Slurm's controller would refuse, in its words. */
export function rejection(problem: string, cause?: string): Failure {
  const lead = speaker() === 'sbatch' ? 'Batch job submission failed' : 'Unable to allocate resources';
  return failure(`${cause === undefined ? '' : `${cause}\n`}${lead}: ${problem}`);
}

export interface JobArray {
  indexes: IndexSet;
  maxRunning?: number;
}

/** `1-10:2,15%4` */
export function arrayOf(options: JobOptions): JobArray | undefined {
  const text = options.get('array');
  if (text === undefined) return undefined;
  const [, list = '', limit] = /^\[?([^%\]]*)\]?(?:%(\d{1,9}))?\]?$/.exec(text) ?? [];
  const indexes = parseIndexes(list);
  if (typeof indexes !== 'string' && (indexes.ranges.at(-1)?.last ?? 0) < MAX_ARRAY_SIZE)
    return { indexes, maxRunning: Number(limit) || undefined };
  const cause = typeof indexes === 'string' ? indexes : `may have no index above ${MAX_ARRAY_SIZE - 1}`;
  throw rejection('Invalid job array specification', `--array ${cause}`);
}

export function arrayKeys(array: JobArray | undefined): object | undefined {
  return array && { indexes: formatIndexes(array.indexes), maxRunning: array.maxRunning };
}

/** `afterok:17:18,afterany:19_2,singleton` */
export function dependencyKeys(
  options: JobOptions,
  name: string,
): { after?: Dependency[]; serial?: string; unmet?: string } {
  const text = options.get('dependency') ?? '';
  if (text.includes('?')) throw unsupported('"?" in --dependency', 'a job waits for all that it names');
  if (text.includes('+')) throw unsupported('"+TIME" in --dependency', 'use --begin');
  const onInvalid = options.get('kill-on-invalid-dep')?.toLowerCase() ?? 'no';
  if (onInvalid !== 'yes' && onInvalid !== 'no') throw invalid('kill-on-invalid-dep');

  const parts = text.split(',').filter((part) => part && part !== '0');
  const after = parts
    .filter((part) => part !== 'singleton')
    .flatMap((part) => {
      const [type = '', ...ids] = (/^\d/.test(part) ? `afterany:${part}` : part).toLowerCase().split(':');
      const when = Object.entries(dependencyTypes).find(([each]) => each === type)?.[1];
      return (ids.length > 0 ? ids : ['']).map((id): Dependency => {
        const ref = parseJobRef(id);
        if (!when || !ref || (ref.indexes?.size ?? 1) > 1) throw rejection('Job dependency problem');
        // With no array to pair tasks with, it waits for the whole job.
        const paired = when === 'each' && !options.has('array') ? 'succeeded' : when;
        return { job: String(ref.number), when: paired, task: ref.indexes?.ranges[0]?.first };
      });
    });
  return {
    ...(after.length > 0 && { after, unmet: onInvalid === 'yes' ? 'cancel' : 'wait' }),
    ...(parts.includes('singleton') && { serial: name }),
  };
}

export function limitMsOf(options: JobOptions): number {
  const limitMs = parseLimitMs(options.get('time') ?? '0');
  if (limitMs === undefined) throw invalid('time');
  return limitMs;
}

/** `--signal=[B:]SIGNAL[@SECONDS]` */
function warningOf(options: JobOptions): object | undefined {
  const text = options.get('signal');
  if (text === undefined) return undefined;
  const [, prefix = '', name = '', seconds = DEFAULT_WARNING_SECONDS] =
    /^(?:([BR]+):)?(\w+)(?:@(\d{1,5}))?$/i.exec(text) ?? [];
  const signal = parseSignal(name);
  if (!signal) throw invalid('signal');
  return { signal, before: `${Math.max(1, Number(seconds))}s`, to: /b/i.test(prefix) ? 'main' : STEPS };
}

export function timeKeys(options: JobOptions, nowMs: number): object {
  const [limitMs, warn, begin] = [limitMsOf(options), warningOf(options), options.get('begin')];
  const beginMs = begin === undefined ? nowMs : parseMomentMs(begin, nowMs, true);
  if (beginMs === undefined) throw invalid('begin');
  // A delay stays one, in case this machine's clock is not the cluster's.
  const isDelay = begin === undefined || /^now/i.test(begin);
  const startAt = isDelay ? `${Math.ceil((beginMs - nowMs) / SECOND_MS)}s` : new Date(beginMs).toISOString();
  return {
    timeout: limitMs === Infinity ? undefined : `${limitMs / SECOND_MS}s`,
    stop: warn && { warn },
    startAt: beginMs > nowMs ? startAt : undefined,
    hold: options.has('hold') || undefined,
  };
}

/** A feature is a label: `ssd` stands for `ssd=true`, and `disk=ssd` for itself. */
function labelsOf(constraint: string): Record<string, string> {
  if (/[|*[\]()]/.test(constraint))
    throw unsupported(`--constraint=${constraint}`, 'name features that a node must all have, with & between');
  const features = constraint.split(/[&,]/).filter(Boolean);
  return Object.fromEntries(
    features.map((feature) => {
      const [key = '', ...value] = feature.split('=');
      return [key, value.length > 0 ? value.join('=') : 'true'];
    }),
  );
}

export function placeKeys(options: JobOptions): {
  nodeLabels?: Record<string, string>;
  nodes?: string[];
  avoidNodes?: string[];
} {
  const [nodes, avoidNodes] = (['nodelist', 'exclude'] as const).map((name) => {
    const hosts = expandHostlist(options.get(name) ?? '');
    return hosts.length > 0 ? hosts : undefined;
  });
  const constraint = options.get('constraint');
  return { nodeLabels: constraint ? labelsOf(constraint) : undefined, nodes, avoidNodes };
}

/** A job that is nice to others has a lower priority. */
export function priorityOf(options: JobOptions): number | undefined {
  const nice = options.get('nice');
  if (nice !== undefined && !/^(?:[+-]?\d{1,9})?$/.test(nice)) throw invalid('nice');
  return nice === undefined ? undefined : 0 - Number(nice || 100);
}
