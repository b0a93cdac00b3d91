import { markup, type Markup } from '@berth/html-report';

const [WIDTH, HEIGHT] = [640, 340];
const PLOT = { left: 52, right: WIDTH - 120, top: 34, bottom: HEIGHT - 42 };

/** For a page that shows such charts. */
export const CHART_STYLE = markup`svg { max-width: 100%; width: 35rem; margin-top: 1rem; fill: var(--faint); }`;

export interface Axis {
  ticks: readonly number[];
  label: (tick: number) => string;
  /** Where a value lies: 0 at the first tick, and 1 at the last. */
  shareOf: (value: number) => number;
}

/** A mid tone shows on white and on black. Dashes tell the curves apart without colour. */
export interface Stroke {
  colour: string;
  dashes: string;
}

export interface Curve extends Stroke {
  name: string;
  points: readonly (readonly [x: number, y: number])[];
}

interface Chart {
  title: string;
  /** What the x axis measures. */
  across: string;
  x: Axis;
  y: Axis;
  curves: readonly Curve[];
  marksPoints?: boolean;
}

function between(from: number, to: number, { shareOf }: Axis): (value: number) => number {
  return (value) => Number((from + (to - from) * shareOf(value)).toFixed(1));
}

/** An SVG image, which may stand in a page or be a file of its own. */
export function lineChart({ title, across, x, y, curves, marksPoints }: Chart): Markup {
  const [placeX, placeY] = [between(PLOT.left, PLOT.right, x), between(PLOT.bottom, PLOT.top, y)];
  const lines = curves.map(({ name, colour, dashes, points }, row) => {
    const placed = points.map(([right, up]) => [placeX(right), placeY(up)]);
    const keyY = PLOT.top + 6 + 20 * row;
    return markup`<g fill="${colour}"><g fill="none" stroke="${colour}" stroke-width="2" stroke-dasharray="${dashes}">
<polyline points="${placed.join(' ')}"/><path d="M${PLOT.right + 14} ${keyY}h28"/></g>
${marksPoints && placed.map(([cx, cy]) => markup`<circle cx="${cx}" cy="${cy}" r="2.5"/>`)}</g>
<text x="${PLOT.right + 48}" y="${keyY + 4}">${name}</text>\n`;
  });

  return markup`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" role="img" aria-label="${title}" font-family="system-ui, sans-serif" font-size="13" fill="#79828c">
<text x="${PLOT.left}" y="18" font-weight="600">${title}</text>
<path stroke="#79828c" opacity=".25" d="${y.ticks.map((tick) => `M${PLOT.left} ${placeY(tick)}H${PLOT.right}`)}"/>
<g text-anchor="end">${y.ticks.map((tick) => markup`<text x="${PLOT.left - 8}" y="${placeY(tick) + 4}">${y.label(tick)}</text>`)}</g>
<g text-anchor="middle">${x.ticks.map((tick) => markup`<text x="${placeX(tick)}" y="${PLOT.bottom + 18}">${x.label(tick)}</text>`)}
<text x="${(PLOT.left + PLOT.right) / 2}" y="${HEIGHT - 6}">${across}</text></g>
${lines}</svg>\n`;
}
