import { closest } from 'fastest-levenshtein';
import * as z from 'zod';
import { nodeSorts, nodeStates } from '../describe/node';
import { indexList } from '../documents/job-keys';
import { choice, duration, filledText, lifetime, mapping, name } from '../documents/values';
import { MINUTE_MS } from '../duration';
import { decisionTypes, eventTypes, type EventType } from '../events/event';
import { nodeId, time } from '../fields';
import { limits } from '../limits';
import { outputStream } from '../node-requests';
import { statuses } from '../statuses';
import { shortType } from '../subjects';
import { quoteValue } from '../wording';

/* What may follow the `?` of a route. Every value arrives as text. */

export type ListName = 'nodes' | 'services' | 'jobs' | 'runs' | 'profiles' | 'teams' | 'schedules' | 'volumes';

export const itemId = filledText.max(limits.idLength);

const wholeNumber = z
  .union([z.number(), z.string()])
  .transform((value) => (/^\d{1,15}$/.test(String(value)) ? Number(value) : value))
  .pipe(z.int().min(0));

export const limit = wholeNumber
  .pipe(z.int().min(1).max(limits.pageItems))
  .default(1000)
  .describe('The most items on a page.');

/** `status=a,b` and `status=a&status=b` mean the same. */
export function several<T>(item: z.ZodType<T>): z.ZodType<T[], string | string[]> {
  return z
    .union([z.string(), z.array(z.string())])
    .transform((values): unknown => [values].flat().flatMap((value) => value.split(',').map((part) => part.trim())))
    .pipe(z.array(item).min(1));
}

/** RFC 3339 has a year 0, and a zone can carry a time past 9999. PostgreSQL is sent neither. */
const loggedTime = time.refine((text) => {
  const year = new Date(text).getUTCFullYear();
  return !(year < 1 || year > 9999);
}, 'must lie in the years 1 to 9999');

/** A moment of the past: a position of the log (a number), or a time (text). The pipe makes the error name both. */
const moment = z.union([wholeNumber, loggedTime.pipe(z.string())], {
  error: 'must be a position of the log, or an RFC 3339 time in the years 1 to 9999, such as 2026-01-31T12:00:00Z',
});

export const itemQuery = mapping({
  at: moment.optional().describe('As things stood at this position of the log, or at this time.'),
});

const paging = {
  ...itemQuery.shape,
  from: filledText
    .regex(/^\d{1,15}\.[\w-]+$/, 'must be the "next" of an earlier page')
    .optional()
    .describe('The `next` of the page before.'),
  order: choice(['oldest', 'newest']).optional().describe('Which items come first. By default, the oldest.'),
  limit,
};
const status = (list: keyof typeof statuses): z.ZodOptional<z.ZodType<string[], string | string[]>> =>
  several<string>(choice(statuses[list])).optional();

const whose = {
  team: name.optional().describe("Only this team's."),
  owner: name.optional().describe('Only what the token of this name applied.'),
};

export const listQueries = {
  nodes: mapping({
    ...paging,
    status: status('nodes'),
    history: z.stringbool().optional().describe("`false` empties each reputation's `history`."),
  }),
  services: mapping({ ...paging, ...whose, status: status('services') }),
  jobs: mapping({
    ...paging,
    ...whose,
    status: status('jobs'),
    workload: itemId.optional(),
    ids: several(itemId).optional().describe('Only the jobs of these ids or numbers.'),
    annotation: filledText.optional().describe('`KEY=VALUE`, or `KEY` for any value.'),
    since: loggedTime.optional().describe('Only jobs that had not ended before this time.'),
    until: loggedTime.optional().describe('Only jobs that had been submitted by this time.'),
  }),
  runs: mapping({
    ...paging,
    ...whose,
    status: status('runs'),
    workload: itemId.optional(),
    job: itemId.optional(),
    indexes: indexList
      .refine(({ size }) => size <= limits.pickedTasks, `may name ${limits.pickedTasks} tasks at most`)
      .optional()
      .meta({ type: 'string', description: 'With `job`: only the runs of these tasks, such as `1-3,7`.' }),
    jobs: several(itemId).optional().describe('Only the runs of the jobs of these ids.'),
    only: choice(['preempted', 'grown']).optional().describe('Only the runs that were preempted, or that grew.'),
    catchUp: z
      .stringbool()
      .optional()
      .describe('`false` answers without waiting for the list to catch up with the log.'),
    profile: itemId.optional(),
    node: nodeId.optional(),
  }),
  profiles: mapping({ ...paging, status: status('profiles') }),
  schedules: mapping({ ...paging, ...whose, status: status('schedules') }),
  teams: mapping({ ...paging, status: status('teams') }),
  volumes: mapping({
    ...paging,
    team: whose.team,
    status: status('volumes'),
    workload: itemId.optional(),
    node: nodeId.optional(),
  }),
};

export const fleetQuery = mapping({
  ...itemQuery.shape,
  find: z.string().optional().describe("Words that must all occur in a node's id, host name or `KEY=VALUE` labels."),
  status: choice(nodeStates).optional().describe('Only the nodes in this state, even if their status hides it.'),
  sort: choice(nodeSorts).default('status').describe('What is most worth a look comes first. Ties go by name.'),
  reverse: z.stringbool().optional(),
  offset: wholeNumber.default(0).describe('How many nodes to skip.'),
  limit: wholeNumber.pipe(z.int().min(1).max(limits.pageItems)).default(50).describe('The most nodes in `items`.'),
});
export type FleetQuery = z.output<typeof fleetQuery>;

export const progressQuery = mapping({
  after: loggedTime.optional().describe('The `time` of the last answer. The next is held until there is news, or 3 s.'),
});

export const secretsQuery = mapping({ from: paging.from, limit, team: whose.team });
export const volumeDeletionQuery = mapping({
  force: z
    .stringbool()
    .optional()
    .describe('Also if a run has it. That run is stopped, and its replica starts afresh.'),
});

export const reservationsQuery = mapping({
  from: paging.from,
  order: paging.order,
  limit,
  team: whose.team,
  status: status('reservations'),
});

export const adviceQuery = mapping({ from: paging.from, limit, status: status('advice') });

export const tasksQuery = mapping({
  indexes: indexList.optional().meta({ type: 'string', description: 'Only these tasks, such as `1-3,7`.' }),
  from: wholeNumber.optional().describe('The `next` of the page before.'),
  limit,
});

/** The filters of runs and jobs, among which are those of every other list. */
export type ListQuery = z.output<typeof listQueries.runs> & z.output<typeof listQueries.jobs>;

const eventType = z.string().transform((typed, context) => {
  const type = `berth.${shortType(typed.toLowerCase())}`;
  const known = eventTypes.find((candidate) => candidate === type);
  if (known) return known;
  const nearest = closest(type.slice(0, limits.idLength), eventTypes);
  context.addIssue({
    code: 'custom',
    message: `${quoteValue(typed)} is not a type of event. Did you mean ${nearest}?`,
  });
  return z.NEVER;
});

export const eventStreamQuery = mapping({
  from: wholeNumber.default(1).describe('The first position to look at.'),
  type: several(eventType.meta({ type: 'string', enum: eventTypes })).optional(),
  decisions: z.stringbool().default(false).describe('Only what the services decided.'),
  node: nodeId.optional(),
  workload: itemId.optional().describe('The name of a service or a job, or the id of one submission.'),
  since: loggedTime.optional(),
  until: loggedTime.optional(),
});
export type EventStreamQuery = z.output<typeof eventStreamQuery>;

/** The types of event that a query lets pass, unless it lets all. */
export function typesWantedBy({
  type,
  decisions,
}: Pick<EventStreamQuery, 'type' | 'decisions'>): EventType[] | undefined {
  if (!decisions) return type;
  return decisionTypes.filter((decision) => type?.includes(decision) ?? true);
}

export const wait = duration
  .refine((waitMs) => waitMs <= MINUTE_MS, 'must be at most 1m')
  .default(0)
  .meta({
    type: 'string',
    default: '0s',
    description: 'How long to hold the answer back while there is nothing to show, such as `30s`.',
  });

export const eventsQuery = mapping({ ...eventStreamQuery.shape, limit, wait });
export type EventsQuery = z.output<typeof eventsQuery>;

/** Run ids that other systems chose are unique only on their node. */
const runNode = nodeId.optional();

export const runQuery = mapping({ ...itemQuery.shape, node: runNode });

export const explainQuery = mapping({
  node: nodeId.optional(),
  at: wholeNumber.optional().describe('For a workload: the position to explain it at, instead of now.'),
});

export const usageQuery = mapping({
  by: choice(['team', 'owner', 'family']).default('team'),
  team: name.optional().describe("Only this team's work."),
  since: loggedTime.optional().describe('By default, the start of the log.'),
  until: loggedTime.optional().describe('By default, now.'),
});
export type UsageGrouping = z.output<typeof usageQuery>['by'];

export const applyQuery = mapping({
  mustFit: z.stringbool().optional().describe('Refuse work that no node could hold, which would otherwise wait.'),
});

export const cancelQuery = mapping({
  team: whose.team,
  indexes: indexList.optional().meta({ type: 'string', description: 'Only these tasks, such as `1-3,7`.' }),
});

export const documentsQuery = mapping({
  name: several(itemId).optional().describe('Only these, which must all exist. For a job, it is needed, and is an id.'),
  from: itemId.optional().describe('The `next` of the page before.'),
  limit,
});

export const issueQuery = mapping({
  team: name.optional().describe("A member's team. No other role has one."),
  user: z
    .string()
    .regex(/^[A-Za-z_][\w.@-]{0,126}\$?$/, 'must be the name of a Unix user, such as ada')
    .refine((user) => user !== 'root', 'cannot be root, since no run may be')
    .optional()
    .describe('The Unix user as which the work of a member or an operator runs, on agents with `--run-as-owner`.'),
  expires: lifetime
    .optional()
    .meta({ type: 'string', description: 'How long the token works, such as `30d`. By default, until it is revoked.' }),
});

export const outputQuery = mapping({
  node: runNode,
  stream: outputStream.default('stdout'),
  offset: wholeNumber.default(0),
  lastBytes: wholeNumber.optional().describe('Begin no further than this from the end. An older agent ignores it.'),
  times: z.stringbool().optional().describe('`true` asks when the output was written.'),
});
