import { count } from '@berth/contracts';
import { htmlTable, markup, page } from '@berth/html-report';
import { curves } from './curves';
import { CHART_STYLE } from './line-chart';
import type { Model } from './model';
import { trialColumns, type Trial, type TrialOptions } from './trial';

/** What the trials of one comparison have in common. */
export type Setting = Omit<Model, 'load'> & TrialOptions;

function describeWork({ law, mode }: Setting): string {
  return `${mode} jobs, ${law === 'pareto' ? 'Pareto' : 'Dolly'} slowdowns`;
}

export function slowdownImage(setting: Setting, trials: readonly Trial[]): string {
  return curves(trials, 'meanSlowdown', `Mean slowdown: ${describeWork(setting)}`).source;
}

export function reportPage(setting: Setting, trials: readonly Trial[]): string {
  const { workers, slots, maxTasks, jobs, runs, seed } = setting;
  const filled = Object.entries(trialColumns).filter(([, cellOf]) => trials.some(cellOf));
  return page({
    title: `Stragglers: ${describeWork(setting)}`,
    style: CHART_STYLE,
    body: markup`<p class="faint">${count(workers, 'worker')} with ${count(slots, 'slot')} each, and jobs of up to
${count(maxTasks, 'task')}. Each point is ${count(runs, 'run')} of ${count(jobs, 'job')}, from seed ${seed}. Slowdown is a
job's time from arrival to finish, over what a task takes when nothing slows it. A curve stops where its queue is
unstable or near its limit.</p>
${curves(trials, 'meanSlowdown', 'Mean slowdown')}${curves(trials, 'p99Slowdown', '99th percentile of slowdown')}
<h2>Figures</h2>
${htmlTable(Object.fromEntries(filled), trials)}`,
  });
}
