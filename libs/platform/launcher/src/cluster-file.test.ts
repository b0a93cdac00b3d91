import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { nodeIdOfHost, renewClusterFile } from './cluster-file';

let directory;

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'berth-cluster-file-'));
  return () => rmSync(directory, { recursive: true });
});

async function occupy(port) {
  const server = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
}

it('keeps every secret, and gives up only the ports that are taken', async () => {
  const first = await renewClusterFile(directory, 0);
  await occupy(first.postgres.port);

  const second = await renewClusterFile(directory, 0);

  expect(second.postgres.port).not.toBe(first.postgres.port);
  expect(second).toEqual({ ...first, postgres: { ...first.postgres, port: second.postgres.port } });
});

it('refuses a port that was asked for and is taken', async () => {
  const { api } = await renewClusterFile(directory, 0);
  await occupy(api.port);

  await expect(renewClusterFile(directory, api.port)).rejects.toThrow(`Port ${api.port} is in use`);
});

it('refuses the directory of a later release', async () => {
  writeFileSync(join(directory, 'cluster.json'), '{"version": 2}');

  await expect(renewClusterFile(directory, 0)).rejects.toThrow(
    'version: is not one that this release of Berth can read',
  );
});

it('makes a node id of any host name', () => {
  expect(['ci-7.example.org', 'büro', ''].map(nodeIdOfHost)).toEqual(['ci-7-example-org', 'b-ro', 'local']);
});
