import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { ApiClient } from '@berth/client';
import { Agent, SharedConnection, type AssignedRun, type RunEnd } from '@berth/client/sdk';
import { eventStory, GiB, HOUR_MS, MiB } from '@berth/contracts';
import type { Locator } from 'playwright-core';
import { afterAll, expect, it } from 'vitest';
import { expectAccessible, expectFitsPhone, press, shows, tabTo, useDashboard } from '../support/dashboard';
import { outcomeOf, report, reportJson } from '../support/simulated-nodes';

/* The queue, the teams and what Berth has learned. One story: each test goes on from where the one before left it. */

const dashboard = useDashboard();
const { button, card, link, row } = dashboard;
let connection: SharedConnection | undefined;
const agents: Agent[] = [];
afterAll(async () => {
  await Promise.all(agents.map((agent) => agent.stop()));
  await connection?.close();
});

const job = (name: string, team: string, rest = {}) => ({ kind: 'job', name, team, command: ['x'], ...rest });
const wide = { resources: { cpu: 8, memory: '1Gi' }, timeout: '3h' };
const main = (page = dashboard.page) => page.getByRole('main');

/** A run with a `PEAK` grows to it and succeeds. Any other lasts until it is stopped. */
async function pretend(run: AssignedRun): Promise<RunEnd> {
  run.started();
  const memoryPeakBytes = Number(run.assignment.env?.PEAK) * MiB;
  if (!memoryPeakBytes && !run.signal.aborted) await once(run.signal, 'abort');
  while (run.limits.memoryBytes < memoryPeakBytes) if (!(await run.grow(run.limits.memoryBytes))) break;
  return memoryPeakBytes ? { memoryPeakBytes } : {};
}

async function runToEnd(document: object): Promise<void> {
  const { api } = dashboard.cluster;
  const [{ id }] = (await api.apply([document])).items;
  await expect.poll(async () => (await api.call('job', { params: { id } })).status).toBe('succeeded');
}

async function expectUsable(...inView: Locator[]): Promise<void> {
  await expectAccessible(dashboard.page);
  await expectFitsPhone(dashboard.page, ...inView);
}

it.each([
  [
    '/ui/queue',
    ['No job waits', 'No room has been reserved', 'No run has been preempted', 'No job has waited', 'no schedule'],
  ],
  ['/ui/queue/pipelines/nothing', ['There is no job "nothing"']],
  ['/ui/teams', ['No team has any work yet']],
  ['/ui/teams/usage', ['No work has held anything']],
  ['/ui/learned', ['No run has been measured yet', 'No run has had to grow', 'No node is in doubt']],
])('says what is missing at %s', async (address, texts) => {
  await dashboard.page.goto(address);
  for (const text of texts) await shows(main(), text);
  await expectUsable();
});

it('says what is wrong with a filter', async () => {
  await dashboard.page.goto('/ui/queue?team=a%20b');
  await shows(main().getByRole('alert'), 'team: ');
  await dashboard.page.goto('/ui/teams/usage?from=2026-02-01&to=2026-01-01');
  await shows(main().getByRole('alert'), 'must not be later');
});

it('shows what families ask and need, what was freed, a run that grew and a bad node', async () => {
  const { cluster, bus, page } = dashboard;
  await cluster.api.apply([
    { kind: 'policy', sizing: { jobs: 'auto' }, liveness: { suspectAfter: '1h', lostAfter: '2h', startWithin: '1h' } },
    { kind: 'team', name: 'bio', share: 3, quota: { cpu: 12 } },
  ]);
  connection = await SharedConnection.open(cluster.connection.nats);
  const telemetry = { capacity: { cpuMillis: 8000, memoryBytes: 16 * GiB }, runtimes: ['process' as const] };
  for (const node of ['n1', 'n2']) {
    const options = { stateDir: false as const, telemetry, grows: true, run: pretend, resize: (_, limits) => limits };
    agents.push(await Agent.start({ join: { node, connection }, ...options }));
  }
  const align = job('align', 'bio', { resources: { memory: '8Gi' }, env: { PEAK: 200 } });
  for (const document of [align, align, job('chem-fold', 'chem', { env: { PEAK: 300 } })]) await runToEnd(document);

  for (const node of ['ci-1', 'ci-2']) await report(bus, node, 'berth.node.telemetry', { ...telemetry, runtimes: [] });
  const finishedAt = new Date().toISOString();
  const startedAt = new Date(Date.parse(finishedAt) - 2 * HOUR_MS).toISOString();
  const lint = { startedAt, finishedAt, limits: { memoryBytes: 4 * GiB }, memoryPeakBytes: 680 * MiB };
  const ended = (node: string, runId: string, workload: string, fields = {}) => ({
    ...JSON.parse(reportJson(node, 'berth.run.finished', outcomeOf({ runId, workload }, fields))),
    subject: node,
  });
  const tests = ['a', 'b', 'c', 'd'].flatMap((id) => [
    ended('ci-2', id, 'test'),
    ended('ci-1', id, 'test', { result: 'failed', exitCode: 1 }),
  ]);
  // Unlike NATS, this route keeps their order.
  await cluster.api.call('reports', {
    body: [ended('ci-2', 'lint', 'lint', lint), ...tests, ended('ci-2', 'e', 'test')],
  });

  await tabTo(link('Learned'));
  await press(page, 'Enter');
  const cell = (family: string, name: string) => row('Families', family).locator(`[data-name="${name}"]`);
  await shows(row('Families', 'lint'), /oversized.*4Gi1Gi.*Lower its cap to 1Gi/);
  await shows(cell('lint', 'Could free GiB-h'), /^6$/);
  await shows(main().getByRole('definition'), /^6 GiB-hours$/);
  await shows(cell('bio/align', 'Freed GiB-h'), /[1-9]/);
  await shows(row('Runs that grew', 'chem-fold'), /succeeded.*256Mi384Mi300Mi/);
  await shows(row('Bad nodes', 'ci-1'), /−\d/);
  expect(await row('Bad nodes', 'ci-2').count()).toBe(0);
  await expectUsable(cell('lint', 'Advice'));

  await tabTo(page.getByLabel('Find a family'));
  await page.keyboard.type('align');
  await row('Families', 'lint').waitFor({ state: 'detached' });
  await row('Families', 'bio/align').waitFor();
});

it('downloads the usage that the command line prints', async () => {
  const { cluster, page } = dashboard;
  await page.goto('/ui/teams');
  await tabTo(link('Usage'));
  await press(page, 'Enter');
  await row('Usage', 'chem').waitFor();
  await page.getByRole('combobox', { name: 'By' }).selectOption('family');
  await tabTo(button('Add up'));
  await press(page, 'Enter');
  await row('Usage', 'bio/align').waitFor();
  await expectUsable(button('Download CSV'));

  // Every run has ended, so the totals are at rest.
  await tabTo(button('Download CSV'));
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Enter')]);
  expect(download.suggestedFilename()).toBe('usage-by-family.csv');
  const { stdout } = await cluster.berth(['usage', '--by', 'family', '--csv']);
  expect(await readFile(await download.path(), 'utf8')).toBe(stdout);

  await page.goto('/ui/teams/usage?to=2001-01-01');
  await shows(main(), 'No work has held anything');
});

it('shows a preemption, the reservations around it, and the next firing of a schedule', async () => {
  const { cluster, page } = dashboard;
  await page.goto('/ui/queue');
  await cluster.api.apply([job('chem-spot', 'chem', { ...wide, tasks: 2, preemptible: true })]);
  await expect.poll(() => cluster.api.list('runs', { status: 'running' })).toHaveLength(2);
  const year = new Date().getUTCFullYear();
  // Half a year from now, so that it cannot fire meanwhile.
  const month = ((new Date().getUTCMonth() + 6) % 12) + 1;
  await cluster.api.apply([
    job('urgent', 'bio', { ...wide, priority: 5 }),
    { kind: 'schedule', name: 'chem-yearly', team: 'chem', cron: `0 2 1 ${month} *`, job: { command: ['x'] } },
  ]);

  await shows(row('Preemptions', 'chem-spot'), 'work of team bio needs its room: that has priority 5');
  await shows(row('Reservations', 'urgent'), /ended.*Kept for/);
  await shows(row('Waiting', 'chem-spot'), /2 × 8 CPU, 1Gi.*1 running/);
  await shows(row('Reservations', 'chem-spot'), 'standing');
  await cluster.api.apply([job('chem-next', 'chem', { ...wide, priority: 1, tasks: 2, gang: true })]);
  await shows(row('Waiting', 'chem-next'), 'Gang of 2');
  await shows(row('Reservations', 'chem-next'), /standing.*and 1 more.*Expected/);
  await shows(row('Reservations', 'chem-spot'), 'overtaken');
  const nextAt = new Date(Date.UTC(month > 6 ? year : year + 1, month - 1, 1, 2)).toISOString();
  await row('Schedules', /in 1\d\dd/)
    .locator(`time[datetime="${nextAt}"]`)
    .waitFor();
  await expectUsable(row('Reservations', 'chem-next').getByRole('img'));

  await tabTo(page.getByRole('textbox', { name: 'Team' }));
  await page.keyboard.type('bio\n');
  await shows(card('Preemptions'), 'No run has been preempted');
  await row('Reservations', 'urgent').waitFor();
  expect(await main().textContent()).not.toContain('chem-');
});

it('names a schedule and a team among the events', async () => {
  const { page } = dashboard;
  await page.goto('/ui/events?type=schedule.applied');
  await shows(main().getByRole('cell'), /^chem-yearly$/);
  expect(eventStory((await dashboard.cluster.events({ type: 'schedule.applied' }))[0])).toMatch(/^chem-yearly: /);
  await page.goto('/ui/events?type=team.applied');
  await link('bio', main()).click();
  await card('Use of team bio').waitFor();
});

it("draws a team's use against its share and its quota", async () => {
  const { page } = dashboard;
  await page.goto('/ui/teams?team=chem&period=10m');
  await shows(row('Teams', 'bio'), '50% (due 75%)');
  await shows(row('Teams', 'chem'), '50% (due 25%)');
  await tabTo(link('bio', card('All teams')));
  await press(page, 'Enter');
  const use = card('Use of team bio');
  await shows(use, /Booked now8Its share now12 of 16 in serviceQuota12/);
  await use.getByRole('img', { name: /^CPUs of team bio over time: up to .*now 12$/ }).waitFor();
  await shows(use.getByRole('img'), /Booked.*Its share.*Quota/);
  await expectUsable(row('Teams', 'bio').getByText('due 75%'));
  await page.getByLabel('Resource').selectOption('memory');
  await shows(use, /Booked now1GiIts share now24Gi of 32Gi in serviceQuotaNone/);

  await dashboard.cluster.api.apply([{ kind: 'team', name: 'Optics' }]);
  await page.getByLabel('Find a team').fill('Optics');
  await shows(row('Teams', 'Optics'), 'idle');
  await dashboard.cluster.api.call('deleteTeam', { params: { id: 'Optics' } });
});

it("draws a pipeline's graph, and follows its jobs", async () => {
  const { cluster, page } = dashboard;
  const quick = { env: { PEAK: 10 } };
  await cluster.api.apply([
    job('fetch', 'bio', { ...quick, hold: true }),
    job('build', 'bio', { ...quick, after: 'fetch' }),
    job('alert', 'bio', { ...quick, after: [{ job: 'build', when: 'failed' }] }),
    job('publish', 'bio', { ...quick, after: ['fetch', 'build'] }),
  ]);
  await page.goto('/ui/queue');
  await shows(row('Pipelines', 'fetch to publish'), '4 waiting');
  await tabTo(link('fetch to publish'));
  await press(page, 'Enter');
  await shows(row('Jobs', 'publish-'), 'Once fetch succeeds, and build succeeds.');
  await shows(row('Jobs', 'alert-'), 'Once build fails.');
  const box = (name: string) => card('Graph').getByRole('link', { name });
  const lefts = await Promise.all(['fetch', 'build', 'publish'].map(async (name) => (await box(name).boundingBox()).x));
  expect([lefts[0] < lefts[1], lefts[1] < lefts[2], await card('Graph').locator('path').count()]).toEqual([
    true,
    true,
    4,
  ]);
  await expectUsable(row('Jobs', 'alert-').getByText('Once build fails.'));

  await box('build').click();
  await link('Its graph').click();
  await box('alert').waitFor();
  await cluster.api.call('deleteJob', { params: { id: 'fetch' } });
  await shows(box('publish'), 'cancelled');
});

it('shows a part of a large pipeline, and lists it once', async () => {
  const { cluster, page } = dashboard;
  const parts = Array.from({ length: 130 }, (_, index) => job(`chem-part-${index}`, 'chem', { after: 'chem-root' }));
  const [root] = (await cluster.api.apply([job('chem-root', 'chem', { hold: true }), ...parts])).items;
  await page.goto(`/ui/queue/pipelines/${root.number}`);
  await shows(main(), 'It has more jobs than these');
  const partial = async () => (await cluster.api.call('pipelines', {})).items.map((each) => each.partial);
  await expect.poll(partial).toEqual([true, false]);
});

it("shows a member nothing of another team's work", async () => {
  const token = await dashboard.issueToken({ role: 'member', name: 'ada', team: 'bio' });
  const page = await dashboard.signIn(token);
  for (const [address, texts] of Object.entries({
    '/ui/queue?team=chem': ['urgent', 'fetch to publish', 'Only the work of bio'],
    '/ui/workloads/urgent?job=gone': ['There is no job "gone"', 'See what else has this name'],
    '/ui/workloads/absent': ['has run for your team'],
    '/ui/teams?team=chem': ['Its share now12 of 16'],
    '/ui/teams/usage?by=family': ['bio/align'],
    '/ui/learned': ['bio/align', 'No run has had to grow', 'ci-1'],
  })) {
    await page.goto(address);
    for (const text of texts) await shows(main(page), text);
    expect(await main(page).textContent(), address).not.toMatch(/chem|lint/);
  }

  const size = { kind: 'profile', memory: '1Gi', cpu: 1 };
  await dashboard.cluster.api.apply([
    { ...size, name: 'ours', team: 'bio' },
    { ...size, name: 'theirs', team: 'chem' },
  ]);
  await page.goto('/ui/profiles/ours');
  await shows(main(page), 'AdviceNone');
  await page.goto('/ui/profiles/theirs');
  await shows(main(page), 'Memory cap');
  expect(await main(page).textContent()).not.toContain('AdviceNone');

  const member = new ApiClient({ api: dashboard.cluster.connection.api, token });
  const [{ id, number }] = await dashboard.cluster.api.list('jobs', { workload: 'chem-root' });
  for (const job of [id, String(number)])
    await expect(member.call('pipelines', { query: { job } })).rejects.toThrow(`There is no job "${job}".`);
  await expect(member.call('teamHistory', { params: { id: 'chem' } })).rejects.toThrow('There is no team "chem".');
});
