import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Cluster } from '../support/cluster';

const SERVER = `require('http').createServer((request, response) => {
  response.statusCode = process.env.VERSION === 'broken' ? 500 : 200;
  response.end(process.env.VERSION);
}).listen(process.env.PORT, '127.0.0.1')`;

let cluster: Cluster;

beforeAll(async () => {
  cluster = await Cluster.start({ agent: false });
  await Promise.all(['n1', 'n2', 'n3'].map((node) => cluster.startAgent(node)));
  await cluster.api.apply([
    { kind: 'policy', placement: { provenAfter: '500ms', restartBackoff: '100ms', haltAfter: 2 } },
  ]);
});
afterAll(() => cluster.stop());

function deploy(VERSION: string, within = '1m') {
  const health = { http: '/healthz', within };
  return cluster.api.apply([
    {
      kind: 'service',
      name: 'web',
      replicas: 3,
      command: [process.execPath, '-e', SERVER],
      env: { VERSION },
      port: 'auto',
      health,
    },
  ]);
}

/** What each replica that really answers says, as `node version`. */
async function serving(): Promise<string[]> {
  const runs = (await cluster.api.list('runs', { workload: 'web' })).filter(
    ({ port, finishedAt }) => port && !finishedAt,
  );
  const ask = async ({ node, port }) => {
    const response = await fetch(`http://127.0.0.1:${port}/`);
    return response.ok ? `${node} ${await response.text()}` : [];
  };
  return (await Promise.all(runs.map((run) => ask(run).catch(() => [])))).flat().sort();
}

/** Watches until a condition holds, and gives the fewest replicas that answered meanwhile. */
async function fewestUntil(done: (answers: string[]) => boolean | Promise<boolean>): Promise<number> {
  for (let fewest = Infinity; ; await sleep(50)) {
    const answers = await serving();
    fewest = Math.min(fewest, answers.length);
    if (await done(answers)) return fewest;
  }
}

it('keeps at least two replicas answering through a roll, a drain and a roll that fails', async () => {
  await deploy('v1');
  await expect.poll(serving).toEqual(['n1 v1', 'n2 v1', 'n3 v1']);

  await deploy('v2');
  expect(
    await fewestUntil((answers) => answers.length === 3 && answers.every((answer) => answer.endsWith('v2'))),
  ).toBeGreaterThanOrEqual(2);

  const drain = cluster.spawn(['drain', 'n1', '--wait']);
  expect(await fewestUntil(() => !drain.isRunning())).toBeGreaterThanOrEqual(2);
  expect((await drain.finished).code).toBe(0);
  const afterDrain = await serving();
  expect(afterDrain).toEqual(Array(3).fill(expect.stringMatching(/^n[23] v2$/)));

  await deploy('broken', '2s');
  const service = async () => (await cluster.api.list('services'))[0];
  expect(await fewestUntil(async () => (await service()).status === 'halted')).toBe(3);
  expect((await service()).reason.message).toMatch(
    /^The roll to revision 3 stopped after 2 failures: .*health.* Revision 2 keeps running/,
  );
  expect(await serving()).toEqual(afterDrain);
});
