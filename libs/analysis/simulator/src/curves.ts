import { REDUNDANCY_POLICIES, type RedundancyPolicyName } from '@berth/contracts';
import type { Markup } from '@berth/html-report';
import { lineChart, type Axis, type Stroke } from './line-chart';
import type { Trial } from './trial';

const STROKES: Record<RedundancyPolicyName, Stroke> = {
  none: { colour: '#868e96', dashes: 'none' },
  all: { colour: '#e8590c', dashes: '8 4' },
  small: { colour: '#c99700', dashes: '2 3' },
  relaunch: { colour: '#ae5fd6', dashes: '8 3 2 3' },
  speculate: { colour: '#e0529c', dashes: '4 4' },
  learned: { colour: '#2f9e44', dashes: '12 3' },
  auto: { colour: '#2b7de9', dashes: 'none' },
};

/** Round ticks that cover `least` to `most`. */
function linearAxis(least: number, most: number): Axis {
  const rough = (most - least || 0.5) / 7;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step + 1e-9);
  const steps = Math.max(1, Math.ceil(most / step - 1e-9) - first);
  return {
    ticks: Array.from({ length: steps + 1 }, (_, at) => Number(((first + at) * step).toPrecision(10))),
    label: String,
    shareOf: (value) => (value / step - first) / steps,
  };
}

/** An SVG image of one figure against load, with a curve for each policy. A curve ends where its queue stops settling. */
export function curves(trials: readonly Trial[], figure: 'meanSlowdown' | 'p99Slowdown', title: string): Markup {
  const settled = trials.filter(({ queue }) => queue === 'stable').sort((a, b) => a.load - b.load);
  const loads = trials.map(({ load }) => load);
  const shown = REDUNDANCY_POLICIES.filter((name) => trials.some(({ policy }) => policy === name));
  const pointsOf = (name: RedundancyPolicyName): [number, number][] =>
    settled.filter(({ policy }) => policy === name).map((trial) => [trial.load, trial[figure]]);
  return lineChart({
    title,
    across: 'load',
    x: linearAxis(Math.min(...loads), Math.max(...loads)),
    y: linearAxis(1, Math.max(1, ...settled.map((trial) => trial[figure]))),
    curves: shown.map((name) => ({ name, ...STROKES[name], points: pointsOf(name) })),
    marksPoints: true,
  });
}
