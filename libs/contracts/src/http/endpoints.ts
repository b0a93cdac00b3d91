import * as z from 'zod';
import { mapping, name, text } from '../documents/values';
import { amount } from '../fields';
import { accepted } from './answers';
import { limit, several, wait } from './queries';

/* Where the healthy replicas of services listen: as a list, and in the forms that Prometheus and Traefik ask for. */

const endpointView = z.object({
  service: z.string(),
  runId: z.string(),
  address: z.string().describe("What its node advertises, or else the node's host name, or else its id."),
  port: z.int(),
  node: z.string(),
  team: z.string(),
  index: amount,
  revision: amount,
});
export type EndpointView = z.infer<typeof endpointView>;

export const endpointPage = z.object({
  items: z.array(endpointView).describe('By service, and then by run id.'),
  next: z.string().optional().describe('While there is more: the `from` of the next page.'),
  version: z.string().describe('The same for the same endpoints, on every page and from every API.'),
  position: accepted.shape.position.describe('The page reflects the log up to here.'),
  head: amount.describe("The log's last position."),
});
export type EndpointPage = z.infer<typeof endpointPage>;

export const prometheusTargets = z.array(
  z.object({ targets: z.array(z.string()), labels: z.record(z.string(), z.string()) }),
);
export type PrometheusTargets = z.infer<typeof prometheusTargets>;

const balanced = <Server extends z.ZodType>(
  server: Server,
): z.ZodType<{ loadBalancer: { servers: z.output<Server>[] } }> =>
  z.object({ loadBalancer: z.object({ servers: z.array(server) }) });

export const traefikConfiguration = z.object({
  http: z
    .object({
      services: z.record(z.string(), balanced(z.object({ url: z.string() }))),
      routers: z.record(z.string(), z.object({ rule: z.string(), service: z.string() })).optional(),
    })
    .optional(),
  tcp: z.object({ services: z.record(z.string(), balanced(z.object({ address: z.string() }))) }).optional(),
});
export type TraefikConfiguration = z.infer<typeof traefikConfiguration>;

export const endpointFilters = mapping({
  service: several(name).optional().describe('Only these services.'),
  team: name.optional().describe("Only this team's."),
});
export type EndpointFilters = z.output<typeof endpointFilters>;

export const endpointsQuery = mapping({
  ...endpointFilters.shape,
  from: text
    .regex(/^[\w.:-]+\/[\w.:-]+$/, 'must be the "next" of an earlier page')
    .optional()
    .describe('The `next` of the page before.'),
  limit,
  wait,
  version: text
    .max(64)
    .optional()
    .describe('With `wait`: the answer is held back while it has this version, and not while it is empty.'),
});

export const traefikQuery = mapping({
  ...endpointFilters.shape,
  domain: text
    .max(200)
    .regex(/^[a-z\d-]+(\.[a-z\d-]+)*$/i, 'must be a domain, such as example.com')
    .optional()
    .describe('Adds a router for each service, which takes the requests for the host `SERVICE.DOMAIN`.'),
});
