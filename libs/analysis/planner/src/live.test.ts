import { expect, it } from 'vitest';
import { liveDemand } from './live';

it('asks for no room for the extra runs of a job', () => {
  const run = { workload: 'render', job: 'render-1', node: 'n1', limits: { cpuMillis: 1000, memoryBytes: 2 ** 30 } };
  const live = { nodes: [], services: [], jobs: [], profiles: [], runs: [run, run, { ...run, extra: true }] };
  expect(liveDemand(live).apps).toMatchObject([{ name: 'render', count: 2 }]);
});
