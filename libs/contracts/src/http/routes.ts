import * as z from 'zod';
import type { WrittenKeys } from '../documents/document-of';
import { documentKinds } from '../documents/kinds';
import { choice, duration, mapping, name, numeric, positiveDuration } from '../documents/values';
import { HOUR_MS } from '../duration';
import type { PublishedEvent } from '../events/envelopes';
import type { Explanation, Preview } from '../explanation';
import { nodeId } from '../fields';
import type { FleetView } from '../fleet-view';
import type { OutputPiece } from '../node-requests';
import type { NodeGroupList } from '../policy/node-groups';
import type { PolicyInForce } from '../policy/policy';
import type { LogProgress } from '../progress';
import { secretBody, secretQuery, type SecretView } from '../secrets';
import type { ProfilePeaks } from '../peaks';
import type { Usage } from '../usage';
import type {
  AdviceView,
  JobView,
  NodeView,
  ProfileView,
  RevisionList,
  RunView,
  ScheduleView,
  ServiceView,
  TeamView,
  VolumeView,
} from '../views';
import type { WebhookList } from '../webhooks';
import type {
  Accepted,
  Applied,
  Cancelled,
  Identity,
  IssuedToken,
  Page,
  Reported,
  RolledBack,
  Ticket,
  TokenList,
} from './answers';
import {
  endpointFilters,
  endpointsQuery,
  traefikQuery,
  type EndpointPage,
  type PrometheusTargets,
  type TraefikConfiguration,
} from './endpoints';
import { jobRoutes } from './job-routes';
import { natsUsersNews } from './nats-users';
import {
  adviceQuery,
  applyQuery,
  cancelQuery,
  documentsQuery,
  eventsQuery,
  eventStreamQuery,
  explainQuery,
  fleetQuery,
  issueQuery,
  itemId,
  itemQuery,
  listQueries,
  outputQuery,
  progressQuery,
  runQuery,
  secretsQuery,
  usageQuery,
  volumeDeletionQuery,
} from './queries';
import { queueRoutes } from './queue-routes';
import { roles } from './roles';
import { answers, type Route } from './route';
import { sessionRoutes } from './session-routes';
import { signalRoutes } from './signal-routes';

export { natsUserChange, type NatsUserChange, type NatsUsersNews } from './nats-users';
export {
  requestParts,
  type AnswerOf,
  type InputOf,
  type QueryOf,
  type RequestOf,
  type RequestPart,
  type Route,
} from './route';

const operators = ['operator'] as const;
const readers = ['reader', 'operator'] as const;
/** The handlers of routes that let members in show a member only their own team's. */
const readOwn = { method: 'GET', roles: [...readers, 'member'] } as const;
const follow = { method: 'GET', roles: ['subscriber', ...readers, 'member'] } as const;
const submitters = ['operator', 'member'] as const;

const item = { params: z.object({ id: itemId }) };
const deletion = { method: 'DELETE', roles: operators, ...item, ...answers<Accepted>() } as const;
const maintenance = {
  method: 'POST',
  roles: operators,
  params: z.object({ id: nodeId }),
  ...answers<Accepted>(),
} as const;

const token = {
  path: '/v1/tokens/:role/:name',
  roles: operators,
  params: z.object({ role: choice(roles), name }),
} as const;

const secret = {
  path: '/v1/secrets/:name',
  roles: submitters,
  params: z.object({ name }),
  query: secretQuery,
  ...answers<Accepted>(),
} as const;

const drain = mapping({ deadline: duration.default(HOUR_MS) }).prefault({});

const override = mapping({
  override: choice(['force', 'avoid', 'clear']),
  workload: name.optional(),
  for: positiveDuration.optional(),
  only: z
    .boolean()
    .optional()
    .describe('With `clear`: leave the overrides for other workloads, even if none is named.'),
})
  .refine((body) => body.override !== 'clear' || body.for === undefined, {
    path: ['for'],
    error: 'goes only with force or avoid',
  })
  .refine((body) => body.override === 'clear' || !body.only, { path: ['only'], error: 'goes only with clear' });

/** `parseDocuments` checks the items, with a limit on how many problems it collects. */
const documents = { method: 'POST', body: z.array(z.unknown(), 'must be a JSON array of documents') } as const;

export const routes = {
  apply: { ...documents, path: '/v1/apply', roles: submitters, query: applyQuery, ...answers<Applied>() },
  preview: { ...documents, path: '/v1/preview', roles: readOwn.roles, query: applyQuery, ...answers<Preview>() },
  explain: { ...readOwn, path: '/v1/explain/:id', ...item, query: explainQuery, ...answers<Explanation>() },
  events: { ...follow, path: '/v1/events', query: eventsQuery, ...answers<Page<PublishedEvent>>() },
  /** Server-Sent Events. The answer is that of each `data:` line. */
  eventStream: { ...follow, path: '/v1/events/stream', query: eventStreamQuery, ...answers<PublishedEvent>() },
  reports: {
    method: 'POST',
    path: '/v1/reports',
    roles: ['reporter', 'operator'],
    body: z.union(
      [z.array(z.unknown()), z.record(z.string(), z.unknown())],
      'must be a JSON array of reports, or one report',
    ),
    ...answers<Reported>(),
  },

  progress: { ...readOwn, path: '/v1/progress', query: progressQuery, ...answers<LogProgress>() },
  fleet: { ...readOwn, path: '/v1/fleet', query: fleetQuery, ...answers<FleetView>() },
  nodes: { ...readOwn, path: '/v1/nodes', query: listQueries.nodes, ...answers<Page<NodeView>>() },
  services: { ...readOwn, path: '/v1/services', query: listQueries.services, ...answers<Page<ServiceView>>() },
  jobs: { ...readOwn, path: '/v1/jobs', query: listQueries.jobs, ...answers<Page<JobView>>() },
  runs: { ...readOwn, path: '/v1/runs', query: listQueries.runs, ...answers<Page<RunView>>() },
  profiles: { ...readOwn, path: '/v1/profiles', query: listQueries.profiles, ...answers<Page<ProfileView>>() },
  schedules: { ...readOwn, path: '/v1/schedules', query: listQueries.schedules, ...answers<Page<ScheduleView>>() },
  teams: { ...readOwn, path: '/v1/teams', query: listQueries.teams, ...answers<Page<TeamView>>() },
  volumes: { ...readOwn, path: '/v1/volumes', query: listQueries.volumes, ...answers<Page<VolumeView>>() },
  nodeGroups: { ...readOwn, path: '/v1/node-groups', ...answers<NodeGroupList>() },
  advice: { ...readOwn, path: '/v1/advice', query: adviceQuery, ...answers<Page<AdviceView>>() },

  node: { ...readOwn, path: '/v1/nodes/:id', ...item, query: itemQuery, ...answers<NodeView>() },
  service: { ...readOwn, path: '/v1/services/:id', ...item, query: itemQuery, ...answers<ServiceView>() },
  job: { ...readOwn, path: '/v1/jobs/:id', ...item, query: itemQuery, ...answers<JobView>() },
  run: { ...readOwn, path: '/v1/runs/:id', ...item, query: runQuery, ...answers<RunView>() },
  profile: { ...readOwn, path: '/v1/profiles/:id', ...item, query: itemQuery, ...answers<ProfileView>() },
  peaks: { ...readOwn, path: '/v1/profiles/:id/peaks', ...item, ...answers<ProfilePeaks>() },
  schedule: { ...readOwn, path: '/v1/schedules/:id', ...item, query: itemQuery, ...answers<ScheduleView>() },
  team: { ...readOwn, path: '/v1/teams/:id', ...item, query: itemQuery, ...answers<TeamView>() },
  volume: { ...readOwn, path: '/v1/volumes/:id', ...item, query: itemQuery, ...answers<VolumeView>() },
  webhooks: { method: 'GET', roles: readers, path: '/v1/webhooks', ...answers<WebhookList>() },
  policy: { method: 'GET', roles: readers, path: '/v1/policy', ...answers<PolicyInForce>() },
  output: { ...readOwn, path: '/v1/runs/:id/output', ...item, query: outputQuery, ...answers<OutputPiece>() },

  endpoints: { ...readOwn, path: '/v1/endpoints', query: endpointsQuery, ...answers<EndpointPage>() },
  prometheusTargets: {
    ...readOwn,
    path: '/v1/endpoints/prometheus',
    query: endpointFilters,
    ...answers<PrometheusTargets>(),
  },
  traefikConfiguration: {
    ...readOwn,
    path: '/v1/endpoints/traefik',
    query: traefikQuery,
    ...answers<TraefikConfiguration>(),
  },
  documents: {
    ...readOwn,
    path: '/v1/documents/:kind',
    params: z.object({ kind: choice(documentKinds) }),
    query: documentsQuery,
    ...answers<Page<WrittenKeys>>(),
  },

  usage: { ...readOwn, path: '/v1/usage', query: usageQuery, ...answers<Usage>() },
  ...queueRoutes,

  ...jobRoutes,
  revisions: { ...readOwn, path: '/v1/services/:id/revisions', ...item, ...answers<RevisionList>() },
  restart: { method: 'POST', path: '/v1/services/:id/restart', roles: submitters, ...item, ...answers<Accepted>() },
  rollback: {
    method: 'POST',
    path: '/v1/services/:id/rollback',
    roles: submitters,
    ...item,
    body: mapping({ to: numeric(z.int().min(1)).optional() }).prefault({}),
    ...answers<RolledBack>(),
  },

  deleteService: { ...deletion, path: '/v1/services/:id', roles: submitters },
  deleteJob: {
    method: 'DELETE',
    path: '/v1/jobs/:id',
    roles: submitters,
    ...item,
    query: cancelQuery,
    ...answers<Cancelled>(),
  },
  deleteProfile: { ...deletion, path: '/v1/profiles/:id', roles: submitters },
  deleteSchedule: { ...deletion, path: '/v1/schedules/:id', roles: submitters },
  deleteVolume: { ...deletion, path: '/v1/volumes/:id', roles: submitters, query: volumeDeletionQuery },
  deleteTeam: { ...deletion, path: '/v1/teams/:id' },
  deleteWebhook: { ...deletion, path: '/v1/webhooks/:id' },
  deleteNode: { ...deletion, path: '/v1/nodes/:id', params: maintenance.params },

  ...signalRoutes,
  ...sessionRoutes,

  secrets: { ...readOwn, path: '/v1/secrets', query: secretsQuery, ...answers<Page<SecretView>>() },
  setSecret: { ...secret, method: 'PUT', body: secretBody },
  deleteSecret: { ...secret, method: 'DELETE' },

  cordon: { ...maintenance, path: '/v1/nodes/:id/cordon' },
  uncordon: { ...maintenance, path: '/v1/nodes/:id/uncordon' },
  trust: { ...maintenance, path: '/v1/nodes/:id/trust' },
  drain: { ...maintenance, path: '/v1/nodes/:id/drain', body: drain },
  override: { ...maintenance, path: '/v1/nodes/:id/override', body: override },

  whoami: { method: 'GET', path: '/v1/whoami', roles, ...answers<Identity>() },
  ticket: { method: 'POST', path: '/v1/tickets', roles: readOwn.roles, ...answers<Ticket>() },
  tokens: { method: 'GET', path: '/v1/tokens', roles: operators, ...answers<TokenList>() },
  issueToken: { ...token, method: 'PUT', query: issueQuery, ...answers<IssuedToken>() },
  revokeToken: { ...token, method: 'DELETE', ...answers<Identity>() },
  recordNatsUsers: {
    method: 'POST',
    path: '/v1/tokens/nats',
    roles: operators,
    body: natsUsersNews,
    ...answers<Accepted>(),
  },
} as const satisfies Record<string, Route>;

export type Routes = typeof routes;
