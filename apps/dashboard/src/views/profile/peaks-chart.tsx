import { count, formatBytes, type Peak, type ProfilePeaks, type ProfileView } from '@berth/contracts';
import type { ReactNode } from 'react';
import { Empty } from '../../parts/card';
import { BYTE_STEPS, Chart, type Point, type Series } from '../../parts/chart';
import { figure, roughBytes } from '../../parts/figures';
import { capsOf, type ProfileEvent } from './caps';

function pointsOf(peaks: Peak[], key: 'memoryBytes' | 'capBytes' = 'memoryBytes'): Point[] {
  return peaks.map((peak) => [Date.parse(peak.at), peak[key]]);
}

interface PeaksProps {
  profile: ProfileView;
  peaks: ProfilePeaks;
  events: ProfileEvent[];
}

export function PeaksChart({ profile, peaks: { runs, omitted, replicas }, events }: PeaksProps): ReactNode {
  const { memoryBytes, advice, sizing } = profile;
  const measured = pointsOf([...runs, ...replicas]);
  if (measured.length === 0) {
    return (
      <Empty title="No run has reported a peak in the last 30 days">
        Each run of this profile adds a dot here when it ends, and each replica while it runs.
      </Empty>
    );
  }

  const times = measured.map(([timeMs]) => timeMs);
  const nowMs = Math.max(Date.now(), ...times);
  const caps: Point[] = [...capsOf(events), [nowMs, memoryBytes]];
  const fromMs = Math.min(...times, ...(omitted > 0 ? [] : caps.map(([timeMs]) => timeMs)));
  // Runs may be older than all that is known of the cap, as when a team reports its history.
  const oldestCap = sizing.policy === 'tight' ? undefined : runs[0]?.capBytes;
  const capThen = caps.findLast(([timeMs]) => timeMs <= fromMs)?.[1] ?? oldestCap ?? caps[0]?.[1] ?? memoryBytes;
  const shownCaps: Point[] = [[fromMs, capThen], ...caps.filter(([timeMs]) => timeMs > fromMs)];
  const series: Series[] = [
    { name: 'Cap', style: 'steps', tone: 'plain', points: shownCaps },
    {
      name: 'Advice',
      style: 'dashes',
      tone: 'good',
      points: advice ? [fromMs, nowMs].map((timeMs) => [timeMs, advice.memoryBytes]) : [],
    },
    {
      name: "Run's own cap",
      style: 'dots',
      tone: 'warn',
      points: sizing.policy === 'tight' ? pointsOf(runs, 'capBytes') : [],
    },
    { name: 'Peak', style: 'dots', tone: 'busy', points: pointsOf(runs.filter(({ killed }) => !killed)) },
    { name: 'Running replica', style: 'dots', tone: 'good', points: pointsOf(replicas) },
    { name: 'Out of memory', style: 'dots', tone: 'bad', points: pointsOf(runs.filter(({ killed }) => killed)) },
  ];
  const whose = [
    ...(runs.length > 0 ? [count(runs.length, 'run')] : []),
    ...(replicas.length > 0 ? [count(replicas.length, 'running replica')] : []),
  ].join(' and ');
  const highest = roughBytes(Math.max(...measured.map(([, bytes]) => bytes)));
  const label = `The peaks of ${whose}, of up to ${highest}, against a cap that is now ${formatBytes(memoryBytes)}`;
  return (
    <>
      <Chart label={label} series={series} format={roughBytes} steps={BYTE_STEPS} />
      {omitted > 0 && (
        <footer className="muted">
          Of {figure(runs.length + omitted)} runs, these are the latest, and the highest of those before.
        </footer>
      )}
    </>
  );
}
