import { clipText, count, InputError } from '@berth/contracts';
import { advise, type Advice } from './advice';
import { policies, type PolicyName } from './policies';
import { hasRequest, replay, scoreOf, type Score, type SizedRun } from './replay';
import type { Trace } from './trace';

/** What `berth size` finds in some traces. */
export interface Assessment {
  policy: PolicyName;
  traces: Trace[];
  runs: number;
  advice: Advice[];
  /** What the policies would have cost. Absent when no run has a request, which a replay starts each job from. */
  scores?: Partial<Record<PolicyName, Score>>;
  /** The replay of the chosen policy. */
  sized: SizedRun[];
  /** What was left out, and what could not be computed. */
  notes: string[];
}

/** Files may overlap, as the traces of a resumed pipeline and two exports of one log do. */
function withoutRepeats(traces: readonly Trace[]): Trace[] {
  const seen = new Set<string>();
  const isNew = (id: string): boolean => !seen.has(id) && Boolean(seen.add(id));
  return traces.map((trace) => ({ ...trace, runs: trace.runs.filter(({ id }) => id === undefined || isNew(id)) }));
}

function runsIn(traces: readonly Trace[]): number {
  return traces.reduce((sum, { runs }) => sum + runs.length, 0);
}

function notesOn(traces: readonly Trace[], runs: number, scored: number): string[] {
  const unusable = traces.flatMap((trace) => trace.unusable);
  const killed = unusable.filter(({ outOfMemory }) => outOfMemory);
  const killedJobs = clipText([...new Set(killed.map(({ job }) => job))].join(', '), 300);
  const repeats = runsIn(traces) - runs;
  const notes = [
    unusable.length > 0 && `Left out: ${count(unusable.length, 'run')} that did not succeed or had no peak.`,
    killed.length > 0 &&
      `${killed.length} of those ran out of memory or were killed, so these jobs may need more than is advised: ${killedJobs}.`,
    repeats > 0 && `Counted once: ${count(repeats, 'run')} listed again.`,
    scored === 0 &&
      'Waste and kills cannot be computed, because no run says how much memory it asked for. In Nextflow, add memory to trace.fields; in a table, add requested_mib.',
    scored > 0 && scored < runs && `Waste and kills leave out ${count(runs - scored, 'run')} with no request.`,
  ];
  return notes.filter((note) => note !== false);
}

/**
 * Advises from all the traces together, and replays each one alone, since their clocks need not agree. A chosen policy
 * is compared with `asked`. With none, the advice is `tight`'s and all three are compared.
 */
export function assess(given: readonly Trace[], chosen?: PolicyName): Assessment {
  const policy = chosen ?? 'tight';
  const compared: PolicyName[] = chosen ? ['asked', chosen] : ['asked', 'steady', 'tight'];
  const traces = withoutRepeats(given);
  const runs = runsIn(traces);
  if (runs === 0) {
    const problem = 'has no run that succeeded with a measured peak, so there is nothing to size from';
    throw new InputError(...traces.map(({ file }) => ({ where: { file }, problem })));
  }
  const replayOf = (name: PolicyName): SizedRun[] =>
    traces.flatMap((trace) => replay(trace.runs.filter(hasRequest), policies[name]()));
  const sized = replayOf(policy);
  const score = (name: PolicyName): Score => scoreOf(name === policy ? sized : replayOf(name));
  return {
    policy,
    traces,
    runs,
    advice: advise(traces, policy),
    scores: sized.length > 0 ? Object.fromEntries(compared.map((name) => [name, score(name)])) : undefined,
    sized,
    notes: notesOn(given, runs, sized.length),
  };
}
