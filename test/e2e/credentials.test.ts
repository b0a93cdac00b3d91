import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { subjects } from '@berth/contracts';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Cluster } from '../support/cluster';

let cluster: Cluster;

beforeAll(async () => {
  cluster = await Cluster.start();
});

afterAll(() => cluster?.stop());

const modeOf = (file) => (statSync(file).mode & 0o777).toString(8);

async function connectAs(node) {
  const { nats } = await cluster.joinFile(node);
  return cluster.connectNats(nats, { reconnect: false, inboxPrefix: subjects.inbox(node) });
}

it('lets a node publish its own reports, sync and answers, and nothing else', async () => {
  const own = ['berth.v1.report.a.telemetry', 'berth.v1.sync.a', 'berth.v1.logs.a.answer.1'];
  const others = [
    'berth.v1.report.b.telemetry',
    'berth.v1.sync.b',
    'berth.v1.logs.b.answer.1',
    'berth.v1.logs.b.read',
    'berth.v1.command.a.assign',
    'berth.v1.command.b.assign',
    'berth.v1.decision.run.assigned',
    'berth.v1.inbox.b.1',
    '$JS.API.INFO',
  ];
  const [admin, node] = [await cluster.connectNats(), await connectAs('a')];
  const heard = [];
  // What JetStream then delivers to the services has a reply subject.
  admin.subscribe('>', {
    callback: (_, message) => void (message.string() === 'probe' && !message.reply && heard.push(message.subject)),
  });
  await admin.flush();

  for (const subject of [...others, ...own]) node.publish(subject, 'probe');

  await expect.poll(() => heard).toEqual(own);
});

it('lets a node hear its own commands, requests and inbox, and nothing else', async () => {
  const own = ['berth.v1.command.a.assign', 'berth.v1.logs.a.read', 'berth.v1.logs.a.identify', 'berth.v1.inbox.a.1'];
  const others = ['berth.v1.command.b.assign', 'berth.v1.logs.b.read', 'berth.v1.inbox.b.1', '_INBOX.1'];
  const [admin, node] = [await cluster.connectNats(), await connectAs('a')];
  const heard = [];
  for (const subject of [...others, ...own, 'berth.v1.command.*.assign', 'berth.v1.decision.>', '>']) {
    node.subscribe(subject, { callback: (error, message) => void (error || heard.push(message.subject)) });
  }
  await node.flush();

  for (const subject of [...others, 'berth.v1.decision.probe', ...own]) admin.publish(subject, 'probe');

  await expect.poll(() => heard).toEqual(own);
});

it('disconnects a revoked node, and never admits that credential again', async () => {
  const revoked = await cluster.joinFile('gone');
  const node = await connectAs('gone');

  expect((await cluster.berth(['token', 'node', 'gone', '--revoke'])).code).toBe(0);

  await expect.poll(() => node.isClosed()).toBe(true);
  await connectAs('gone');
  await expect(cluster.connectNats(revoked.nats)).rejects.toThrow('Authorization Violation');
});

it('admits every one of several nodes whose credentials are made at once', async () => {
  const nodes = await Promise.all(['c', 'd', 'e'].map(connectAs));

  await expect(Promise.all(nodes.map((node) => node.rtt()))).resolves.toHaveLength(3);
});

it('writes a join file that only its owner can read, and from which an agent joins', async () => {
  writeFileSync(join(cluster.folder, 'n2.json'), 'an older file', { mode: 0o644 });

  await cluster.startAgent('n2');

  expect(modeOf(join(cluster.folder, 'n2.json'))).toBe('600');
});

it('refuses a name that is no node id', async () => {
  expect(await cluster.berth(['token', 'node', 'a.>'])).toMatchObject({
    code: 2,
    stderr: `A node's id must be 1 to 128 letters, digits, "_" or "-", not "a.>".\n`,
  });
});

it('keeps credentials out of argument lists, logs and files that others can read', () => {
  const { token, nats, database, pids } = cluster.connection;
  const local = JSON.parse(readFileSync(join(cluster.directory, 'join.json'), 'utf8'));
  const secrets = [token, ...[nats, database, local.nats].map((url) => new URL(url).password)];
  const holdsSecret = (file) => secrets.some((secret) => readFileSync(file).includes(secret));
  const holders = readdirSync(cluster.directory, { recursive: true })
    .filter((name) => !/^(postgres\/data|nats\/store)/.test(name))
    .map((name) => join(cluster.directory, name))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile() && holdsSecret(file));

  expect(Object.values(pids).filter((pid) => holdsSecret(`/proc/${pid}/cmdline`))).toEqual([]);
  expect(new Set(holders.map(modeOf))).toEqual(new Set(['600']));
  expect(holders.filter((file) => file.includes('/logs/'))).toEqual([]);
});
