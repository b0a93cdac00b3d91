import { jobSubmitted, serviceApplied } from '@berth/builders';
import { GiB } from '@berth/contracts';
import { expect, it } from 'vitest';
import { eventLine } from './event-line';
import { listTable } from './lists';
import { printable } from './printable';

const NOW = '2026-01-31T12:00:00.250Z';
const reason = (message: string) => ({ code: 'any', message });
const tableOf = (list, items) => listTable(list, items, Date.parse(NOW));

it('shows what is booked on each node, and what an operator has done to it', () => {
  const idle = {
    ...{ id: 'n1', status: 'ready', runs: 0, runtimes: ['process'], overrides: [] },
    capacity: { cpuMillis: 8000, memoryBytes: 16 * GiB },
    booked: { cpuMillis: 0, memoryBytes: 0, gpus: [] },
  };
  const busy = {
    ...{ ...idle, id: 'gpu-box', status: 'draining', runs: 1, blockedBy: ['web-a-1'] },
    capacity: { ...idle.capacity, gpus: [{ id: '0' }, { id: '1' }] },
    booked: { cpuMillis: 500, memoryBytes: 6 * GiB, gpus: [{ id: '1', millis: 250 }] },
    reputation: { status: 'trusted', score: 0.916 },
    overrides: [{ override: 'avoid', workload: 'build' }],
  };
  expect(tableOf('nodes', [idle, busy])).toEqual([
    'NODE     STATUS    RUNS  CPU     MEMORY    GPUS    REPUTATION  RUNTIMES  NOTES',
    'n1       ready     0     0/8     0/16Gi    -       -           process',
    'gpu-box  draining  1     500m/8  6Gi/16Gi  0.25/2  0.92        process   waits for 1 run: web-a-1; avoid for build',
  ]);
});

it('shows why work waits', () => {
  const job = { id: 'build-1', status: 'waiting', tasks: 4, running: 1, succeeded: 2, failed: 0 };
  expect(tableOf('jobs', [{ ...job, submittedAt: '2026-01-31T11:58:30Z', reason: reason('No room.') }])).toEqual([
    'JOB      STATUS   SUCCEEDED  RUNNING  FAILED  AGE    REASON',
    'build-1  waiting  2/4        1        0       1m30s  No room.',
  ]);
});

it("keeps users' text from steering the terminal or breaking a row", () => {
  const run = { id: 'a\u001b[2J', workload: 'w', node: 'n1', status: 'failed', message: 'one\ntwo\u009b\u202e' };
  expect(tableOf('runs', [run])).toEqual([
    'RUN         WORKLOAD  NODE  STATUS  REASON',
    'a\\u001b[2J  w         n1    failed  one\\ntwo\\u009b\\u202e',
  ]);
  expect(JSON.parse(printable(JSON.stringify(run)))).toEqual(run);
});

it('words each event on one line, with its reason or its actor', () => {
  const size = { cpuMillis: 2000, memoryBytes: 4 * GiB };
  const events = [
    { ...serviceApplied('web', { replicas: 3 }), actor: 'admin' },
    jobSubmitted('train', { profile: 'big', resources: { gpu: 0.5 } }, 'train-1'),
    { type: 'berth.run.assigned', subject: 'n2', data: { runId: 'web-a-1', reason: reason('Most room.') } },
    { type: 'berth.run.finished', subject: 'n2', data: { runId: 'r', result: 'failed', exitCode: 7 } },
    { type: 'berth.profile.advised', data: { profile: 'big', from: size, to: { ...size, memoryBytes: GiB } } },
    { type: 'berth.node.invented', subject: 'n3', data: { node: 'n3', reason: reason('From a later release.') } },
  ];
  expect(events.map((event, index) => eventLine({ position: `${index + 8}`, time: NOW, ...event }))).toEqual([
    '     8  2026-01-31T12:00:00Z  service.applied       web: 3 replicas of 100m CPU, 256Mi (by admin)',
    '     9  2026-01-31T12:00:00Z  job.submitted         train-1: 1 task of profile big, 0.5 GPU',
    '    10  2026-01-31T12:00:00Z  run.assigned          web-a-1 on n2: Most room.',
    '    11  2026-01-31T12:00:00Z  run.finished          r on n2: failed with exit code 7',
    '    12  2026-01-31T12:00:00Z  profile.advised       big: 2 CPU, 4Gi to 2 CPU, 1Gi',
    '    13  2026-01-31T12:00:00Z  node.invented         n3: From a later release.',
  ]);
});
