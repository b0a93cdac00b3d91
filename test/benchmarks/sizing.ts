// npm run bench -- sizing FOLDER [DRAWS]
// Replays each CSV trace in FOLDER under `tight` and under re-implementations of published methods.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { seeded, times } from '@berth/builders';
import { percentile } from '@berth/contracts';
import { tightParameters, type TightParameters } from '@berth/sizing';
import { hasRequest, policies, readTrace, replay, scoreOf, type Score, type SizingPolicy } from '@berth/traces';
import { baselines } from './sizing/baselines';

const MAX_KILL_SHARE = 0.015;

const [folder, draws = '12'] = process.argv.slice(2);
if (!folder) {
  console.error('Usage: npm run bench -- sizing FOLDER [DRAWS]');
  process.exit(2);
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const geometricMean = (values: number[]) => Math.exp(sum(values.map(Math.log)) / values.length);
const row = (...cells: unknown[]) => console.log(`| ${cells.join(' | ')} |`);
const show = ({ wasteGiBHours: waste, kills }: Score) => `${waste.toFixed(waste < 100 ? 2 : 0)} / ${kills}`;
const leastWaste = <S extends Score>(scores: S[]) => scores.toSorted((a, b) => a.wasteGiBHours - b.wasteGiBHours)[0];

function caseOf(name: string, runs: Parameters<typeof replay>[0]) {
  const score = (policy: SizingPolicy) => scoreOf(replay(runs, policy));
  const rivals = Object.entries(baselines).map(([rival, variants]) => ({
    rival,
    ...leastWaste(variants.map((make) => score(make()))),
  }));
  const best = leastWaste(rivals);
  const tight = (parameters?: TightParameters) => {
    const own = score(policies.tight(parameters));
    return { ...own, ratio: own.wasteGiBHours / best.wasteGiBHours };
  };
  return { name, runs, score, rivals, best, tight };
}

type Case = ReturnType<typeof caseOf>;
type Result = ReturnType<Case['tight']>;

const meanRatio = (results: Result[]) => geometricMean(results.map(({ ratio }) => ratio));
const killShare = (scores: Score[]) => sum(scores.map(({ kills }) => kills)) / sum(scores.map(({ runs }) => runs));

function summarise(results: Result[], cases: Case[]) {
  const worst = Math.max(...results.map(({ ratio }) => ratio));
  const kills = (scores: Score[]) =>
    `${sum(scores.map((score) => score.kills))} (${(100 * killShare(scores)).toFixed(2)}%)`;
  console.log(
    `Waste over the best baseline's: geometric mean ${meanRatio(results).toFixed(3)}, worst ${worst.toFixed(3)}.`,
  );
  console.log(`Kills: ${kills(results)}, against the best baselines' ${kills(cases.map(({ best }) => best))}.`);
}

function compare(title: string, cases: Case[]) {
  console.log(`\n${title}: GiB-hours wasted / kills`);
  row('Trace', 'asked', 'steady', ...Object.keys(baselines), 'tight', 'Over best', 'CPU s');
  const results = cases.map(({ name, score, rivals, tight }) => {
    const before = process.cpuUsage();
    const result = tight();
    const seconds = process.cpuUsage(before).user / 1e6;
    const scores = [score(policies.asked()), score(policies.steady()), ...rivals, result];
    row(name, ...scores.map(show), result.ratio.toFixed(2), seconds.toFixed(1));
    return result;
  });
  summarise(results, cases);
}

/** Every parameter is moved by up to half, either way. The shipped set was chosen on all traces, so it is no candidate. */
function leaveOneOut(cases: Case[]) {
  const random = seeded(1);
  const tried: Result[][] = times(Number(draws), () => {
    const moved = Object.entries(tightParameters).map(([key, value]) => [key, value * 1.5 ** (2 * random.next() - 1)]);
    const drawn = Object.fromEntries(moved);
    return cases.map(({ tight }) => tight({ ...drawn, neighbours: Math.round(drawn.neighbours) }));
  });

  console.log(`\nEach trace under the best on the others of ${draws} random sets of parameters`);
  row('Trace', 'tight', 'Over best');
  const heldOut = cases.map(({ name }, index) => {
    const others = (results: Result[]) => results.toSpliced(index, 1);
    const ranked = tried.toSorted((a, b) => meanRatio(others(a)) - meanRatio(others(b)));
    const result = (ranked.find((results) => killShare(others(results)) <= MAX_KILL_SHARE) ?? ranked[0])[index];
    row(name, show(result), result.ratio.toFixed(2));
    return result;
  });
  summarise(heldOut, cases);
  const spread = [1, 50, 100].map((percent) => percentile(tried.map(meanRatio), percent).toFixed(3));
  console.log(`The sets' geometric means on all traces, as best, median and worst: ${spread.join(', ')}.`);
}

const traces = readdirSync(folder)
  .filter((file) => file.endsWith('.csv'))
  .sort()
  .map((file) => {
    const { runs } = readTrace({ file, text: readFileSync(join(folder, file), 'utf8') });
    return caseOf(basename(file, '.csv'), runs.filter(hasRequest));
  });
compare('Whole traces', traces);

// The traces without input sizes repeat one small test input, so an execution of theirs shows nothing new.
const executions = traces
  .filter(({ runs }) => runs.some(({ inputBytes }) => inputBytes !== undefined))
  .flatMap(({ name, runs }) =>
    [...new Set(runs.map(({ execution }) => execution))].map((execution) =>
      caseOf(
        `${name} ${execution}`,
        runs.filter((run) => run.execution === execution),
      ),
    ),
  );
compare('Each execution alone', executions);
if (Number(draws) > 0) leaveOneOut(traces);
