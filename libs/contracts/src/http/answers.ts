import * as z from 'zod';
import { documentKinds } from '../documents/kinds';
import { amount, time } from '../fields';
import { credentialRoles, roles } from './roles';

export const accepted = z.object({ position: amount.describe("The position of the change's last event in the log.") });
export type Accepted = z.infer<typeof accepted>;

export const cancelled = accepted.extend({
  team: z.string().optional().describe('The team that it was kept to, if any.'),
  ids: z.array(z.string()).describe('The submissions that had not ended, up to a page of them.'),
});
export type Cancelled = z.infer<typeof cancelled>;

export const jobAccepted = accepted.extend({ id: z.string().describe("The submission's id."), number: amount });
export type JobAccepted = z.infer<typeof jobAccepted>;

export const retried = jobAccepted.extend({
  id: z.string().describe('The id of the new job, which is the one to wait for.'),
  retryOf: z.string().describe('The id of the job whose tasks it runs again.'),
  tasks: amount,
  indexes: z.string(),
});
export type Retried = z.infer<typeof retried>;
export const rolledBack = accepted.extend({ to: amount.describe('The revision whose template was applied.') });
export type RolledBack = z.infer<typeof rolledBack>;

const appliedDocument = z.object({
  kind: z.enum(documentKinds),
  name: z.string().optional().describe('A policy has neither a name nor an id.'),
  id: z.string().optional().describe("What lists call it: a job's submission id, or else the name."),
  number: amount.optional().describe("A job's number, which serves wherever its id does."),
});
export type AppliedDocument = z.infer<typeof appliedDocument>;

export const applied = accepted.extend({
  items: z.array(appliedDocument).describe('One for each document, in order.'),
});
export type Applied = z.infer<typeof applied>;

export const reported = accepted.extend({
  logged: amount.describe('How many of the reports were new.'),
  repeated: amount.describe('How many were in the log already.'),
});
export type Reported = z.infer<typeof reported>;

const team = z.string().optional().describe("A member's team.");

const user = z.string().optional().describe('The Unix user as which its work runs, on agents with `--run-as-owner`.');

const run = z.string().optional().describe('For the token of a run, which acts for its owner: the id of that run.');

export const identity = z
  .object({ name: z.string(), role: z.enum(roles), team, user, run })
  .describe('Whose a token is.');
export type Identity = z.infer<typeof identity>;

export const issuedToken = identity.extend({
  token: z.string().describe('Shown only this once.'),
  expiresAt: time.optional(),
});
export type IssuedToken = z.infer<typeof issuedToken>;

const tokenView = z.object({
  name: z.string().describe("For a node's credential, the node's id."),
  role: z.enum(credentialRoles),
  team,
  user,
  status: z.enum(['active', 'expired']),
  createdBy: z.string().optional().describe('The name of the token that made it or logged it, if that is known.'),
  createdAt: time.optional(),
  expiresAt: time.optional(),
});
export type TokenView = z.infer<typeof tokenView>;

export const tokenList = z.object({ items: z.array(tokenView).describe('Every credential that is not revoked.') });
export type TokenList = z.infer<typeof tokenList>;

export const ticket = z.object({ ticket: z.string() });
export type Ticket = z.infer<typeof ticket>;

const pageBounds = z.object({
  next: z.string().optional().describe('While there is more: the `from` of the next page.'),
  position: amount.describe('The page reflects the log up to here.'),
  head: amount.describe("The log's last position. A list whose `position` is lower is out of date."),
});

export interface Page<Item> extends z.infer<typeof pageBounds> {
  items: Item[];
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), ...pageBounds.shape });
}

export const health = z.object({ status: z.literal('ok') });
export type Health = z.infer<typeof health>;

const problemCode = z.enum([
  'invalidRequest',
  'invalidDocuments',
  'unauthorized',
  'forbidden',
  'notFound',
  'noOutput',
  'inUse',
  'notRunning',
  'tooLarge',
  'keyReused',
  'tooManyRequests',
  'internal',
  'nodeUnreachable',
  'unavailable',
]);
export type ProblemCode = z.infer<typeof problemCode>;

const documentProblem = z.object({
  document: amount.describe('The place of the document or report in the list, from 0.'),
  path: z.array(z.union([z.string(), z.number()])),
  problem: z.string(),
});
export type DocumentProblem = z.infer<typeof documentProblem>;
export type Flaw = Omit<DocumentProblem, 'document'>;

export const problemDetails = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string().describe('For people.'),
    code: problemCode.describe('For programs.'),
    errors: z.array(documentProblem).optional().describe('What is wrong with each document or report.'),
  })
  .describe('An error, as RFC 9457 describes.');
export type ProblemDetails = z.infer<typeof problemDetails>;
