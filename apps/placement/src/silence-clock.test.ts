import { given, nodeReported } from '@berth/builders';
import { placement } from '@berth/placement';
import { expect, it } from 'vitest';
import { SilenceClock } from './silence-clock';

function watching() {
  const [log, clock] = [
    given(placement, [nodeReported('n1'), nodeReported('runner', { runtimes: [] })]),
    new SilenceClock(),
  ];
  const after = (seconds: number) => {
    clock.advance(seconds * 1000);
    const observations = clock.observations(log.state);
    log.append(...observations).decide();
    return observations.map(({ type, data }) => data.silentMs ?? type);
  };
  return { clock, after };
}

it('tells the log once of each threshold that a working node crosses, and of its return', () => {
  const { clock, after } = watching();
  expect([14, 1, 29, 1, 100].map(after)).toEqual([[], [15_000], [], [45_000], []]);
  clock.heard('n1');
  expect([0, 1].map(after)).toEqual([['berth.node.heard'], []]);
});

it('starts every silence again after a stall, and takes that for no sign of life', () => {
  const { clock, after } = watching();
  after(40);
  clock.restart();
  expect([0, 44, 1].map(after)).toEqual([[], [], [45_000]]);
});
