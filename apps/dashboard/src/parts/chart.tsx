import { MiB } from '@berth/contracts';
import { useEffect, useEffectEvent, useRef, useSyncExternalStore, type ReactNode } from 'react';
import uPlot from 'uplot';
import type { Tone } from './badge';
import { localTime, tickLabel } from './time';

export type Point = [timeMs: number, value: number];

export interface Series {
  name: string;
  /** `steps` and `dashes` hold each value until the next. */
  style: 'steps' | 'dashes' | 'dots';
  tone: Tone;
  /** A line has a gap where the value is `null`. */
  points: [timeMs: number, value: number | null][];
}

interface ChartProps {
  /** What it shows, for those who cannot see it. */
  label: string;
  series: Series[];
  format: (value: number) => string;
  /** The distances that the value axis may have between its ticks. */
  steps?: number[];
}

/** The `steps` of an axis of bytes. */
export const BYTE_STEPS = Array.from({ length: 36 }, (_, power) => MiB * 2 ** power);

const HEIGHT = 220;
/** The share of the width that keeps the first point off the axis. */
const LEAD_IN = 0.02;
const darkness = matchMedia('(prefers-color-scheme: dark)');

function watchDarkness(watcher: () => void): () => void {
  darkness.addEventListener('change', watcher);
  return () => darkness.removeEventListener('change', watcher);
}

/** One column of times for all series. Points that share a time move apart by a millisecond, so that each is drawn. */
function aligned(series: Series[]): uPlot.AlignedData {
  return uPlot.join(
    series.map(({ points }) => {
      const sorted = points.toSorted(([a], [b]) => a - b);
      let lastMs = -Infinity;
      return [sorted.map(([timeMs]) => (lastMs = Math.max(timeMs, lastMs + 1))), sorted.map(([, value]) => value)];
    }),
  );
}

function optionsOf({ series, format, steps }: ChartProps, element: HTMLElement): uPlot.Options {
  const style = getComputedStyle(element);
  const colour = (name: string): string => style.getPropertyValue(`--${name}`);
  const lines = { stroke: colour('line'), width: 1 };
  const axis = { stroke: colour('muted'), font: `12px ${style.fontFamily}`, grid: lines, ticks: { show: false } };
  return {
    width: element.clientWidth,
    height: HEIGHT,
    ms: 1,
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { range: (_, firstMs, lastMs) => [Math.floor(firstMs - LEAD_IN * (lastMs - firstMs)) - 1, lastMs] },
      y: { range: (_, low, high) => uPlot.rangeNum(Math.min(0, low), Math.max(0, high), 0.1, true) },
    },
    legend: { markers: { width: 0, fill: (_, index) => colour(series[index - 1]?.tone ?? 'plain') } },
    axes: [
      { ...axis, grid: { show: false }, size: 30, space: 80, values: (_, ticks) => ticks.map(tickLabel) },
      { ...axis, size: 56, incrs: steps, values: (_, ticks) => ticks.map(format) },
    ],
    padding: [12, 32, 0, 0],
    series: [
      { label: 'Time', value: (_, timeMs: number | null) => (timeMs === null ? '' : localTime(timeMs)) },
      ...series.map(({ name, style, tone }): uPlot.Series => {
        const stroke = colour(tone);
        const value = (_: uPlot, value: number | null): string => (typeof value === 'number' ? format(value) : '');
        const common = { label: name, class: style, stroke, value };
        if (style === 'dots') return { ...common, paths: () => null, points: { show: true, size: 6, fill: stroke } };
        return {
          ...common,
          paths: uPlot.paths.stepped?.({ align: 1 }),
          width: 2,
          dash: style === 'dashes' ? [6, 5] : [],
          points: { show: false },
        };
      }),
    ],
  };
}

export function Chart(props: ChartProps): ReactNode {
  const series = props.series.filter(({ points }) => points.length > 0);
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(undefined);
  // A canvas keeps the colours that it was drawn with, and a plot the series that it was made with.
  const isDark = useSyncExternalStore(watchDarkness, () => darkness.matches);
  const names = series.map(({ name }) => name).join();

  const draw = useEffectEvent(
    (element: HTMLElement) => new uPlot(optionsOf({ ...props, series }, element), aligned(series), element),
  );
  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const drawn = (plot.current = draw(element));
    const observer = new ResizeObserver(() => drawn.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      drawn.destroy();
    };
  }, [isDark, names]);
  useEffect(() => plot.current?.setData(aligned(series)));

  return <div ref={host} className="chart" role="img" aria-label={props.label} />;
}
