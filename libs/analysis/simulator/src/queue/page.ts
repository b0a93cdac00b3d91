import { count, DAY_MS, formatDuration, groupBy, HOUR_MS, MINUTE_MS, SECOND_MS } from '@berth/contracts';
import { htmlTable, markup, page, type Markup } from '@berth/html-report';
import { CHART_STYLE, lineChart, type Axis, type Curve, type Stroke } from '../line-chart';
import { describeWait, figureColumns, figuresOf, mean, waitsMsOf } from './figures';
import type { Layout, Played, QueueOrder } from './play';
import type { BatchLog } from './swf';

const STROKES: Record<QueueOrder, Stroke> = {
  age: { colour: '#868e96', dashes: '8 4' },
  fair: { colour: '#e8590c', dashes: '2 3' },
  cost: { colour: '#2b7de9', dashes: 'none' },
};

const DURATIONS_MS = [10 * SECOND_MS, MINUTE_MS, 10 * MINUTE_MS, HOUR_MS, 6 * HOUR_MS, DAY_MS, 7 * DAY_MS, 60 * DAY_MS];

function logAxis(ticks: readonly number[], label: Axis['label']): Axis {
  const [least = 1, most = 1] = [ticks[0], ticks.at(-1)];
  return { ticks, label, shareOf: (value) => Math.log(Math.max(value, least) / least) / Math.log(most / least) };
}

function durationAxis(mostMs: number): Axis {
  const last = DURATIONS_MS.findIndex((tickMs) => tickMs >= mostMs);
  return logAxis(last < 0 ? [...DURATIONS_MS, mostMs] : DURATIONS_MS.slice(0, Math.max(2, last + 1)), formatDuration);
}

function curveOf(order: QueueOrder, points: Curve['points']): Curve {
  return { name: order, ...STROKES[order], points };
}

function longerWaits(log: BatchLog, plays: readonly Played[]): Markup {
  const STEPS = 60;
  const sorted = plays.map((played) => ({
    order: played.order,
    waitsMs: waitsMsOf(log, played).sort((a, b) => a - b),
  }));
  const x = durationAxis(Math.max(...sorted.map(({ waitsMs }) => waitsMs.at(-1) ?? 0)));
  const [fromMs = 1, toMs = 1] = [x.ticks[0], x.ticks.at(-1)];
  const marksMs = Array.from({ length: STEPS + 1 }, (_, step) => fromMs * (toMs / fromMs) ** (step / STEPS));
  const curves = sorted.map(({ order, waitsMs }) => {
    const share = (markMs: number): number => 1 - (waitsMs.findLastIndex((ms) => ms <= markMs) + 1) / waitsMs.length;
    const points = marksMs.map((markMs) => [markMs, share(markMs)] as const);
    return curveOf(
      order,
      points.filter((_, at) => at === 0 || (points[at - 1]?.[1] ?? 0) > 0),
    );
  });
  const y = logAxis([0.0001, 0.001, 0.01, 0.1, 1], (tick) => `${tick * 100}%`);
  return lineChart({ title: 'Jobs that waited longer', across: 'wait', x, y, curves });
}

/** The mean wait of the jobs that lie between each tick and the one before. */
function meanWaits(log: BatchLog, plays: readonly Played[], by: 'cpus' | 'runMs', x: Axis, across: string): Markup {
  const tickOf = (id: number): string => String(x.ticks.find((tick) => tick >= (log.jobs[id]?.[by] ?? 0)));
  const bins = [...groupBy(log.jobs.keys(), tickOf)].sort(([a], [b]) => Number(a) - Number(b));
  const curves = plays.map((played) => {
    const waitsMs = waitsMsOf(log, played);
    const points = bins.map(([tick, ids]) => [Number(tick), mean(ids.map((id) => waitsMs[id] ?? 0))] as const);
    return curveOf(played.order, points);
  });
  const y = durationAxis(Math.max(...curves.flatMap(({ points }) => points.map(([, waitMs]) => waitMs))));
  return lineChart({ title: `Mean wait by ${across}`, across: `${across}, up to`, x, y, curves });
}

export function describeSetting({ jobs, cpus }: BatchLog, { nodeCpus = cpus }: Layout): string {
  const spanMs = (jobs.at(-1)?.submitMs ?? 0) - (jobs[0]?.submitMs ?? 0);
  const users = new Set(jobs.map(({ user }) => user)).size;
  const where = `${count(cpus, 'processor')} in ${count(Math.ceil(cpus / nodeCpus), 'node')}`;
  return `${count(jobs.length, 'job')} of ${count(users, 'user')} over ${describeWait(spanMs)}, on ${where}`;
}

export function queuePage(log: BatchLog, layout: Layout, plays: readonly Played[]): string {
  const widths = [1, 4];
  while ((widths.at(-1) ?? Infinity) < log.cpus) widths.push(4 ** widths.length);
  const lengths = durationAxis(log.jobs.reduce((most, { runMs }) => Math.max(most, runMs), 0));
  const figures = plays.map((played) => figuresOf(log, played));
  return page({
    title: `The queue of ${log.file}`,
    style: CHART_STYLE,
    body: markup`<p class="faint">${describeSetting(log, layout)}, played through Berth's placement. Slowdown is the mean of
wait plus run time over run time, where a run counts as 10s at least. Estimates are those of a job's start, made when it
was submitted. ${log.notes.join(' ')}</p>
${htmlTable(figureColumns, figures)}
${longerWaits(log, plays)}${meanWaits(log, plays, 'runMs', lengths, 'run time')}
${meanWaits(log, plays, 'cpus', logAxis(widths, String), 'processors')}`,
  });
}
