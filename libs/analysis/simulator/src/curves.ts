import { REDUNDANCY_POLICIES, type RedundancyPolicyName } from '@berth/contracts';
import { markup, type Markup } from '@berth/html-report';
import type { Trial } from './trial';

const [WIDTH, HEIGHT] = [640, 340];
const PLOT = { left: 48, right: WIDTH - 120, top: 34, bottom: HEIGHT - 42 };

/** Mid tones, which show on white and on black. Dashes tell the curves apart without colour. */
const STROKES: Record<RedundancyPolicyName, { colour: string; dashes: string }> = {
  none: { colour: '#868e96', dashes: 'none' },
  all: { colour: '#e8590c', dashes: '8 4' },
  small: { colour: '#c99700', dashes: '2 3' },
  relaunch: { colour: '#ae5fd6', dashes: '8 3 2 3' },
  speculate: { colour: '#e0529c', dashes: '4 4' },
  learned: { colour: '#2f9e44', dashes: '12 3' },
  auto: { colour: '#2b7de9', dashes: 'none' },
};

interface Axis {
  ticks: number[];
  place(value: number): number;
}

/** Round ticks that cover `least` to `most`, laid between two coordinates. */
function axis(least: number, most: number, from: number, to: number): Axis {
  const rough = (most - least || 0.5) / 7;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step + 1e-9);
  const steps = Math.max(1, Math.ceil(most / step - 1e-9) - first);
  return {
    ticks: Array.from({ length: steps + 1 }, (_, at) => Number(((first + at) * step).toPrecision(10))),
    place: (value) => Number((from + ((to - from) * (value / step - first)) / steps).toFixed(1)),
  };
}

/** An SVG image of one figure against load, with a curve for each policy. A curve ends where its queue stops settling. */
export function curves(trials: readonly Trial[], figure: 'meanSlowdown' | 'p99Slowdown', title: string): Markup {
  const settled = trials.filter(({ queue }) => queue === 'stable').sort((a, b) => a.load - b.load);
  const loads = trials.map(({ load }) => load);
  const x = axis(Math.min(...loads), Math.max(...loads), PLOT.left, PLOT.right);
  const y = axis(1, Math.max(1, ...settled.map((trial) => trial[figure])), PLOT.bottom, PLOT.top);

  const shown = REDUNDANCY_POLICIES.filter((name) => trials.some(({ policy }) => policy === name));
  const lines = shown.map((name, row) => {
    const { colour, dashes } = STROKES[name];
    const points = settled
      .filter(({ policy }) => policy === name)
      .map((trial) => [x.place(trial.load), y.place(trial[figure])]);
    const keyY = PLOT.top + 6 + 20 * row;
    return markup`<g fill="${colour}"><g fill="none" stroke="${colour}" stroke-width="2" stroke-dasharray="${dashes}">
<polyline points="${points.join(' ')}"/><path d="M${PLOT.right + 14} ${keyY}h28"/></g>
${points.map(([cx, cy]) => markup`<circle cx="${cx}" cy="${cy}" r="2.5"/>`)}</g>
<text x="${PLOT.right + 48}" y="${keyY + 4}">${name}</text>\n`;
  });

  return markup`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" role="img" aria-label="${title}" font-family="system-ui, sans-serif" font-size="13" fill="#79828c">
<text x="${PLOT.left}" y="18" font-weight="600">${title}</text>
<path stroke="#79828c" opacity=".25" d="${y.ticks.map((tick) => `M${PLOT.left} ${y.place(tick)}H${PLOT.right}`)}"/>
<g text-anchor="end">${y.ticks.map((tick) => markup`<text x="${PLOT.left - 8}" y="${y.place(tick) + 4}">${tick}</text>`)}</g>
<g text-anchor="middle">${x.ticks.map((tick) => markup`<text x="${x.place(tick)}" y="${PLOT.bottom + 18}">${tick}</text>`)}
<text x="${(PLOT.left + PLOT.right) / 2}" y="${HEIGHT - 6}">load</text></g>
${lines}</svg>\n`;
}
