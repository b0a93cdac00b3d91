import * as z from 'zod';
import { choice, duration, mapping, name, positiveDuration } from '../documents/values';
import { HOUR_MS } from '../duration';
import type { PublishedEvent } from '../events/cloud-event';
import type { Explanation, Preview } from '../explanation';
import { nodeId } from '../fields';
import type { OutputPiece } from '../node-requests';
import type { JobView, NodeView, ProfileView, RunView, ServiceView } from '../views';
import type { Accepted, Applied, Page } from './answers';
import { eventsQuery, explainQuery, itemId, listQueries, outputQuery, runQuery } from './queries';

export const requestParts = ['params', 'query', 'body'] as const;
export type RequestPart = (typeof requestParts)[number];

/** The one description of a route. The API checks requests against it, and the client is typed by it. */
export interface Route<Answer = unknown> extends Partial<Record<RequestPart, z.ZodType>> {
  method: 'GET' | 'POST' | 'DELETE';
  path: string;
  /** Only for the compiler. */
  answer?: Answer;
}

/** A request as a client writes it. */
export type RequestOf<R extends Route> = { [Part in keyof R & ('params' | 'body')]: z.input<R[Part]> } & {
  query?: QueryOf<R>;
};
export type QueryOf<R extends Route> = R extends { query: infer Query } ? z.input<Query> : never;
/** A request as its handler gets it. */
export type InputOf<R extends Route> = { [Part in keyof R & RequestPart]: z.output<R[Part]> };
export type AnswerOf<R extends Route> = NonNullable<R['answer']>;

function answers<Answer>(): Pick<Route<Answer>, 'answer'> {
  return {};
}

const item = { params: z.object({ id: itemId }) };
const deletion = { method: 'DELETE', ...item, ...answers<Accepted>() } as const;
const maintenance = { method: 'POST', params: z.object({ id: nodeId }), ...answers<Accepted>() } as const;

const drain = mapping({ deadline: duration.default(HOUR_MS) }).prefault({});

const override = mapping({
  override: choice(['force', 'avoid', 'clear']),
  workload: name.optional(),
  for: positiveDuration.optional(),
}).refine((body) => body.override !== 'clear' || body.for === undefined, {
  path: ['for'],
  error: 'goes only with force or avoid',
});

/** `parseDocuments` checks the items, with a limit on how many problems it collects. */
const documents = { method: 'POST', body: z.array(z.unknown(), 'must be a JSON array of documents') } as const;

export const routes = {
  apply: { ...documents, path: '/v1/apply', ...answers<Applied>() },
  preview: { ...documents, path: '/v1/preview', ...answers<Preview>() },
  explain: { method: 'GET', path: '/v1/explain/:id', ...item, query: explainQuery, ...answers<Explanation>() },
  events: { method: 'GET', path: '/v1/events', query: eventsQuery, ...answers<Page<PublishedEvent>>() },

  nodes: { method: 'GET', path: '/v1/nodes', query: listQueries.nodes, ...answers<Page<NodeView>>() },
  services: { method: 'GET', path: '/v1/services', query: listQueries.services, ...answers<Page<ServiceView>>() },
  jobs: { method: 'GET', path: '/v1/jobs', query: listQueries.jobs, ...answers<Page<JobView>>() },
  runs: { method: 'GET', path: '/v1/runs', query: listQueries.runs, ...answers<Page<RunView>>() },
  profiles: { method: 'GET', path: '/v1/profiles', query: listQueries.profiles, ...answers<Page<ProfileView>>() },

  node: { method: 'GET', path: '/v1/nodes/:id', ...item, ...answers<NodeView>() },
  service: { method: 'GET', path: '/v1/services/:id', ...item, ...answers<ServiceView>() },
  job: { method: 'GET', path: '/v1/jobs/:id', ...item, ...answers<JobView>() },
  run: { method: 'GET', path: '/v1/runs/:id', ...item, query: runQuery, ...answers<RunView>() },
  profile: { method: 'GET', path: '/v1/profiles/:id', ...item, ...answers<ProfileView>() },
  output: { method: 'GET', path: '/v1/runs/:id/output', ...item, query: outputQuery, ...answers<OutputPiece>() },

  deleteService: { ...deletion, path: '/v1/services/:id' },
  deleteJob: { ...deletion, path: '/v1/jobs/:id' },
  deleteProfile: { ...deletion, path: '/v1/profiles/:id' },

  cordon: { ...maintenance, path: '/v1/nodes/:id/cordon' },
  uncordon: { ...maintenance, path: '/v1/nodes/:id/uncordon' },
  drain: { ...maintenance, path: '/v1/nodes/:id/drain', body: drain },
  override: { ...maintenance, path: '/v1/nodes/:id/override', body: override },
} as const satisfies Record<string, Route>;

export type Routes = typeof routes;
