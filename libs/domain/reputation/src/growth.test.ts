import { failed, given, nodeReported, project, stateBytesAfter, succeeded } from '@berth/builders';
import { describe, expect, it } from 'vitest';
import { projectReputation, reputation } from '.';

describe('the state', () => {
  it('levels off when every outcome names a new workload', { timeout: 240_000 }, () => {
    const outcome = (i) => (i % 3 ? succeeded : failed)(`n${i % 7}`, { workload: `once-${1e6 + i}` });
    const [half, whole] = stateBytesAfter(reputation, [], outcome, [100_000, 200_000]);
    expect(whole).toBeLessThan(half * 1.1);
    expect(whole).toBeLessThan(4e6);
  });

  it('forgets nodes and workloads that are no longer heard of', () => {
    const log = given(reputation, [succeeded('a'), failed('b')])
      .at('91d')
      .append(nodeReported('c'));
    expect(Object.keys(project(reputation, projectReputation, log.history))).toEqual(['c']);
    expect([log.state.cohorts.size, log.state.baselines.size]).toEqual([0, 0]);
  });
});
