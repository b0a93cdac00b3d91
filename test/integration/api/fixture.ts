import { start } from '@berth/api';
import { ApiClient } from '@berth/client';
import { readModelOwners } from '@berth/decider';
import { EventLog, Lease, openDatabase, readCheckpoint, writeViews } from '@berth/event-log';
import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import { threadProgram } from '../../support/program';
import { freshDatabase, startServers } from '../../support/servers';

export const TOKEN = 'the-admin-token';

export const job = (name = 'build', rest = {}) => ({ kind: 'job', name, command: ['make'], ...rest });
export const service = (name = 'web', rest = {}) => ({ kind: 'service', name, command: ['serve'], ...rest });

async function startApi(servers) {
  const urls = { natsUrl: servers.natsUrl, databaseUrl: await freshDatabase(servers.databaseUrl) };
  const options = { ...urls, host: '127.0.0.1', port: 0, token: TOKEN, threadProgram };
  let api = await start(options);
  const { url } = api;
  const database = openDatabase(urls.databaseUrl);
  const log = new EventLog(database);

  return {
    ...urls,
    url,
    database,
    log,
    client: new ApiClient({ api: url, token: TOKEN }),

    /** Sends `POST /v1/apply` and the like. A body that is not text is sent as JSON. */
    async http(line: string, body?, headers = {}) {
      const [method, path] = line.split(' ');
      const response = await fetch(url + path, {
        method,
        headers: { authorization: `Bearer ${TOKEN}`, ...headers },
        body: typeof body === 'string' ? body : JSON.stringify(body),
      });
      return { status: response.status, headers: response.headers, body: await response.json() };
    },

    /** What operators have appended. */
    recorded: () => log.read({ after: 0, limit: 100_000, source: 'berth/api' }),

    /** Stores items as their service would, and moves its checkpoint to the head. */
    async project(model, views) {
      const owner = readModelOwners[model];
      const heard = { type: 'berth.node.heard', source: 'berth/liveness', data: { node: 'elsewhere' } };
      const { position } = await log.append([heard]);
      const keyOf = ({ node, id }) => (model === 'runs' ? `${node}/${id}` : id);
      const changes = views.map((view) => ({ model, key: keyOf(view), position, view }));
      await writeViews(database, owner, { from: await readCheckpoint(database, owner), to: position }, changes);
    },

    /** Makes a service look alive. */
    lead: (owner) => new Lease(database, owner, 'test').claim(60_000),

    async restart(changes = {}) {
      await api.stop();
      api = await start({ ...options, port: Number(new URL(url).port), ...changes });
    },

    stop: () => Promise.all([api.stop(), database.close()]),
  };
}

/** An API on an empty database for each test. The services are not running: tests fill their read models. */
export function useApi() {
  const api = {} as Awaited<ReturnType<typeof startApi>>;
  let servers;
  beforeAll(async () => void (servers = await startServers()));
  afterAll(() => servers.stop());
  beforeEach(async () => void Object.assign(api, await startApi(servers)));
  afterEach(() => api.stop());
  return api;
}
