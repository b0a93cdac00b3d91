import { expect, it, onTestFinished } from 'vitest';
import { Cluster } from '../support/cluster';

it('finishes a job through a copy of its stuck task, and says why and at what cost', async () => {
  const cluster = await Cluster.start({ agent: false });
  onTestFinished(() => cluster.stop());
  for (const node of ['a', 'b']) await cluster.startAgent(node);

  const command = ['sh', '-c', '[ "$BERTH_INDEX $BERTH_ATTEMPT" != "1 1" ] || exec sleep 600'];
  await cluster.api.apply([{ kind: 'job', name: 'render', tasks: 2, redundancy: 'replicated', command }]);
  await expect.poll(() => cluster.api.list('jobs')).toMatchObject([{ status: 'succeeded', succeeded: 2, failed: 0 }]);

  const runs = async () => (await cluster.api.list('runs')).filter(({ index }) => index === 1);
  await expect.poll(runs).toMatchObject([{ status: 'cancelled' }, { status: 'succeeded', attempt: 2 }]);
  const [stuck, copy] = await runs();
  expect((await cluster.berth(['get', 'jobs'])).stdout).toMatch(/COPIES[^]* 1 \(1 won, /);
  const { stdout } = await cluster.berth(['explain', copy.id]);
  expect(stdout).toContain('speculate copies it');
  expect(stdout).toContain(`${stuck.node} is running the same work`);
}, 300_000);
