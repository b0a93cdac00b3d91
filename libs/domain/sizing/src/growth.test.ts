import { bytes, given, profileApplied, stateBytesAfter, succeeded, times } from '@berth/builders';
import { describe, expect, it } from 'vitest';
import { sizing } from '.';

const jvm = profileApplied('jvm', { memory: '8Gi', sizing: { mode: 'auto' } });
const once = (i, outcome = {}) =>
  succeeded('a', { workload: `once-${1e6 + i}`, profile: 'jvm', memoryPeakBytes: bytes('1Gi'), ...outcome });

describe('the state', () => {
  it.each([
    ['workload', (i) => once(i)],
    ['profile', (i) => once(i, { profile: `unknown-${1e6 + i}` })],
  ])('levels off when every outcome names a new %s', (_, outcome) => {
    const [half, whole] = stateBytesAfter(sizing, [jvm], outcome, [100_000, 200_000]);
    expect(whole).toBeLessThan(half * 1.2);
    expect(whole).toBeLessThan(8e6);
  });

  it('keeps the demand of a run that it has no room for', () => {
    const log = given(sizing, [jvm, once(0, { memoryPeakBytes: bytes('7Gi') }), ...times(7000, (i) => once(i + 1))]);
    expect(log.state.profiles.get('jvm').runs.length).toBeLessThan(7000);
    expect(log.decideAt('1h')).toEqual([]);
    log.at('20d').append(...times(10, once));
    expect(log.decideAt('29d')).toEqual([]);
    expect(log.decideAt('32d')).toMatchObject([{ data: { to: { memoryBytes: bytes('6Gi') } } }]);
  });

  it('forgets runs after 30 days', () => {
    const log = given(sizing, [jvm, once(0), once(1, { profile: 'unknown' })])
      .at('31d')
      .append(jvm);
    expect([log.state.profiles.get('jvm').runs, log.state.unclaimed.count]).toEqual([[], 0]);
  });
});
